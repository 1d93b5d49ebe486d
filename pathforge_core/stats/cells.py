"""Confusion counts, and the scales they are shown on."""

from typing import Literal

import numpy as np

from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.ratio import ratio

Scale = Literal["f1", "recall", "precision", "count"]
SCALES: tuple[Scale, ...] = ("f1", "recall", "precision", "count")


def confusion_cells(decisions: Decisions) -> tuple[Ints, Ints, Ints]:
    """Return the row, column and count of each cell that is not empty.

    Rows are true labels. Columns are predictions, with abstentions in one more at the end.
    Cells rather than a matrix, because thousands of labels leave nearly all of it empty.
    """
    width = len(decisions.labels) + 1
    flat = decisions.truth.astype(np.int64) * width + decisions.predicted % width
    cells, counts = np.unique(flat, return_counts=True)
    return cells // width, cells % width, counts


def scaled(counts: Ints, row_totals: Ints, column_totals: Ints, scale: Scale) -> Floats:
    """Scale cells by the totals of their rows and columns, abstentions included.

    On the F1 scale a cell is twice its count over both totals, so the diagonal holds each
    label's F1 and a perfect model gives the identity.
    """
    if scale == "count":
        return counts.astype(float)
    whole = {
        "f1": (row_totals + column_totals) / 2,
        "recall": row_totals,
        "precision": column_totals,
    }
    return ratio(counts, whole[scale])
