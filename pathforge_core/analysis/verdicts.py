"""Each query's prediction, and the filters that the gallery offers."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pathforge_core.analysis.confusion import NO_MAJORITY, UNCLASSIFIED, Confusion, unused
from pathforge_core.analysis.entry import Entry
from pathforge_core.project.memory import remembered
from pathforge_core.types.decisions import Decisions


class Judge(NamedTuple):
    """How a run's answers become predictions: for retrieval, by the majority of the top ``k``."""

    k: int | None = None

    @property
    def abstain(self) -> str:
        return NO_MAJORITY if self.k else UNCLASSIFIED

    @property
    def meaning(self) -> str:
        if self.k:
            return f"The prediction is the label of more than half of the top {self.k} hits."
        return "The prediction is the class with the highest score."

    def decide(self, entry: Entry) -> Decisions:
        return entry.evaluate().decisions(self.k)

    def confusion(self, entry: Entry) -> Confusion:
        return Confusion.of(self.decide(entry), self.abstain)


@remembered
def verdicts(entry: Entry, judge: Judge) -> pd.DataFrame:
    """Columns: query, label, predicted, confidence, correct. The index is the evaluation's row."""
    decisions = judge.decide(entry)
    names = np.array([*decisions.labels, unused(judge.abstain, decisions.labels)], object)
    return pd.DataFrame(
        {
            "query": entry.evaluate().samples.ids(),
            "label": names[decisions.truth],
            "predicted": names[decisions.predicted],
            "confidence": decisions.confidence,
            "correct": decisions.correct,
        }
    )


def matching(
    table: pd.DataFrame, *, label: str = "", predicted: str = "", outcome: str = "", query: str = ""
) -> pd.DataFrame:
    """Filter verdicts. ``query`` is an id, or else a part of one in any letter case."""
    if query := query.strip():
        exact = table["query"] == query
        table = table[
            exact if exact.any() else table["query"].str.contains(query, False, regex=False)
        ]
    if label:
        table = table[table["label"] == label]
    if predicted:
        table = table[table["predicted"] == predicted]
    if outcome in ("right", "wrong"):
        table = table[table["correct"] == (outcome == "right")]
    return table


def mistakes_first(table: pd.DataFrame) -> pd.DataFrame:
    """Put the most confident mistakes first, and the most confident right answers after them."""
    return table.sort_values(["correct", "confidence"], ascending=[True, False], kind="stable")


def page_count(table: pd.DataFrame, size: int) -> int:
    return max(1, -(-len(table) // size))


def page_of(table: pd.DataFrame, page: int, size: int) -> pd.DataFrame:
    return table.iloc[(page - 1) * size : page * size]
