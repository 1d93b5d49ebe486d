"""The likeliest label errors, and the corrections that a user marks among them."""

import hashlib
from collections.abc import Collection

import pandas as pd

from pathforge_core.confidence.predicted_labels import (
    DecisionConfig,
    out_of_distribution_labels,
    predicted_labels,
)
from pathforge_core.formats.labels import FORMER, LABEL, key_of
from pathforge_core.runtime.cache import cached
from pathforge_core.tasks.classification.run import PredictingRun
from pathforge_core.workspace.scored_run import ScoredRun

_ID_DIGITS, _LABEL_DIGITS = 10, 6


@cached
def suspects(scored: ScoredRun) -> pd.DataFrame:
    """List the samples whose prediction is against their label, the most confident first.

    Columns: those of ``predicted_labels``, and key, the id that other files know. Labels that are
    none of the model's classes come last.
    """
    tables = (
        each(scored, DecisionConfig()) for each in (predicted_labels, out_of_distribution_labels)
    )
    against = (
        table[
            (table["label"] != table["predicted"])
            & table["predicted"].isin(scored.samples().labels)
        ]
        for table in tables
    )
    table = pd.concat(
        each.sort_values("confidence", ascending=False, kind="stable") for each in against
    )
    return table.assign(key=table["query"].map(scored.run.label_key)).reset_index(drop=True)


def mark(key: str, label: str) -> str:
    """Stand for "this sample is of that class", in few characters and without its id."""
    return _digest(key, _ID_DIGITS) + _digest(label, _LABEL_DIGITS)


def marked(scored: ScoredRun, marks: Collection[str]) -> pd.DataFrame:
    """Return this run's corrections. Columns: query, key, label (the old one), to."""
    table = pd.concat(
        [each(scored, DecisionConfig()) for each in (predicted_labels, out_of_distribution_labels)]
    )
    table = table.head(len(table) * bool(marks))[["query", "label"]]
    by_sample = {each[:_ID_DIGITS]: each for each in marks}
    names = {_digest(name, _LABEL_DIGITS): name for name in targets(scored)}
    keys = list(map(scored.run.label_key, table["query"]))
    found = [by_sample.get(_digest(key, _ID_DIGITS), "") for key in keys]
    table = table.assign(key=keys, to=[names.get(each[_ID_DIGITS:]) for each in found])
    return table.dropna(subset="to").reset_index(drop=True)


def targets(scored: ScoredRun) -> list[str]:
    """Return what a label can be corrected to: the model's classes, and the lab's other labels."""
    others = out_of_distribution_labels(scored, DecisionConfig())["label"]
    return list(dict.fromkeys([*scored.samples().labels, *others]))


def corrected_labels(scored: ScoredRun, corrections: pd.DataFrame) -> pd.DataFrame:
    """Return a table for ``--annotations``: the corrections, and all the other given labels."""
    changed = corrections[["key", "to", "label"]].set_axis(["id", LABEL, FORMER], axis=1)
    if not (isinstance(run := scored.run, PredictingRun) and (source := run.labels)):
        return changed
    given, classes = source.load(), scored.samples().labels
    column = source.label_column(classes, is_needed=False)
    table = pd.DataFrame({"id": given.ids, **given.columns}).drop(
        columns=[LABEL, column], errors="ignore"
    )
    table.insert(1, LABEL, source.labels(column, classes) if column else "")
    table[FORMER] = ""
    places = source.find(list(map(key_of, changed["id"])))
    is_known, known = [at >= 0 for at in places], [at for at in places if at >= 0]
    table.loc[known, [LABEL, FORMER]] = changed.loc[is_known, [LABEL, FORMER]].to_numpy()
    return pd.concat([table, changed[[not each for each in is_known]]]).fillna("")


def _digest(text: str, digits: int) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:digits]
