"""What a report is asked to cover."""

from typing import NamedTuple, Self

from pathforge_core.comparison.groups import ranked_groups
from pathforge_core.comparison.ranking import filtered
from pathforge_core.confidence.plan import Plan
from pathforge_core.model.metric import Metric
from pathforge_core.workspace.entry import Entry, prepare


class Request(NamedTuple):
    """One task's runs. ``filters`` narrow the ranking, and ``selected`` get a closer look."""

    entries: tuple[Entry, ...]
    metric: Metric
    selected: tuple[Entry, ...] = ()
    baseline: Entry | None = None
    plan: Plan | None = None
    filters: tuple[tuple[str, str], ...] = ()

    def ranked(self) -> list[Entry]:
        return filtered(self.entries, self.filters)

    def completed(self) -> Self:
        """Score every run. Without a selection take the best two, and the first as the baseline."""
        prepare(self.entries, self.metric.companions())
        best = next(iter(ranked_groups(self.ranked(), self.metric)), self.ranked()[:1])
        chosen = self.selected or tuple(best[:2])
        baseline = self.baseline or next(iter(chosen), None)
        return self._replace(selected=chosen, baseline=baseline)
