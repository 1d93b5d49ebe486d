"""Telling logits, log-probabilities and probabilities apart."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathforge_core.model.problem import refuse
from pathforge_core.model.scores import ScoreKind

_ROWS_SAMPLED = 2000
#: Real files hold probabilities a hair above 1, and sums that rounding has moved further.
_HAIR = 1e-3
_SUM_ERROR = 0.05


def score_kind(values: NDArray[Any], named: ScoreKind | None) -> ScoreKind:
    """Judge by most rows, so that a few bad ones change nothing.

    What the columns are ``named`` counts only where the values leave it open: files called
    logits often hold something else.
    """
    rows = values[:: max(1, len(values) // _ROWS_SAMPLED)].astype(float)
    rows = rows[~np.isnan(rows).any(axis=1) & (rows < np.inf).all(axis=1)]
    # The same value for every class marks a row as missing, and says nothing about the others.
    rows = rows[rows.min(axis=1) < rows.max(axis=1)]
    if not len(rows):
        return named or ("probabilities" if (values[:1] >= 0).all() else "logits")
    low, high = rows.min(axis=1), rows.max(axis=1)
    totals = rows.clip(0, 1e6).sum(axis=1)
    for whole in (1, 100):
        if _most((low >= -_HAIR) & (abs(totals / whole - 1) <= _SUM_ERROR / whole**0.5)):
            return "probabilities"
    if _most((high <= _HAIR) & (abs(np.exp(rows.clip(max=1)).sum(axis=1) - 1) <= _SUM_ERROR)):
        return "log-probabilities"
    if not _most((low >= 0) & (high <= 1 + _HAIR)):
        return "probabilities" if named == "probabilities" and (low >= 0).all() else "logits"
    if named:
        return named
    raise refuse(
        "The scores lie between 0 and 1 but do not sum to 1, so their kind is unclear",
        "Give --scores probabilities (each row is divided by its sum) or --scores logits. If each "
        "column is another model's score, name one with --score-column.",
    )


def _most(rows: NDArray[np.bool_]) -> bool:
    return bool(rows.mean() > 0.6)
