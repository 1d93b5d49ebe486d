"""Each query's prediction, and the filters that the gallery offers."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pathforge_core.confidence.plan import ACCEPT_ALL, Plan
from pathforge_core.confidence.split import with_or_without_truth
from pathforge_core.confidence.thresholds import thresholds_of
from pathforge_core.model.decisions import Decisions
from pathforge_core.runtime.cache import remembered
from pathforge_core.stats.confusion import NO_MAJORITY, UNCLASSIFIED, Confusion, unused
from pathforge_core.tasks.classification.evaluation import ClassifierEvaluation
from pathforge_core.workspace.entry import Entry


class Judge(NamedTuple):
    """How a run's answers become predictions: at which cutoff, and under which thresholds."""

    k: int | None = None
    plan: Plan | None = None

    @property
    def abstain(self) -> str:
        return NO_MAJORITY if self.k and not self.plan else UNCLASSIFIED

    @property
    def meaning(self) -> str:
        if self.k and not self.plan:
            return f"The prediction is the label of more than half of the top {self.k} hits."
        winner = (
            f"most frequent label of the top {self.k}" if self.k else "class with the top score"
        )
        return f"The prediction is the {winner}."

    def meaning_for(self, entry: Entry) -> str:
        """Also say which thresholds apply to this run."""
        if not self.plan or self.plan == ACCEPT_ALL:
            return self.meaning
        chosen = thresholds_of(entry, self.k, self.plan)
        return (
            chosen.description() if chosen.decider.lab else f"{self.meaning} {chosen.description()}"
        )

    def on(self, is_own_run: bool) -> "Judge":
        return Judge(self.k, self.plan and self.plan.on(is_own_run))

    def confusion(self, entry: Entry) -> Confusion:
        evaluation = entry.evaluate()
        if self.plan:
            return Confusion.of(thresholds_of(entry, self.k, self.plan).after, self.abstain, True)
        confusion = Confusion.of(evaluation.decisions(self.k), self.abstain, bool(self.k))
        saved = evaluation.saved if isinstance(evaluation, ClassifierEvaluation) else None
        return replace(confusion, size=saved.size) if saved else confusion


@remembered
def verdicts(entry: Entry, judge: Judge) -> pd.DataFrame:
    """Columns: query, label, predicted, confidence, correct. The index is the evaluation's row.

    Without true labels, label is blank and correct is None.
    """
    evaluation = with_or_without_truth(entry)
    decisions: Decisions = evaluation.decisions(judge.k)
    rows = np.arange(len(evaluation.samples))
    if judge.plan:
        thresholds = thresholds_of(entry, judge.k, judge.plan)
        decisions, rows = thresholds.after, thresholds.split.rows
    names = np.array([*decisions.labels, unused(judge.abstain, decisions.labels)], object)
    columns = {
        "query": evaluation.samples.take(rows).ids(),
        "label": names[decisions.truth] if evaluation.is_labelled else "",
        "predicted": names[decisions.predicted],
        "confidence": decisions.confidence,
        "correct": decisions.correct if evaluation.is_labelled else None,
    }
    return pd.DataFrame(columns, index=rows)


def prediction_names(entry: Entry, judge: Judge) -> list[str]:
    """Return the labels, and last the name for "no prediction"."""
    labels = with_or_without_truth(entry).labels
    return [*labels, unused(judge.abstain, labels)]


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
