"""Predictions in a table: a score for each class, one binary score, or the top class alone."""

from pathlib import Path

import numpy as np

from pathforge_core.readers.predictions import roles
from pathforge_core.readers.predictions.classes import with_one_score, with_scores, with_top_only
from pathforge_core.readers.predictions.columns import Columns
from pathforge_core.readers.predictions.model import Hints, Predictions, ambiguous, listed
from pathforge_core.readers.table import Layout, Table, sheet_problems
from pathforge_core.readers.table_files import read_table, read_table_without_header
from pathforge_core.types.problem import Problem, refuse
from pathforge_core.types.scores import ScoreKind
from pathforge_core.types.text import folded

_KNOWN = frozenset((*roles.CLEARLY_TRUTH, *roles.USUALLY_TRUTH, *roles.PREDICTED, *roles.ID))
_OTHER_COLUMNS_KEPT = 30


def read_prediction_table(path: Path, hints: Hints) -> Predictions:
    table = read_table(path, _layout(hints))
    if not table.lines:
        raise refuse("The table has no rows", "Save the predictions again.")
    columns = Columns(table, hints)
    truth = _sykepic_truth(path, table) if columns.truth is None else table.texts(columns.truth)
    predictions, used = _answers(columns, truth)
    _add_descriptions(predictions, table, {*used, columns.truth})
    predictions.truth_name = "" if columns.truth is None else table.header[columns.truth]
    predictions.problems += sheet_problems(table.other_sheets)
    classes = set(predictions.classes)
    if truth is None and (
        alike := [name for name, texts in predictions.columns.items() if classes >= set(texts)]
    ):
        cause = f"No column is known to hold true labels, though {listed(alike)} holds class names"
        predictions.problems.append(
            Problem(cause, "If so, name it with --label-column.", "warning")
        )
    return predictions


def sykepic_selection(path: Path) -> Path:
    """Return where syke-pic keeps the true labels of ``<sample>.prob.csv``."""
    return path.with_name(f"{path.name.removesuffix('.prob.csv')}.select.csv")


def _layout(hints: Hints) -> Layout:
    wanted = _KNOWN | {folded(hints.label_column or "label")}

    def is_header(names: list[str]) -> bool:
        scores = sum(bool(roles.SCORE_COLUMN.fullmatch(name)) for name in names)
        return sum(map(bool, names)) > 1 and (scores > 1 or not wanted.isdisjoint(names))

    def is_wide(names: list[str]) -> bool:
        return sum(map(bool, names)) > 1

    return Layout(is_header, "a column of true labels, and scores or predicted labels", is_wide)


def _answers(columns: Columns, truth: list[str] | None) -> tuple[Predictions, list[int | None]]:
    """Read what the model answered, and say which columns that took."""
    table, hints = columns.table, columns.hints
    found = (table.find(name) for name in roles.PREDICTED)
    guess = next((at for at in found if at is not None and not columns.has_fractions(at)), None)
    group = columns.scores()
    if group and len(group.classes) > 1:
        scores = np.column_stack([table.numbers(at) for at in group.classes])
        predictions = with_scores(scores, list(group.classes.values()), truth, hints)
        predictions.kind = _kind_named(group.prefix)
        predictions.predicted = None if guess is None else table.texts(guess)
        return predictions, [*group.classes, guess]
    single = next(iter(group.classes)) if group else _single_score(columns)
    if guess is not None and (single is None or not _is_binary(columns, single, guess)):
        single = table.find(*roles.CONFIDENCE) if single is None else single
        confidence = None if single is None else table.numbers(single)
        return with_top_only(table.texts(guess), confidence, truth, hints), [guess, single]
    if single is None or (truth is None and table.folded_header[single] not in roles.ONE_SCORE):
        raise columns.unclear()
    predictions = with_one_score(table.numbers(single), table.header[single], truth, hints)
    predictions.predicted = None if guess is None else table.texts(guess)
    return predictions, [single, guess]


def _single_score(columns: Columns) -> int | None:
    table = columns.table
    found = [
        at
        for at in columns.numeric
        if (name := table.folded_header[at]) in (*roles.ONE_SCORE, *roles.PREDICTED)
        or (roles.SCORE_COLUMN.fullmatch(name) and name not in roles.CONFIDENCE)
        if columns.has_fractions(at)
    ]
    if len(found) > 1:
        raise ambiguous("the score", (table.header[at] for at in found), "--score-column")
    return found[0] if found else None


def _is_binary(columns: Columns, score: int, guess: int) -> bool:
    """Tell a positive class's score from a confidence, which of two classes is at least 0.5."""
    table = columns.table
    truth = [] if columns.truth is None else table.texts(columns.truth)
    two = all(len(set(labels) - {""}) <= 2 for labels in (truth, table.texts(guess)))
    return two and bool((table.numbers(score) < 0.5).any())


def _kind_named(prefix: str) -> ScoreKind | None:
    if prefix.startswith("log"):
        return "logits" if prefix.startswith("logit") else "log-probabilities"
    return "probabilities" if prefix == "p" or prefix.startswith(("prob", "softmax")) else None


def _sykepic_truth(path: Path, table: Table) -> list[str] | None:
    selection, roi = sykepic_selection(path), table.find("roi")
    if roi is None or not selection.is_file():
        return None
    chosen = read_table_without_header(selection, ["roi", "label"])
    labels = dict(zip(chosen.texts(0), chosen.texts(1), strict=True))
    return [labels.get(name, "") for name in table.texts(roi)]


def _add_descriptions(predictions: Predictions, table: Table, used: set[int | None]) -> None:
    """Keep the ids, and the columns that group the rows."""

    def take(names: tuple[str, ...]) -> list[str] | None:
        found = (table.find(name) for name in names)
        if (
            position := next((at for at in found if at is not None and at not in used), None)
        ) is None:
            return None
        used.add(position)
        return table.texts(position)

    ids = take(roles.ID)
    kept = {role: texts for role, names in roles.BY_ROLE.items() if (texts := take(names))}
    patients = kept.get("patient", [])
    one_row_each = patients if len(set(patients)) == len(patients) else None
    predictions.ids = ids or kept.get("image") or one_row_each or None
    others = [
        (name, at)
        for at, name in enumerate(table.folded_header)
        if name and at not in used and name not in kept and not roles.SCORE_COLUMN.fullmatch(name)
    ]
    predictions.columns = kept | {
        name: table.texts(at) for name, at in others[:_OTHER_COLUMNS_KEPT]
    }
