"""A metric: what it is called, what it means, and how it is computed."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal, Self

from pathforge_core.model.outcomes import AVERAGES, Average, Outcomes

MAX_K = 1_000


@dataclass(frozen=True, slots=True, repr=False)
class Metric:
    """Defined once, in a task's ``metrics`` folder. ``at`` gives it a cutoff or another average."""

    name: str
    title: str
    #: A sentence, in which ``{k}`` stands for the cutoff.
    meaning: str
    #: From a ``Ranking`` and k, or from ``ClassPredictions``. It refuses a run that lacks it.
    measure: Callable[..., Outcomes]
    _: KW_ONLY
    usual_average: Average = "macro"
    has_both_averages: bool = True
    lower_is_better: bool = False
    #: A ``usual`` metric is in every comparison, and a ``leading`` one also beside every ranking.
    prominence: Literal["leading", "usual", "other"] = "usual"
    #: Whether it needs only each sample's verdict, and so can be had under thresholds.
    uses_only_labels: bool = False
    #: What it is called for a single label, and the metric that gives those values, if another.
    label_title: str = ""
    by_label: "Metric | None" = None
    #: Metrics of one family are reported under one name, or for one purpose, by different papers.
    family: str = ""
    #: Where this metric gives 0 to a list shorter than k: the name of the one that does not.
    lenient: str = ""
    interval_caution: str = ""
    #: 0 where the task has no cutoff.
    k: int = 0
    chosen_average: Average | None = None

    def __repr__(self) -> str:
        return f"<Metric {self.average} {self.key}>"

    def at(self, k: int, average: Average | None = None) -> Self:
        if average not in (None, *AVERAGES):
            raise ValueError(f"The average must be macro or micro, not {average!r}.")
        if average not in (None, self.usual_average) and not self.has_both_averages:
            raise ValueError(f"{self.title} has no {average} average.")
        return replace(self, k=k, chosen_average=None if average == self.usual_average else average)

    @property
    def average(self) -> Average:
        return self.chosen_average or self.usual_average

    @property
    def key(self) -> str:
        """The name in commands and in PathForge's files, such as ``hit_at_5``."""
        return f"{self.name}_at_{self.k}" if self.k else self.name

    @property
    def heading(self) -> str:
        return f"{self.title}@{self.k}" if self.k else self.title

    @property
    def full_heading(self) -> str:
        """The heading, with the average wherever the heading alone leaves it open."""
        return f"{self.average} {self.heading}" if self.k or self.chosen_average else self.heading

    @property
    def label_heading(self) -> str:
        return self.label_title or self.heading

    @property
    def explanation(self) -> str:
        return f"{self.heading}: {self.meaning.format(k=self.k)}"

    @property
    def sign(self) -> int:
        """Multiply by this to make higher better."""
        return -1 if self.lower_is_better else 1


def checked_cutoff(k: int) -> int:
    if not 1 <= k <= MAX_K:
        raise ValueError(f"k must be from 1 to {MAX_K:,}, not {k:,}.")
    return k
