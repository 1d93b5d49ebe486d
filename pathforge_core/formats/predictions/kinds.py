"""Telling logits, log-probabilities and probabilities apart."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathforge_core.formats.predictions.evidence import TOLERANCE
from pathforge_core.model.problem import ask
from pathforge_core.model.scores import ScoreKind

_ROWS_SAMPLED = 2000
#: The tolerance for sums, which rounding affects.
_SUM_ERROR = 0.05


def score_kind(values: NDArray[Any], named: ScoreKind | None) -> ScoreKind:
    """Infer the kind of scores from the majority of rows, so that a few bad rows have no effect.

    ``named`` is the kind that the column names suggest. It is used only if the values are
    inconclusive, because files named "logits" often hold something else.
    """
    rows = values[:: max(1, len(values) // _ROWS_SAMPLED)].astype(float)
    rows = rows[~np.isnan(rows).any(axis=1) & (rows < np.inf).all(axis=1)]
    # A row with the same value for every class is missing, and is no evidence of the kind.
    rows = rows[rows.min(axis=1) < rows.max(axis=1)]
    if not len(rows):
        return named or ("probabilities" if (values[:1] >= 0).all() else "logits")
    low, high = rows.min(axis=1), rows.max(axis=1)
    totals = rows.clip(0, 1e6).sum(axis=1)
    for expected_sum in (1, 100):
        has_sum = abs(totals / expected_sum - 1) <= _SUM_ERROR / expected_sum**0.5
        if _most((low >= -TOLERANCE) & has_sum):
            return "probabilities"
    if _most((high <= TOLERANCE) & (abs(np.exp(rows.clip(max=1)).sum(axis=1) - 1) <= _SUM_ERROR)):
        return "log-probabilities"
    if not _most((low >= 0) & (high <= 1 + TOLERANCE)):
        return "probabilities" if named == "probabilities" and (low >= 0).all() else "logits"
    if named:
        return named
    raise ask(
        "unclear-score-kind",
        "The scores lie between 0 and 1 but do not sum to 1, so their kind is unclear",
        "Give `scores` probabilities (each row is divided by its sum) or `scores` logits. If each "
        "column is another model's score, name one with `score_columns`.",
        score_kind=["probabilities", "logits"],
    )


def _most(rows: NDArray[np.bool_]) -> bool:
    return bool(rows.mean() > 0.6)
