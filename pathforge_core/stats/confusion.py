"""The confusion matrix, stored sparsely."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np
import pandas as pd

from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.decisions import ABSTAIN, Decisions
from pathforge_core.model.ratio import ratio
from pathforge_core.model.text import natural_key

Scale = Literal["f1", "recall", "precision", "count"]
SCALES: tuple[Scale, ...] = get_args(Scale)
Order = Literal["name", "size", "f1"]


@dataclass(frozen=True, slots=True, eq=False)
class Confusion:
    """Only the cells that are not empty are stored: with thousands of labels, few are.

    Rows are true labels. The column after the labels, named ``abstain``, is no label.
    """

    labels: tuple[str, ...]
    abstain: str
    rows: Ints
    columns: Ints
    counts: Ints
    #: Whether to show the last column even if it is empty.
    can_abstain: bool

    @classmethod
    def of(cls, decisions: Decisions, abstain: str, can_abstain: bool = False) -> Self:
        name = unused(abstain, decisions.labels)
        can_abstain = can_abstain or bool((decisions.predicted == ABSTAIN).any())
        width = len(decisions.labels) + 1
        flat = decisions.truth.astype(np.int64) * width + decisions.predicted % width
        cells, counts = np.unique(flat, return_counts=True)
        return cls(decisions.labels, name, cells // width, cells % width, counts, can_abstain)

    @property
    def support(self) -> Ints:
        return self._totals(self.rows)

    @property
    def chosen(self) -> Ints:
        return self._totals(self.columns)

    def seen(self, order: Order = "name") -> list[str]:
        """Return the labels in truth or prediction: by name, largest first or weakest first."""
        key = {"name": np.zeros(len(self.support)), "size": -self.support, "f1": self._f1()}[order]
        present = np.flatnonzero((self.support + self.chosen)[:-1]).tolist()
        present.sort(key=lambda at: (key[at], natural_key(self.labels[at])))
        return [self.labels[at] for at in present]

    def cells(self, scale: Scale, labels: Sequence[str] | None = None) -> pd.DataFrame:
        """Return every cell among ``labels``. Columns: label, predicted, count, value.

        Scales use the totals of the whole matrix, so showing fewer labels changes no value.
        """
        position = {label: at for at, label in enumerate(self.labels)}
        shown = np.array([position[label] for label in labels or self.seen()])
        across = np.append(shown, len(self.labels)) if self.can_abstain else shown
        slot = np.full(len(self.labels) + 1, -1)
        slot[across] = np.arange(len(across))
        inside = (slot[self.rows] >= 0) & (slot[self.columns] >= 0)
        counts = np.zeros((len(shown), len(across)), int)
        counts[slot[self.rows[inside]], slot[self.columns[inside]]] = self.counts[inside]
        support, chosen = self.support[shown, None], self.chosen[across]
        wholes = {"f1": (support + chosen) / 2, "recall": support, "precision": chosen}
        values = ratio(counts, wholes.get(scale, 1))
        names = np.array([*self.labels, self.abstain], object)
        return pd.DataFrame(
            {
                "label": names[shown].repeat(len(across)),
                "predicted": np.tile(names[across], len(shown)),
                "count": counts.ravel(),
                "value": values.ravel(),
            }
        )

    def pairs(self) -> pd.DataFrame:
        """Return the mistakes, commonest first. Columns: label, predicted, count, share."""
        wrong = (self.rows != self.columns) & (self.columns < len(self.labels))
        names = np.array(self.labels, object)
        table = pd.DataFrame(
            {
                "label": names[self.rows[wrong]],
                "predicted": names[self.columns[wrong]],
                "count": self.counts[wrong],
                "share": ratio(self.counts[wrong], self.support[self.rows[wrong]]),
            }
        )
        return table.sort_values(["count", "share"], ascending=False, ignore_index=True)

    def most_confused(self, limit: int) -> list[str]:
        """Return the labels of the commonest mistakes, then the weakest of the rest."""
        in_pairs = self.pairs()[["label", "predicted"]].head(10 * limit).to_numpy().ravel()
        return list(dict.fromkeys([*in_pairs, *self.seen("f1")]))[:limit]

    def per_class(self) -> pd.DataFrame:
        """Columns: label, precision, recall, f1, support. An undefined ratio is 0."""
        right = self.right()
        table = pd.DataFrame(
            {
                "label": [*self.labels, self.abstain],
                "precision": ratio(right, self.chosen),
                "recall": ratio(right, self.support),
                "f1": self._f1(),
                "support": self.support,
            }
        )
        return table.iloc[:-1]

    def _totals(self, axis: Ints) -> Ints:
        return np.bincount(axis, self.counts, len(self.labels) + 1).astype(int)

    def right(self) -> Floats:
        on_diagonal = self.counts * (self.rows == self.columns)
        return np.bincount(self.rows, on_diagonal, len(self.labels) + 1).astype(float)

    def _f1(self) -> Floats:
        return ratio(2 * self.right(), self.support + self.chosen)


def unused(name: str, labels: Sequence[str]) -> str:
    """Add asterisks to the name for "no prediction" until no real label is spelled so."""
    while name in labels:
        name += "*"
    return name
