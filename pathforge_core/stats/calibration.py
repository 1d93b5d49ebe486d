"""How well confidence matches accuracy."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.model.decisions import ABSTAIN, Decisions
from pathforge_core.model.outcomes import Average
from pathforge_core.model.ratio import ratio
from pathforge_core.model.scores import FLOOR, ClassPredictions, Scores
from pathforge_core.stats.sums import SummedOutcomes, Tally

BINS = 15
EDGES = np.arange(BINS + 1) / BINS


class Losses(NamedTuple):
    """One value per sample."""

    nll: Floats
    brier: Floats


def top_class(scores: Scores) -> Ints:
    """Return each row's first highest class."""
    top = np.empty(len(scores.rows), np.intp)
    for span, block in scores.blocks():
        top[span] = block.values[block.rows].argmax(axis=1)
    return top


def top_probability(scores: Scores, temperature: float = 1) -> Floats:
    top = np.empty(len(scores.rows))
    for span, block in scores.blocks():
        if scores.kind == "probabilities" and temperature == 1:
            top[span] = block.probabilities().max(axis=1)
        else:
            top[span] = 1 / np.exp(block.logits() / temperature).sum(axis=1)
    return top


def tempered(predictions: ClassPredictions, temperature: float) -> Decisions:
    """Return the decisions with their confidence at a temperature, which changes no prediction."""
    if temperature == 1:
        return predictions.confident()
    decisions, confidence = predictions.decisions, np.empty(len(predictions))
    for span, block in predictions.all_scores().blocks():
        cells = np.arange(len(block.rows)), decisions.predicted[span]
        confidence[span] = block.probabilities(temperature)[cells]
    made = decisions.predicted != ABSTAIN
    return replace(decisions, confidence=np.where(made, confidence, decisions.confidence))


def losses(predictions: ClassPredictions, temperature: float = 1) -> Losses:
    """Return the NLL and the Brier score, which is summed over classes."""
    scores = predictions.all_scores()
    nll, brier = np.empty((2, len(predictions)))
    for span, block in scores.blocks():
        truth = predictions.decisions.truth[span]
        cells = np.arange(len(truth)), truth
        if scores.kind == "probabilities" and temperature == 1:
            errors = block.probabilities()
            nll[span] = -np.log(np.maximum(errors[cells], FLOOR))
        else:
            logits = block.logits() / temperature
            errors = np.exp(logits)
            totals = errors.sum(axis=1)
            nll[span] = np.log(totals) - logits[cells]
            errors /= totals[:, None]
        errors[cells] -= 1
        brier[span] = np.einsum("ij,ij->i", errors, errors)
    return Losses(nll, brier)


def floored(predictions: ClassPredictions) -> Flags:
    """Mark the rows that give their true class a probability of 0, or one under the floor."""
    scores = predictions.all_scores()
    of_truth = scores.values[scores.rows, predictions.decisions.truth].astype(float)
    return of_truth < FLOOR if scores.kind == "probabilities" else of_truth == -np.inf


def confidence_bins(confidence: Floats) -> Ints:
    """Number the bins (low, high], so that a confidence of 1 shares the last with 0.96."""
    return (EDGES.searchsorted(confidence) - 1).clip(0, BINS - 1)


@dataclass(frozen=True, eq=False)
class CalibrationOutcomes(SummedOutcomes):
    """The expected calibration error of the top label. Abstentions take no part."""

    confidence: Floats
    correct: Flags
    made: Flags

    @classmethod
    def of(cls, decisions: Decisions) -> Self:
        arrays = decisions.confidence, decisions.correct, decisions.predicted != ABSTAIN
        return cls(decisions.labels, decisions.truth, *arrays, max_loss=1, wrong_score=-1)

    @property
    def bin_count(self) -> int:
        return BINS

    def tallies(self) -> list[Tally]:
        bins, made = confidence_bins(self.confidence), self.made.astype(float)
        return [Tally(bins, made * (self.correct - self.confidence)), Tally(bins, made)]

    def per_sample(self) -> Floats:
        """Return each sample's gap, with the sign of its bin's. Their mean is the ECE."""
        bins, gaps = self.tallies()[0]
        return gaps * np.sign(self.sums()[0])[bins]

    def influence(self) -> Floats:
        """Hold each bin's sign fixed, as resampling it would add the bias a second time."""
        return ratio(self.per_sample() - self.made * self.value("micro"), self.made.sum(), np.nan)

    def largest_bias(self, units: Ints) -> float:
        """Noise adds up to a standard error to a bin's absolute gap, and less as the gap grows."""
        bins, gaps = self.tallies()[0]
        by_unit = np.bincount(units * BINS + bins, gaps, (units.max() + 1) * BINS).reshape(-1, BINS)
        errors, totals = np.linalg.norm(by_unit, axis=0), abs(by_unit.sum(axis=0))
        return float(ratio(ratio(errors**2, np.maximum(errors, totals)).sum(), self.made.sum()))

    def averaged(self, sums: Floats, average: Average) -> Floats:
        gaps, sizes = sums
        return ratio(abs(gaps).sum(axis=-1), sizes.sum(axis=-1), np.nan)


def ece(decisions: Decisions) -> float:
    return CalibrationOutcomes.of(decisions).value("micro")


def separation(higher: Floats, lower: Floats) -> float:
    """Return the chance that a value of ``higher`` beats one of ``lower``. A tie counts half."""
    ordered = np.sort(lower)
    beaten = ordered.searchsorted(higher, "left") + ordered.searchsorted(higher, "right")
    return float(ratio(beaten.sum(), 2 * len(higher) * len(lower), np.nan))
