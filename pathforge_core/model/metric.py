"""A metric: what it is called, what it means, and how it is computed."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from numbers import Integral
from typing import Literal, Self

from pathforge_core.model.outcomes import AVERAGES, Average, Bounds, Outcomes

MAX_K = 1_000


@dataclass(frozen=True, slots=True, repr=False)
class Metric:
    """A metric's names, its range and the function that computes it.

    To add one, define it in any file of a task's ``metrics`` folder. It then has a value, a
    confidence interval, ties and tests on every page and in every command.

    Parameters
    ----------
    name : str
        The name in commands, links and JSON.
    title : str
        The name in headings.
    meaning : str
        A sentence for captions, in which ``{k}`` stands for the cutoff. It follows the title,
        after a comma if it begins in lower case and otherwise after a colon.
    measure : callable
        Returns the ``Outcomes`` of one run, or raises ``InputError`` if the run lacks what it
        needs. For a classifier it gets the ``ClassPredictions``, and for retrieval the ``Ranking``
        and k. ``from_labels`` and ``from_values`` in ``stats.functions`` make one from a plain
        function ``f(y_true, y_pred, sample_weight)`` of arrays with shape (samples,).
    bounds : (float, float), default=(-inf, inf)
        The lowest and the highest possible value, at which confidence intervals are clipped.

    The other parameters are described where they are defined, below.

    Examples
    --------
    ::

        def error_rate(y_true, y_pred, sample_weight):
            return np.average(y_true != y_pred, weights=sample_weight)

        ERROR_RATE = Metric(
            "error_rate",
            "Error rate",
            "the share of samples whose predicted label is wrong.",
            from_labels(error_rate),
            bounds=(0, 1),
            lower_is_better=True,
            has_both_averages=False,
            uses_only_labels=True,
        )
    """

    name: str
    title: str
    meaning: str
    measure: Callable[..., Outcomes] = field(compare=False)
    _: KW_ONLY
    bounds: Bounds = (-math.inf, math.inf)
    #: The default average, and whether the user may choose the other one.
    usual_average: Average = "macro"
    has_both_averages: bool = True
    #: Whether the other average is accepted but means the same, and so is not named.
    ignores_average: bool = False
    lower_is_better: bool = False
    #: A ``usual`` metric is in every comparison, and a ``leading`` one also beside every ranking.
    #: An ``other`` one is shown only on request.
    prominence: Literal["leading", "usual", "other"] = "usual"
    #: Whether it needs only the predicted labels, and so can be computed after thresholds.
    uses_only_labels: bool = False
    #: Whether, with two classes, it depends on which of them is the positive one.
    uses_positive_class: bool = False
    #: Whether it changes with the prevalence, which the bootstrap of two classes then varies too.
    depends_on_prevalence: bool = False
    #: Its title for a single label, and the metric that gives the labels' values, if they differ.
    label_title: str = ""
    by_label: "Metric | None" = None
    #: Metrics of one family are reported under one name, or for one purpose, by different papers.
    family: str = ""
    #: If this metric gives 0 to a list shorter than k: the name of the variant that does not.
    lenient: str = ""
    #: Whose definition it follows, where papers differ, to complete "It follows ...".
    source: str = ""
    #: On fewer patients, its CIs would cover too seldom, so it has no CI, test or tie.
    fewest_units: int = 2
    #: These two are set by ``at``. The cutoff is 0 if the task has none.
    k: int = 0
    chosen_average: Average | None = None

    def __repr__(self) -> str:
        return f"<Metric {self.average} {self.key}>"

    def at(self, k: int, average: Average | None = None) -> Self:
        """Return the metric at a cutoff, and optionally with the other average."""
        if average not in (None, *AVERAGES):
            raise ValueError(f"The average must be macro or micro, not {average!r}.")
        if average not in (None, self.usual_average) and not self.has_both_averages:
            raise ValueError(f"{self.title} has no {average} average.")
        is_usual = average == self.usual_average or self.ignores_average
        return replace(self, k=k, chosen_average=None if is_usual else average)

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
        """The heading, the meaning and any average that the meaning leaves open."""
        separator = "," if self.meaning[:1].islower() else ":"
        text = f"{self.heading}{separator} {self.meaning.format(k=self.k)}"
        if not (self.k or self.chosen_average):
            return text
        if self.average == "macro":
            return f"{text} It is computed for each label, and all labels are weighted equally."
        samples = "queries" if self.k else "samples"
        return f"{text} It is computed on all {samples} together, not label by label."

    @property
    def sign(self) -> int:
        """Multiply by this to make higher better."""
        return -1 if self.lower_is_better else 1


def checked_k(k: int) -> int:
    if not (isinstance(k, Integral) and 1 <= k <= MAX_K):
        raise ValueError(f"k must be from 1 to {MAX_K:,}, not {k!r}.")
    return k
