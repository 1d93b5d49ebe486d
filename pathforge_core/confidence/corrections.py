"""The most likely label errors, and the corrections that a user marks among them."""

import hashlib
from collections.abc import Collection

import pandas as pd

from pathforge_core.confidence.predicted_labels import DecisionConfig, predicted_label_tables
from pathforge_core.formats.labels import FORMER, LABEL, key_of
from pathforge_core.model.scope import Scope
from pathforge_core.model.text import normalize_name
from pathforge_core.runtime.cache import cached
from pathforge_core.sources.predictions.run import PredictingRun
from pathforge_core.tasks.retrieval.ranked import RankedRun
from pathforge_core.workspace.scored_run import ScoredRun

_ID_DIGITS, _LABEL_DIGITS = 10, 6


@cached
def suspects(scored: ScoredRun) -> pd.DataFrame:
    """List the samples whose prediction contradicts their label, the most confident first.

    Columns: those of ``predicted_labels``, and key, the sample's id in annotation files.
    Samples whose label is not a class of the model come last.
    """
    classes = scored.samples().labels
    contradicted = (
        table[(table["label"] != table["predicted"]) & table["predicted"].isin(classes)]
        for table in predicted_label_tables(scored, DecisionConfig())
    )
    table = pd.concat(
        each.sort_values("confidence", ascending=False, kind="stable") for each in contradicted
    )
    return table.assign(key=table["query"].map(scored.run.label_key)).reset_index(drop=True)


def has_ids(scored: ScoredRun) -> bool:
    """Return whether each row has an id of its own, by which a correction can be read back."""
    evaluation = scored.samples()
    return not (evaluation.row_id_prefix or evaluation.samples.table.shared_ids)


def mark(key: str, label: str) -> str:
    """Encode the correction of a sample to ``label`` as a short token that hides its id."""
    return _digest(key, _ID_DIGITS) + _digest(label, _LABEL_DIGITS)


def marked(scored: ScoredRun, marks: Collection[str]) -> pd.DataFrame:
    """Return this run's corrections. Columns: query, key, label (the old one), to."""
    table = pd.concat(predicted_label_tables(scored, DecisionConfig(scored.task.usual_k)))
    table = (table if marks else table.head(0))[["query", "label"]]
    by_sample = {each[:_ID_DIGITS]: each for each in marks}
    names = {_digest(name, _LABEL_DIGITS): name for name in targets(scored)}
    keys = list(map(scored.run.label_key, table["query"]))
    matches = [by_sample.get(_digest(key, _ID_DIGITS), "") for key in keys]
    table = table.assign(key=keys, to=[names.get(each[_ID_DIGITS:]) for each in matches])
    return table.dropna(subset="to").reset_index(drop=True)


def targets(scored: ScoredRun) -> list[str]:
    """Return the possible corrected labels: the model's classes, and any other true labels."""
    _, others = predicted_label_tables(scored, DecisionConfig(scored.task.usual_k))
    return list(dict.fromkeys([*scored.samples().labels, *others["label"]]))


def corrected_labels(scored: ScoredRun, corrections: pd.DataFrame) -> pd.DataFrame:
    """Return a table for ``--annotations``: the corrections, and all the other given labels."""
    if isinstance(scored.run, RankedRun):
        return _corrected_annotations(scored.run, scored.scope, corrections)
    changed = corrections[["key", "to", "label"]].set_axis(["id", LABEL, FORMER], axis=1)
    if not (isinstance(run := scored.run, PredictingRun) and (source := run.labels)):
        return changed
    given, classes = source.load(), scored.samples().labels
    # The sheet's other columns were joined to the samples, and its labels were not.
    joined = scored.samples().samples.table.columns
    column = source.label_column(classes, lambda name: name not in joined, is_needed=False)
    table = pd.DataFrame({"id": given.ids, **given.columns}).drop(
        columns=[LABEL, column], errors="ignore"
    )
    table.insert(1, LABEL, source.labels(column, classes) if column else "")
    table[FORMER] = ""
    positions = source.find(list(map(key_of, changed["id"])))
    is_known, known = [at >= 0 for at in positions], [at for at in positions if at >= 0]
    table.loc[known, [LABEL, FORMER]] = changed.loc[is_known, [LABEL, FORMER]].to_numpy()
    return pd.concat([table, changed[[not each for each in is_known]]]).fillna("")


def _corrected_annotations(run: RankedRun, scope: Scope, corrections: pd.DataFrame) -> pd.DataFrame:
    """Return all of a retrieval run's annotations. A patient's correction is for all its slides."""
    cohort, column = run.annotations().load(), normalize_name(run.label_column(scope))
    table = pd.DataFrame(cohort.annotations.columns)
    table[FORMER] = table.get(FORMER, "")
    for row, label in zip(cohort.find(list(corrections["key"])), corrections["to"], strict=True):
        table.loc[cohort.owner == row, FORMER] = table[column]
        table.loc[cohort.owner == row, column] = label
    return table.rename(columns=cohort.annotations.spellings)


def _digest(text: str, digits: int) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:digits]
