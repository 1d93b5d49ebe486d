"""A kind of result, such as retrieval. What differs between kinds is data, not code in pages."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from pkgutil import iter_modules
from typing import Literal, NamedTuple

from pathforge_core.model.metric import Metric, checked_k
from pathforge_core.model.outcomes import Average
from pathforge_core.model.rule import Holds

#: Which predictions to look at: the task's own, those that thresholds start from, or their result.
Stage = Literal["before", "plurality", "after"]

#: The pages for results with classes and a prediction for each sample.
CATEGORICAL_PAGES = (
    *("runs", "table", "compare", "labels", "confusion", "queries"),
    *("slide", "thresholds", "calibration", "details", "checks"),
)

_KEY = re.compile(r"(.*?)(?:(?:_at_|@)([0-9]{1,9}))?", re.DOTALL)


class PredictionRule(NamedTuple):
    title: str
    #: A sentence, in which ``{k}`` stands for the cutoff.
    meaning: str


@dataclass(frozen=True, slots=True, eq=False, repr=False, kw_only=True)
class Task:
    """A kind of result, with its metrics and its pages.

    ``tasks/regression/task.py`` is a short example.
    """

    name: str
    title: str
    #: The nouns for one run, one thing that is scored, and one of its true values.
    run: str
    sample: str
    label: str = "label"
    metrics: Mapping[str, Metric]
    default: str
    #: What its files hold, as in a rule. With ``metrics``, there are no intervals, ties or tests.
    holds: Holds = "predictions"
    #: The keys of a rule that usually name its columns, and the rarer keys that are its own.
    roles: tuple[str, ...] = ()
    rare_keys: tuple[str, ...] = ()
    #: The usual cutoff; 0 where there is none.
    usual_k: int = 0
    #: The command that lists these runs' metrics.
    command: str
    #: The settings that name a run when it is the only one.
    named_by: tuple[str, ...] = ()
    has_classes: bool = True
    #: Whether a run with two classes can be put at an operating point.
    takes_cut_off: bool = False
    #: If it has no classes: a sentence on the column ``error`` of ``ValueEvaluation.per_sample``.
    error_meaning: str = ""
    #: How a label is predicted at each stage. This and the next three are for tasks with classes.
    prediction_rules: Mapping[Stage, PredictionRule] = field(
        default_factory=lambda: {"before": PredictionRule("As saved", "")}
    )
    #: What the confidence is, where a run's file does not say.
    confidence: str = ""
    #: What a sample without a prediction is called, before any thresholds.
    abstention: str = ""
    #: The labels of a macro mean over predicted labels, as in ``PrecisionRecallOutcomes``.
    macro_over: Literal["queried", "seen"] = "seen"
    #: The paths of its pages. The menu and the report follow this list.
    pages: tuple[str, ...]
    #: How the bootstrap draws its resamples, as a phrase for the methods.
    resampling: str = (
        "stratified by label, with up to two pseudo-observations, all correct or all incorrect, "
        "to allow for outcomes too rare to have been observed"
    )
    #: The optional tabs of those pages that apply.
    tabs: frozenset[str] = frozenset()

    @property
    def has_samples(self) -> bool:
        return self.holds != "metrics"

    @property
    def has_k(self) -> bool:
        return self.usual_k > 0

    @property
    def usual(self) -> Metric:
        return self.metrics[self.default].at(self.usual_k)

    def checked_k(self, k: int) -> int:
        """Check a cutoff that a user gave; a task without cutoffs ignores it."""
        return checked_k(k) if self.has_k else 0

    def parse(self, key: str, average: Average | None = None) -> Metric | None:
        """Read ``hit_at_5``, ``Hit@5`` or ``accuracy``, if it is a metric of this task."""
        name, k = _KEY.fullmatch(key.strip().lower()).groups()  # type: ignore[union-attr]
        name = name if self.has_samples else name.removeprefix("val_")
        if name not in self.metrics or bool(k) != self.has_k:
            return None
        return self.metrics[name].at(self.checked_k(int(k or 0)), average)

    def known(self, keys: Iterable[object]) -> list[Metric]:
        """Return this task's metrics among ``keys``, ignoring others, such as a plug-in's."""
        metrics = []
        for key in keys:
            with suppress(ValueError):
                metrics.append(self.parse(str(key)))
        return list(filter(None, metrics))

    def sibling(self, metric: Metric, name: str) -> Metric:
        """Return another metric; where there are cutoffs, at the same one and the same average."""
        return self.metrics[name].at(metric.k, metric.average if self.has_k else None)

    def companions(self, metric: Metric) -> list[Metric]:
        """Return this metric, then the other usual ones."""
        usual = (name for name, each in self.metrics.items() if each.prominence != "other")
        return [metric, *(self.sibling(metric, name) for name in usual if name != metric.name)]


def metrics_in(package: str) -> dict[str, Metric]:
    """Return the metrics that a folder's modules define, in the order of the files' names."""
    names = sorted(module.name for module in iter_modules(import_module(package).__path__))
    values = (each for name in names for each in vars(import_module(f"{package}.{name}")).values())
    return {each.name: each for each in values if isinstance(each, Metric)}
