"""Predictions in a table: a score for each class, one binary score, or the top class alone."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pathforge_core.formats.predictions import evidence, roles
from pathforge_core.formats.predictions.binary import with_one_score
from pathforge_core.formats.predictions.class_scores import ClassScores
from pathforge_core.formats.predictions.classes import Labels, with_scores
from pathforge_core.formats.predictions.column import Cast, Column, names_of, without
from pathforge_core.formats.predictions.descriptions import describe, unprocessed
from pathforge_core.formats.predictions.infer_roles import Roles, cast_roles
from pathforge_core.formats.predictions.model import RawPredictions, listed
from pathforge_core.formats.predictions.ranks import Ranks
from pathforge_core.formats.predictions.single_score import SingleScoreColumn
from pathforge_core.formats.predictions.top_only import with_top_only
from pathforge_core.formats.table import Table, sheet_problems
from pathforge_core.formats.table_files import read_table_without_header
from pathforge_core.model.column_mapping import ColumnMapping, ResolvedColumns, Role
from pathforge_core.model.problem import InputError, Problem, refuse, warn

#: Scores that give another prediction than the file's in more of its rows are not its scores.
_MOST_DISAGREEMENT = 0.1
_NO_HEADER = "The header row is missing, so columns go by their number"


def predictions_in(
    table: Table,
    mapping: ColumnMapping,
    nearby: tuple[str, ...] = (),
    selection: Path | None = None,
) -> RawPredictions:
    """Read a table. ``selection`` is syke-pic's true labels, and ``nearby`` a class list."""
    if not table.lines:
        raise refuse("The table has no rows", "Save the predictions again.")
    if selection and (roi := table.find("roi")) is not None:
        table = _with_selection(table, table.texts(roi), selection)
    try:
        return _predictions(table, mapping, nearby)
    except InputError as error:
        if table.has_header:
            raise
        cause = f"{_NO_HEADER}. {error.problem.cause}"
        raise InputError(replace(error.problem, cause=cause)) from None


def _predictions(table: Table, mapping: ColumnMapping, nearby: tuple[str, ...]) -> RawPredictions:
    cast = Cast.of(table, mapping)
    found = cast_roles(cast, mapping)
    truth = found.truth.texts if found.truth else None
    match found.scores:
        case ClassScores() as scores:
            if not mapping.class_names and len(nearby) == len(scores.classes):
                mapping = replace(mapping, class_names=nearby)
            predictions = _from_class_scores(found, scores, truth, mapping)
        case Ranks() as ranks:
            predictions = _from_ranks(ranks, truth, mapping)
        case score:
            predictions = _from_lone_score(found.prediction, score, truth, mapping)
    predictions.follows_predicted |= bool(cast.prediction)
    if found.prediction and not (predictions.follows_predicted or cast.scores):
        _check_agreement(predictions, found.prediction, found.scores)
    used = _columns_by_role(found)
    rest = without(cast.free, (column for columns in used.values() for column in columns))
    predictions.resolved_columns = ResolvedColumns(
        {role: tuple(names_of(columns)) for role, columns in used.items()},
        _guesses(found, cast),
        predictions.resolved_columns.remark,
    )
    if predictions.predicted:
        predictions.unprocessed = _unprocessed(predictions.predicted, found, rest)
    describe(predictions, rest)
    predictions.problems += [*sheet_problems(table.other_sheets), *_doubts(table, found, rest)]
    return predictions


def _from_class_scores(
    found: Roles, scores: ClassScores, truth: Labels, mapping: ColumnMapping
) -> RawPredictions:
    predicted = found.prediction.texts if found.prediction else None
    if found.truth and found.prediction and not mapping.class_names:
        mapping = replace(mapping, class_names=_class_list(scores, found.truth, found.prediction))
    predictions = with_scores(scores.values, scores.names, truth, mapping, predicted)
    predictions.kind = roles.kind_named(" ".join(scores.frame))
    return predictions


def _class_list(scores: ClassScores, truth: Column, prediction: Column) -> tuple[str, ...]:
    """Where the columns do not name the labels, see what is predicted when each is highest."""
    codes = evidence.renaming(scores.top, prediction.categories.codes) or {}
    shown = [prediction.labels[code] for _, code in sorted(codes.items())]
    fits = len(shown) == len(scores.names) and set(truth.labels) <= set(shown)
    if not fits or (truth.coded(scores.names)[truth.categories.codes >= 0] >= 0).all():
        return ()
    for numbers, names in ((scores.names, shown), (shown, scores.names)):
        if all(map(str.isdecimal, numbers)):
            ordered = sorted(zip(map(int, numbers), names, strict=True))
            is_count = ordered[0][0] <= 1 and ordered[-1][0] - ordered[0][0] == len(names) - 1
            return tuple(name for _, name in ordered) if is_count else ()
    return ()


def _from_ranks(ranks: Ranks, truth: Labels, mapping: ColumnMapping) -> RawPredictions:
    predicted = ranks.labels[0].texts
    if complete := ranks.by_class():
        classes, values = complete
        predictions = with_scores(values, classes, truth, mapping, predicted)
        predictions.kind = roles.kind_named(ranks.scores[0].name)
        predictions.knows_class_order = all(map(str.isdecimal, classes))
    else:
        confidence = ranks.scores[0].numbers if ranks.scores else None
        predictions = with_top_only(predicted, confidence, truth, mapping)
    predictions.resolved_columns = ResolvedColumns(
        remark="The numbers in the columns' names are ranks, not classes."
    )
    return predictions


def _from_lone_score(
    prediction: Column | None,
    score: SingleScoreColumn | None,
    truth: Labels,
    mapping: ColumnMapping,
) -> RawPredictions:
    predicted = prediction.texts if prediction else None
    if score is None or score.is_confidence:
        confidence = score.column.numbers if score else None
        return with_top_only(predicted or [], confidence, truth, mapping)
    mapping = replace(mapping, positive_class=mapping.positive_class or score.positive)
    return with_one_score(score.column.numbers, score.column.name, truth, mapping, predicted)


def _check_agreement(
    predictions: RawPredictions,
    prediction: Column,
    scores: ClassScores | Ranks | SingleScoreColumn | None,
) -> None:
    """Stop where the scores and the prediction column give two different sets of figures."""
    if not isinstance(scores, ClassScores):
        return
    columns = list(scores.classes)
    place = {name: at for at, name in enumerate(predictions.classes)}
    stated = np.array([place.get(label, -1) for label in predictions.predicted or ()])
    if len(columns) == 2 and not evidence.step_errors(
        columns[1].numbers - columns[0].numbers, stated == 1, stated == 0
    ):
        return  # The same scores, at another threshold than 0.5.
    differing = int(((stated >= 0) & (scores.top >= 0) & (stated != scores.top)).sum())
    if differing > max(1, _MOST_DISAGREEMENT * len(stated)):
        raise refuse(
            f"In {differing:,} of {len(stated):,} rows {prediction.name} is not the class with the "
            f"highest of {scores.title}",
            f"Give --prediction-column {prediction.name} to score that column, or name each "
            "class's column with --score-column to score the highest.",
        )


def _columns_by_role(found: Roles) -> dict[Role, list[Column]]:
    used: dict[Role, list[Column]] = {"label": [*filter(None, [found.truth])]}
    used["prediction"] = [*filter(None, [found.prediction])]
    match found.scores:
        case ClassScores(classes=classes):
            used["scores"] = list(classes)
        case Ranks(labels=labels, scores=scores) if found.scores.by_class():
            used["prediction"], used["scores"] = labels, scores
        case Ranks(scores=scores):
            used["confidence"] = scores[:1]
        case SingleScoreColumn(column=column, is_confidence=is_confidence):
            used["confidence" if is_confidence else "scores"] = [column]
    return {role: columns for role, columns in used.items() if columns}


def _guesses(found: Roles, cast: Cast) -> frozenset[Role]:
    guessed: set[Role] = set()
    truth, prediction, scores = found.truth, found.prediction, found.scores
    if truth and not cast.label and truth.truth_name >= roles.TruthName.HINT:
        vouched = isinstance(scores, ClassScores) and scores.is_named_after(truth)
        if not vouched and not (prediction and prediction.key.startswith(f"{truth.key}_")):
            guessed.add("label")
    is_confirmed = isinstance(scores, ClassScores | Ranks)
    if prediction and not (
        cast.prediction or is_confirmed or roles.names_prediction(prediction.name)
    ):
        guessed.add("prediction")
    if isinstance(scores, ClassScores | SingleScoreColumn) and scores.guessed:
        guessed.add("confidence" if getattr(scores, "is_confidence", False) else "scores")
    return frozenset(guessed)


def _unprocessed(predicted: list[str], found: Roles, rest: list[Column]) -> np.ndarray:
    blank = np.array([not label for label in predicted])
    # A ranking has a first class however unsure the model is.
    return blank if isinstance(found.scores, Ranks) else unprocessed(blank, rest)


def _doubts(table: Table, found: Roles, rest: list[Column]) -> list[Problem]:
    doubts = [] if table.has_header else [warn(_NO_HEADER, "Add one if the roles are not right.")]
    if isinstance(found.scores, ClassScores) and (left_out := found.scores.doubtful):
        cause = f"No sample has the class {listed(names_of(left_out))}, so it is taken for none"
        doubts.append(warn(cause, "If it is one, name each class's column with --score-column."))
    if found.truth is None:
        classes = found.prediction.labels if found.prediction else ("0", "1")
        classes = tuple(found.scores.names) if isinstance(found.scores, ClassScores) else classes
        if alike := [c for c in rest if c.could_label and c.repeats and c.speaks_of(classes)]:
            cause = f"No column is known to hold true labels, though {listed(names_of(alike))} may"
            doubts.append(warn(cause, "If so, name it with --label-column."))
    return doubts


def read_selection(path: Path) -> dict[str, str]:
    """Return syke-pic's true labels, by ROI number."""
    chosen = read_table_without_header(path, ["roi", "label"])
    return dict(zip(chosen.texts(0), chosen.texts(1), strict=True))


def _with_selection(table: Table, rois: list[str], selection: Path) -> Table:
    labels = read_selection(selection)
    truth = [labels.get(roi, "") for roi in rois]
    return replace(table, header=[*table.header, "true_label"], columns=[*table.columns, truth])
