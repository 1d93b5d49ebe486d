"""Cohen's kappa with quadratic weights, for classes that are grades."""

from dataclasses import dataclass

import numpy as np

from pathforge_core.model.arrays import Floats
from pathforge_core.model.decisions import ABSTAIN
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Average, Outcomes
from pathforge_core.model.problem import refuse
from pathforge_core.model.ratio import ratio
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.model.text import as_number
from pathforge_core.stats.sums import SummedOutcomes, Tally

_MOST_NAMED = 10


@dataclass(frozen=True, eq=False)
class _GradedAgreement(SummedOutcomes):
    """The observed and the expected squared distance follow from a few moments of the grades."""

    true: Floats
    predicted: Floats

    @property
    def bin_count(self) -> int:
        return 1

    def tallies(self) -> list[Tally]:
        true, predicted = self.true, self.predicted
        moments = (
            np.ones(len(true)),
            true,
            predicted,
            true**2 + predicted**2,
            (true - predicted) ** 2,
        )
        return [Tally(np.zeros_like(self.truth), amounts) for amounts in moments]

    def averaged(self, sums: Floats, average: Average) -> Floats:
        return 1 - ratio(*_distances(sums), np.nan)

    def per_sample(self) -> Floats:
        """Score a sample from 1 if it is right, past 0 if as far off as chance, to all wrong."""
        losses = ratio((self.true - self.predicted) ** 2, _distances(self.sums())[1])
        return (1 - losses).clip(self.wrong_score)


def _distances(sums: Floats) -> tuple[Floats, Floats]:
    """Return the mean squared distance between the grades, and what it would be by chance."""
    _, true, predicted, squares, observed = ratio(sums[..., 0], sums[0, ..., 0], np.nan)
    return observed, (squares - 2 * true * predicted).round(9)


def _kappa(predictions: ClassPredictions) -> Outcomes:
    """Grade the classes by number if all are numbers, and otherwise in the run's own order."""
    decisions, labels = predictions.decisions, predictions.decisions.labels
    if (decisions.predicted == ABSTAIN).any():
        cause = "Quadratic kappa needs a grade for every sample, and some have no prediction"
        raise refuse("abstentions", cause, "Use kappa, which counts them as misses.")
    if not np.ptp([decisions.truth, decisions.predicted]):
        raise refuse(
            "one-class", "Kappa needs two classes", "Score more samples, or another subgroup."
        )
    numbers = [float(number) for number in map(as_number, labels) if number is not None]
    order = np.argsort(numbers) if len(numbers) == len(labels) else np.arange(len(labels))
    grades, names = order.argsort().astype(float), [labels[at] for at in order]
    names = names if len(names) <= _MOST_NAMED else [*names[:3], "...", names[-1]]
    remark = f"It holds only if the classes are grades, in the order {' < '.join(names)}."
    graded = grades[decisions.truth], grades[decisions.predicted]
    # Only the distances between the true classes must agree, from whichever end they are counted.
    steps = np.diff(grades[sorted(np.unique(decisions.truth), key=labels.__getitem__)])
    variant = max(tuple(steps.tolist()), tuple((-steps).tolist()))
    # A wrong pseudo-observation is as far off as chance would be, and at least by one grade.
    wrong_score = min(0, 1 - float(ratio(1, 2 * graded[0].var())))
    return _GradedAgreement(
        labels, decisions.truth, *graded, remark=remark, variant=variant, wrong_score=wrong_score
    )


KAPPA_QUADRATIC = Metric(
    "kappa_quadratic",
    "Quadratic kappa",
    "Cohen's kappa with quadratic weights, for ordered classes such as grades.",
    _kappa,
    bounds=(-1, 1),
    usual_average="micro",
    has_both_averages=False,
    depends_on_prevalence=True,
)
