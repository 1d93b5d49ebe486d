"""Metrics of how scores order one class's samples among the others, such as AUROC.

Scores are sorted once. Only the distinct scores of a class's own samples matter, so every sample
falls into a bin at or between those, and one sparse product gives the bins under any weights.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.decisions import ABSTAIN
from pathforge_core.model.outcomes import Average, Outcomes
from pathforge_core.model.problem import refuse, some
from pathforge_core.model.ratio import mean_of_defined, ratio
from pathforge_core.model.scores import ClassPredictions, Scores
from pathforge_core.model.text import count

#: Resampling holds at most this many pairs of a sample and a class.
_MAX_PAIRS = 30_000_000
#: From this many samples of each class on, AUROC is nearly linear in their weights.
_LINEAR_FROM = 30
_WHAT = "Areas under curves need"


class Steps(NamedTuple):
    """Weights at each distinct score of a class's own samples, highest first: (steps, ...)."""

    positives: Floats
    #: The other samples with that very score, and all those with a higher one.
    tied: Floats
    above: Floats
    #: All the other samples, without the first axis.
    others: Floats

    @classmethod
    def of(cls, bins: Floats, total: Floats | int) -> Self:
        positives, tied = bins[2::3], bins[1::3]
        return cls(
            positives, tied, (bins[::3] + tied).cumsum(axis=0) - tied, total - positives.sum(axis=0)
        )

    def roc(self) -> tuple[Floats, Floats]:
        """Return the false and true positive rates before and after each step, and at the ends.

        Straight lines between these points enclose exactly the AUROC.
        """

        def rates(before: Floats, after: Floats, total: Floats) -> Floats:
            inner = np.stack([before, after], axis=1).reshape(-1, *before.shape[1:])
            start = np.zeros_like(inner[:1])
            return np.concatenate([start, ratio(inner, total, np.nan), start + 1])

        found = self.positives.cumsum(axis=0)
        return (
            rates(self.above, self.above + self.tied, self.others),
            rates(found - self.positives, found, found[-1]),
        )


class _Binned(NamedTuple):
    """Step ``s`` has the bins 3s (others just above it), 3s + 1 (others at it) and 3s + 2."""

    label: int
    #: The samples that are not below every step, and their bins.
    samples: Ints
    bins: Ints
    size: int


@dataclass(frozen=True, eq=False)
class CurveOutcomes(Outcomes):
    """A class's value is the mean ``result`` of its samples; the metric, the mean of those."""

    scores: Scores
    #: Each label's column of ``scores``, or -1 if it does not count.
    columns: tuple[int, ...]
    #: The result of a sample of the class at each step.
    result: Callable[[Steps], Floats]
    #: Whether that is the share of the other samples that it outscores, as for AUROC.
    is_symmetric: bool

    def __post_init__(self) -> None:
        if np.count_nonzero(self.support()) < 2:
            raise refuse(
                "one-class",
                f"{_WHAT} samples of two classes",
                "Score more samples, or another subgroup.",
            )

    @classmethod
    def of(
        cls,
        predictions: ClassPredictions,
        result: Callable[[Steps], Floats],
        *,
        wrong_score: float = 0,
        is_symmetric: bool = False,
    ) -> Self:
        """Of two classes only the positive counts, unless the other would have the same value."""
        labels, truth = predictions.decisions.labels, predictions.decisions.truth
        remark, variant = "", None
        if len(labels) == 2:
            score = _binary_score(predictions, positive := predictions.positive_class())
            scores = Scores(
                np.column_stack([-score, score]), "log-probabilities", np.arange(len(score))
            )
            columns = tuple(1 if at == positive else 0 if is_symmetric else -1 for at in (0, 1))
            if not is_symmetric:
                remark, variant = f"The positive class is {labels[positive]}.", labels[positive]
        elif predictions.scores is None:
            cause = f"{_WHAT} a score for every class, and this run has only its top prediction"
            raise refuse("needs-all-scores", cause, "Save all of the model's scores to get them.")
        else:
            scores, columns = predictions.scores, tuple(range(len(labels)))
            sizes = np.bincount(truth, minlength=len(labels))
            if empty := [labels[at] for at in np.flatnonzero(sizes == 0)]:
                names = ", ".join(some(empty))
                remark = f"{count(len(empty), 'class')} without a sample left out: {names}."
        outcomes = cls(labels, truth, scores, columns, result, is_symmetric)
        return replace(outcomes, wrong_score=wrong_score, remark=remark, variant=variant)

    def steps(self, label: int) -> Steps:
        (each,) = self._binned([label])
        return Steps.of(np.bincount(each.bins, minlength=each.size).astype(float), len(self.truth))

    def sums(self) -> Floats:
        """The sums are the classes' values themselves."""
        return self._unweighted[0][None]

    def weighted_steps(self, units: Ints) -> Callable[[Floats], Iterator[tuple[int, Steps]]]:
        """Return a function from weights, with shape (units, draws), to each class's steps."""
        from scipy import sparse

        sizes, matrices, pairs = np.bincount(units), dict[int, Any](), 0
        for label, samples, bins, size in self._binned(self._counted()):
            if (pairs := pairs + len(samples)) > _MAX_PAIRS:
                cause = f"An interval would need over {_MAX_PAIRS:,} pairs of a sample and a class"
                raise refuse("over-limit", cause, "Take a subgroup, or another metric.")
            cells = np.ones(len(bins)), (bins, units[samples])
            matrices[label] = sparse.csr_array(cells, shape=(size, len(sizes)))

        def steps(weights: Floats) -> Iterator[tuple[int, Steps]]:
            totals = sizes @ weights
            return ((at, Steps.of(matrix @ weights, totals)) for at, matrix in matrices.items())

        return steps

    def weighted_sums(self, units: Ints) -> Callable[[Floats], Floats]:
        steps_under = self.weighted_steps(units)

        def weigh(weights: Floats) -> Floats:
            values = np.full((1, weights.shape[1], len(self.labels)), np.nan)
            for label, steps in steps_under(weights):
                values[0, :, label] = _mean(steps, self.result(steps))
            return values

        return weigh

    def per_sample(self) -> Floats:
        return self._unweighted[1]

    def per_label(self, sums: Floats) -> Floats:
        return sums[0]

    def averaged(self, sums: Floats, average: Average) -> Floats:
        return mean_of_defined(sums[0])

    def label_weights(self, average: Average) -> Floats:
        return np.bincount(self._counted(), minlength=len(self.labels)).astype(float)

    def label_ranges(self) -> Floats:
        """Where just two classes count, a sample moves the other's value as far as its own."""
        return np.full(len(self.labels), 2.0 if len(self._counted()) == 2 else 1.0)

    def influence(self) -> Floats | None:
        """Return DeLong's components."""
        counted, support, size = self._counted(), self.support(), len(self.truth)
        if not self.is_symmetric or support[counted].min() < _LINEAR_FROM:
            return None
        (values, results), total = self._unweighted, np.zeros(size)
        # Of two classes, the other's curve is the mirror image of this one.
        if len(self.labels) == 2:
            return (results - values[self.truth]) / support[self.truth]
        for label, samples, bins, steps in self._binned(counted):
            positives = np.bincount(bins, minlength=steps)[2::3] / support[label]
            beaten = np.ones(size)
            step, place = np.divmod(bins, 3)
            beaten[samples] = (positives.cumsum() - positives)[step] + place * positives[step] / 2
            is_positive = self.truth == label
            sizes = np.where(is_positive, support[label], size - support[label])
            total += (np.where(is_positive, results, beaten) - values[label]) / sizes
        return total / len(counted)

    def arranged(self, rows: Ints, labels: tuple[str, ...], truth: Ints, recoded: Ints) -> Self:
        columns = np.full(len(labels), -1)
        columns[recoded[:-1]] = self.columns
        scores = self.scores.take(rows)
        return replace(self, labels=labels, truth=truth, scores=scores, columns=tuple(columns))

    def _counted(self) -> list[int]:
        return [at for at in np.flatnonzero(self.support()).tolist() if self.columns[at] >= 0]

    @cached_property
    def _unweighted(self) -> tuple[Floats, Floats]:
        values, results = np.full(len(self.labels), np.nan), np.zeros(len(self.truth))
        for label, samples, bins, size in self._binned(self._counted()):
            steps = Steps.of(np.bincount(bins, minlength=size).astype(float), len(self.truth))
            result, positives = self.result(steps), bins % 3 == 2
            values[label] = _mean(steps, result)
            results[samples[positives]] = result[bins[positives] // 3]
        return values, results

    def _binned(self, labels: list[int]) -> Iterator[_Binned]:
        columns = self.scores.by_class([self.columns[label] for label in labels])
        for label, column in zip(labels, columns, strict=True):
            positives = self.truth == label
            levels = np.unique(column[positives])
            samples = np.flatnonzero(column >= levels[0])
            place = levels.searchsorted(column[samples], "right") - 1
            is_tied = column[samples] == levels[place]
            bins = 3 * (len(levels) - 1 - place) + is_tied + positives[samples]
            yield _Binned(label, samples, bins, 3 * len(levels))


def _mean(steps: Steps, results: Floats) -> Floats:
    return ratio(
        np.einsum("s...,s...->...", steps.positives, results), steps.positives.sum(axis=0), np.nan
    )


def _binary_score(predictions: ClassPredictions, positive: int) -> Floats:
    """Return a score that ranks the samples from the negative class to the positive."""
    if scores := predictions.scores:
        if scores.kind == "logits":  # Their difference stays exact where a softmax rounds to 1.
            return np.diff(scores.raw()[:, [1 - positive, positive]])[:, 0]
        return next(scores.by_class([positive]))
    decisions = predictions.decisions
    if np.isnan(decisions.confidence).any() or (decisions.predicted == ABSTAIN).any():
        cause = f"{_WHAT} a score for every sample, which this run does not give"
        raise refuse("needs-scores", cause, "Save the model's scores to get them.")
    # Rounding keeps 1 - 0.7 tied with 0.3.
    other = (1 - decisions.confidence).round(15)
    return np.where(decisions.predicted == positive, decisions.confidence, other)
