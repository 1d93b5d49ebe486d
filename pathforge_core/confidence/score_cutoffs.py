"""Answering a query only if the score of its first hit reaches a cut-off."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.model.problem import InputError, note
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.resampling import generator
from pathforge_core.stats.splits import stratified_folds
from pathforge_core.workspace.scored_run import ScoredRun

FOLDS = 5
#: The default cut-off is the most accurate one that answers at least this share of the queries.
LEAST_COVERAGE = 0.5
#: With fewer patients, the gain has no confidence interval.
_FEWEST_UNITS = 10


class Answered(NamedTuple):
    """How a cut-off does. ``gain`` is its accuracy less that of all first hits, with a 95% CI."""

    coverage: float
    accuracy: float
    gain: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class FirstHits:
    """Each query's first hit. A query without one has the score NaN, and is never answered."""

    scores: Floats
    right: Flags
    #: Each query's patient, or whichever unit is independent, and its label.
    units: Ints
    truth: Ints
    #: 1 if a higher score is better, and -1 if a lower one is.
    sign: int
    name: str

    @property
    def nbytes(self) -> int:
        return 25 * len(self.scores)

    def take(self, chosen: Flags) -> Self:
        arrays = {x: getattr(self, x)[chosen] for x in ("scores", "right", "units", "truth")}
        return replace(self, **arrays)

    def reach(self, cutoff: float) -> Flags:
        return self.sign * self.scores >= self.sign * cutoff

    def cutoffs(self) -> pd.DataFrame:
        """Return the score, coverage and accuracy of each distinct cut-off, the strictest first."""
        known = ~np.isnan(self.scores)
        keys, inverse = np.unique(-self.sign * self.scores[known], return_inverse=True)
        answered = np.bincount(inverse).cumsum()
        accuracy = np.bincount(inverse, self.right[known]).cumsum() / answered
        coverage = answered / len(self.scores)
        return pd.DataFrame(
            {"score": -self.sign * keys, "coverage": coverage, "accuracy": accuracy}
        )

    def fit(self, coverage: float | None = None) -> float:
        """Return the strictest cut-off with that coverage, or by default the most accurate."""
        table = self.cutoffs()
        if table.empty:
            return math.nan
        least = min(LEAST_COVERAGE if coverage is None else coverage, table["coverage"].iloc[-1])
        table = table[table["coverage"] >= least]
        if coverage is None:  # Of equally accurate ones, the loosest answers the most.
            table = table[table["accuracy"] == table["accuracy"].max()].tail(1)
        return float(table["score"].iloc[0])

    def cross_validated(self, coverage: float | None = None) -> Answered:
        """Answer each fold of patients with the cut-off that ``fit`` finds on the others."""
        folds = stratified_folds(self.truth, self.units, FOLDS, generator())
        answered = np.zeros(len(folds), bool)
        for fold in range(FOLDS):
            cutoff = self.take(folds != fold).fit(coverage)
            answered |= (folds == fold) & self.reach(cutoff)
        return self.outcome(answered)

    def outcome(self, answered: Flags) -> Answered:
        """The interval is from the delta method, with patients as clusters."""
        if not answered.any():
            return Answered(0, *[math.nan] * 4)
        known = ~np.isnan(self.scores)
        accuracy, overall = self.right[answered].mean(), self.right[known].mean()
        influence = answered * (self.right - accuracy) / answered.sum()
        influence -= known * (self.right - overall) / known.sum()
        sums, gain, margin = np.bincount(self.units, influence), accuracy - overall, math.nan
        if (size := len(sums)) >= _FEWEST_UNITS:
            margin = stdtrit(size - 1, 0.975) * math.sqrt((sums**2).sum() * size / (size - 1))
        return Answered(answered.mean(), accuracy, gain, gain - margin, gain + margin)


@cached
def first_hits(scored: ScoredRun) -> FirstHits:
    """Raise ``InputError`` if the run's scores cannot say which of two hits is the better."""
    hits = scored.hit_scores()
    if np.isnan(scores := hits.scores[:, 0]).all():
        raise InputError(note("no-scores", "The hits have no scores, so there is no cut-off"))
    if not hits.sign:
        cause = "The scores neither rise nor fall along the ranks, so there is no cut-off"
        raise InputError(note("unordered-scores", cause))
    ranking, units = hits.evaluation.ranking, hits.evaluation.samples.units()[0]
    return FirstHits(scores, ranking.relevant[:, 0], units, ranking.truth, hits.sign, hits.name)
