"""A score for every class and sample, and the predictions that go with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.problem import refuse

ScoreKind = Literal["logits", "log-probabilities", "probabilities"]

#: How saved scores become numbers from 0 to 1, without changing any that are so already.
ScoreScale = Literal["saved", "percent", "share", "softmax"]

#: A probability below this counts as this, so that its logarithm is finite.
FLOOR = 1e-15
#: Masked classes can hold the lowest float, whose cube would overflow.
_LOWEST_LOGIT = -1e30
#: Small enough for a block and its temporaries to stay in the processor's cache.
_BLOCK_CELLS = 2**16
_ROWS_SAMPLED = 200
#: How far rounding may lift a probability above 1.
_TOLERANCE = 1e-3


@dataclass(frozen=True, slots=True, eq=False)
class Scores:
    """The ``rows`` in use of ``values``, which has shape (all rows, classes).

    ``values`` keeps the file's own precision and is never copied whole: it can be most of the
    memory in use. Arithmetic is done in float64, a block of rows at a time.
    """

    values: NDArray[Any]
    kind: ScoreKind
    rows: Ints

    @property
    def class_count(self) -> int:
        return self.values.shape[1]

    @property
    def scale(self) -> ScoreScale:
        """Decided from the whole file, so that every split and subgroup of it is treated alike."""
        if self.kind != "probabilities":
            return "softmax"
        rows = self.values[:: max(1, len(self.values) // _ROWS_SAMPLED)].astype(float)
        if self.class_count < 99 and rows.max(initial=0) <= 1:  # Too small to sum to 100.
            return "saved"
        rows = rows[np.isfinite(rows).all(axis=1) & (rows > 0).any(axis=1)]
        if len(rows) and abs(np.median(rows.sum(axis=1)) - 100) <= 1:
            return "percent"
        return "share" if 2 * np.sum(rows.max(axis=1) > 1 + _TOLERANCE) > len(rows) else "saved"

    def take(self, chosen: Ints | Flags | slice) -> Self:
        return replace(self, rows=self.rows[chosen])

    def blocks(self) -> Iterator[tuple[slice, Self]]:
        step = max(1, _BLOCK_CELLS // self.class_count)
        for start in range(0, len(self.rows), step):
            yield (span := slice(start, start + step)), self.take(span)

    def by_class(self, columns: Sequence[int]) -> Iterator[Floats]:
        """Yield the scores that rank the rows for each class. Ties in the file stay ties."""
        tops, totals = np.zeros((2, len(self.rows), 1))
        is_softmax, is_share = self.kind == "logits", self.scale == "share"
        for span, block in self.blocks() if is_softmax or is_share else ():
            raw = block.raw()
            tops[span] = raw.max(axis=1, keepdims=True)
            totals[span] = (np.exp(raw - tops[span]) if is_softmax else raw).sum(1, keepdims=True)
        width = max(1, 8 * _BLOCK_CELLS // len(self.rows))
        for start in range(0, len(columns), width):
            chunk = self.values[:, columns[start : start + width]][self.rows].astype(float)
            if is_softmax or is_share:
                chunk = (np.exp(chunk - tops) if is_softmax else chunk) / totals
            yield from np.ascontiguousarray(chunk.T)

    def raw(self) -> Floats:
        return self.values[self.rows].astype(float, copy=False)

    def logits(self) -> Floats:
        """Return logits, or logarithms of probabilities, shifted so that each row's top is 0."""
        if self.kind == "probabilities":
            logits = np.log(np.maximum(self.probabilities(), FLOOR))
        else:
            logits = self.raw()
        logits -= logits.max(axis=1, keepdims=True)
        if logits.min(initial=0) < _LOWEST_LOGIT:
            logits[logits == -np.inf] = np.log(FLOOR)
            logits.clip(_LOWEST_LOGIT, out=logits)
        return logits

    def probabilities(self, temperature: float = 1) -> Floats:
        if self.kind != "probabilities" or temperature != 1:
            weights = np.exp(self.logits() / temperature)
            return weights / weights.sum(axis=1, keepdims=True)
        weights = self.raw().clip(0)
        totals = weights.sum(axis=1, keepdims=True)
        # Dividing by 1.0000000000000002 would put a score of 0.7 below a threshold of 0.7.
        return weights / np.where(abs(totals - 1) < 1e-12, 1, totals)


@dataclass(frozen=True, slots=True, eq=False)
class ClassPredictions:
    """Predictions at temperature 1, with their scores if the source has more than the top one."""

    decisions: Decisions
    scores: Scores | None
    #: Of two classes, the positive one; None if the user named one that is not there.
    positive: int | None = 1
    #: Where the labels are groups: the same rows by the model's own classes, and each one's group.
    ungrouped: "ClassPredictions | None" = None
    group_of: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.decisions.truth)

    def take(self, chosen: Ints | Flags) -> Self:
        return replace(
            self,
            decisions=self.decisions.take(chosen),
            scores=self.scores and self.scores.take(chosen),
            ungrouped=None if self.ungrouped is None else self.ungrouped.take(chosen),
        )

    @property
    def scale(self) -> ScoreScale:
        return self.scores.scale if self.scores else "saved"

    def content_ranks(self) -> Ints:
        """Rank the rows by predicted label, confidence and scores. Equal rows share a rank."""
        digests = np.zeros(len(self))
        _, confidence, repeats = np.unique(
            self.decisions.confidence, return_inverse=True, return_counts=True
        )
        if self.scores:
            # Scores can be most of the memory in use, so they are read only to break ties.
            tied = np.flatnonzero(repeats[confidence] > 1)
            for span, block in self.scores.take(tied).blocks():
                digests[tied[span]] = [crc32(row.tobytes()) for row in block.raw()]
        keys = np.column_stack([self.decisions.predicted, confidence, digests])
        return np.unique(keys, axis=0, return_inverse=True)[1].ravel()

    def positive_class(self) -> int:
        """Return the positive one of two classes, or raise ``InputError``."""
        if len(labels := self.decisions.labels) != 2:
            cause = f"Sensitivity and the like need two classes, and the run has {len(labels):,}"
            raise refuse(
                "not-binary", cause, "Choose another metric, or merge classes with `class_map`."
            )
        if self.positive is None:
            cause = "The positive class is none of this run's two"
            raise refuse("unknown-positive", cause, "Name one with `positive_class`.", found=labels)
        return self.positive

    def risks(self) -> Floats:
        """Return each sample's probability of the positive class, as saved where it was."""
        positive = self.positive_class()
        if (scores := self.scores) is None:
            cause = "This needs the positive class's probability, which the run does not give"
            raise refuse("needs-scores", cause, "Save the model's scores.")
        return (scores.raw() if scores.scale == "saved" else scores.probabilities())[:, positive]

    def all_scores(self) -> Scores:
        if self.scores is None:
            raise refuse(
                "needs-all-scores",
                "NLL, Brier and temperatures need a score for every class, and this run has only "
                "its top prediction",
                "Save all of the model's scores to get them.",
            )
        return self.scores

    def confident(self) -> Decisions:
        if np.isnan(self.decisions.confidence).any():
            raise refuse(
                "needs-confidence",
                "Thresholds and calibration need a confidence, which this run does not give",
                "Save the model's scores to get them.",
            )
        return self.decisions
