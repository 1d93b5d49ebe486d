"""Predictions in a table: a score for each class, one binary score, or the top class alone."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pathforge_core.formats.predictions import evidence, roles
from pathforge_core.formats.predictions.binary import with_one_score
from pathforge_core.formats.predictions.class_scores import ClassScores
from pathforge_core.formats.predictions.classes import Labels, with_scores
from pathforge_core.formats.predictions.column import Column, GivenRoles, names_of, without
from pathforge_core.formats.predictions.infer_roles import Roles, infer_roles
from pathforge_core.formats.predictions.metadata import describe, unprocessed
from pathforge_core.formats.predictions.model import RawPredictions, listed
from pathforge_core.formats.predictions.ranks import Ranks
from pathforge_core.formats.predictions.shared_roles import SharedRoles
from pathforge_core.formats.predictions.single_score import SingleScoreColumn
from pathforge_core.formats.predictions.top_only import with_top_only
from pathforge_core.formats.table import Table
from pathforge_core.formats.table_files import read_table_without_header
from pathforge_core.model.column_mapping import ColumnMapping, ResolvedColumns, Role
from pathforge_core.model.problem import InputError, Problem, ask, refuse, warn
from pathforge_core.model.text import one_spelling

#: If the top score contradicts the prediction column in a larger share of rows, reading stops.
_MAX_DISAGREEMENT = 0.1
_NO_HEADER = "The header row is missing, so columns go by their number"


def predictions_in(
    table: Table,
    mapping: ColumnMapping,
    nearby_classes: tuple[str, ...] = (),
    selection: Path | None = None,
    shared: SharedRoles | None = None,
) -> RawPredictions:
    """Read the predictions in a table.

    ``selection`` is syke-pic's file of true labels. ``nearby_classes`` come from a class list
    beside the table, and ``shared`` from another table with the same header.
    """
    if not table.lines:
        raise refuse("The table has no rows", "Save the predictions again.")
    if selection and (roi := table.find("roi")) is not None:
        table = _with_selection(table, table.texts(roi), selection)
    try:
        return _predictions(table, mapping, nearby_classes, shared)
    except InputError as error:
        if table.has_header:
            raise
        cause = f"{_NO_HEADER}. {error.problem.cause}"
        raise InputError(replace(error.problem, cause=cause)) from None


def _predictions(
    table: Table,
    mapping: ColumnMapping,
    nearby_classes: tuple[str, ...],
    shared: SharedRoles | None,
) -> RawPredictions:
    given_roles = GivenRoles.of(table, mapping)
    inferred = (shared and shared.confirmed(given_roles)) or infer_roles(given_roles, mapping)
    truth = _true_labels(inferred, mapping)
    match inferred.scores:
        case ClassScores() as scores:
            if not mapping.class_names and len(nearby_classes) == len(scores.classes):
                mapping = replace(mapping, class_names=nearby_classes)
            predictions = _from_class_scores(inferred, scores, truth, mapping)
        case Ranks() as ranks:
            predictions = _from_ranks(ranks, truth, mapping)
        case score:
            predictions = _from_single_score(inferred.prediction, score, truth, mapping)
    predictions.follows_predicted |= bool(given_roles.prediction)
    if inferred.prediction and not (predictions.follows_predicted or given_roles.scores):
        _check_agreement(predictions, inferred.prediction, inferred.scores)
    used = _columns_by_role(inferred)
    rest = without(given_roles.free, (column for columns in used.values() for column in columns))
    predictions.resolved_columns = ResolvedColumns(
        {role: tuple(names_of(columns)) for role, columns in used.items()},
        _guessed_roles(inferred, given_roles),
        predictions.resolved_columns.remark,
    )
    if predictions.predicted:
        predictions.unprocessed = _unprocessed(predictions.predicted, inferred, rest)
    describe(predictions, rest)
    predictions.problems += [
        *table.problems(),
        *_table_problems(table, inferred, rest),
    ]
    return predictions


def _true_labels(inferred: Roles, mapping: ColumnMapping) -> Labels:
    """Spell each true label in one way, unless the model's own classes tell the spellings apart."""
    if not inferred.truth:
        return None
    classes = [*mapping.class_names, *(inferred.prediction.texts if inferred.prediction else ())]
    if isinstance(inferred.scores, ClassScores):
        classes += inferred.scores.names
    return one_spelling(inferred.truth.texts, kept_apart=classes)


def _from_class_scores(
    inferred: Roles, scores: ClassScores, truth: Labels, mapping: ColumnMapping
) -> RawPredictions:
    predicted = inferred.prediction.texts if inferred.prediction else None
    if inferred.truth and inferred.prediction and not mapping.class_names:
        mapping = replace(
            mapping, class_names=_class_list(scores, inferred.truth, inferred.prediction)
        )
    try:
        predictions = with_scores(scores.values, scores.names, truth, mapping, predicted)
    except InputError as error:
        is_binary = inferred.truth and len(inferred.truth.labels) == 2
        if not (error.problem.questions and is_binary) or scores.is_distribution:
            raise
        # Scores that name no class and do not sum to 1 are more likely those of several models.
        question = "scores", tuple(names_of(scores.classes))
        raise InputError(replace(error.problem, questions=(question,))) from None
    predictions.kind = roles.kind_named(" ".join(scores.affixes))
    return predictions


def _class_list(scores: ClassScores, truth: Column, prediction: Column) -> tuple[str, ...]:
    """Infer the class names from the label that is predicted when each score column is highest."""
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


def _from_single_score(
    prediction: Column | None,
    score: SingleScoreColumn | None,
    truth: Labels,
    mapping: ColumnMapping,
) -> RawPredictions:
    predicted = prediction.texts if prediction else None
    if score is None or score.is_confidence:
        confidence = score.column.numbers if score else None
        return with_top_only(predicted or [], confidence, truth, mapping)
    column = score.column
    return with_one_score(column.numbers, column.name, truth, mapping, predicted, score.positive)


def _check_agreement(
    predictions: RawPredictions,
    prediction: Column,
    scores: ClassScores | Ranks | SingleScoreColumn | None,
) -> None:
    """Raise ``InputError`` if the scores and the prediction column would give different results."""
    if not isinstance(scores, ClassScores):
        return
    columns = list(scores.classes)
    position_of = {name: at for at, name in enumerate(predictions.classes)}
    stated = np.array([position_of.get(label, -1) for label in predictions.predicted or ()])
    if len(columns) == 2 and not evidence.threshold_errors(
        columns[1].numbers - columns[0].numbers, stated == 1, stated == 0
    ):
        return  # The same scores, at another threshold than 0.5.
    differing = int(((stated >= 0) & (scores.top >= 0) & (stated != scores.top)).sum())
    if differing > max(1, _MAX_DISAGREEMENT * len(stated)):
        raise ask(
            f"In {differing:,} of {len(stated):,} rows {prediction.name} is not the class with the "
            f"highest of {scores.title}",
            f"Give --prediction-column {prediction.name} to score that column, or name each "
            "class's column with --score-column to score the highest.",
            prediction=[prediction.name],
        )


def _columns_by_role(inferred: Roles) -> dict[Role, list[Column]]:
    used: dict[Role, list[Column]] = {"label": [*filter(None, [inferred.truth])]}
    used["prediction"] = [*filter(None, [inferred.prediction])]
    match inferred.scores:
        case ClassScores(classes=classes):
            used["scores"] = list(classes)
        case Ranks(labels=labels, scores=scores) if inferred.scores.by_class():
            used["prediction"], used["scores"] = labels, scores
        case Ranks(scores=scores):
            used["confidence"] = scores[:1]
        case SingleScoreColumn(column=column, is_confidence=is_confidence):
            used["confidence" if is_confidence else "scores"] = [column]
    return {role: columns for role, columns in used.items() if columns}


def _guessed_roles(inferred: Roles, given_roles: GivenRoles) -> frozenset[Role]:
    guessed: set[Role] = set()
    truth, prediction, scores = inferred.truth, inferred.prediction, inferred.scores
    if truth and not given_roles.label and truth.truth_name >= roles.TruthName.HINT:
        has_named_scores = isinstance(scores, ClassScores) and scores.is_named_after(truth)
        if not has_named_scores and not (prediction and prediction.key.startswith(f"{truth.key}_")):
            guessed.add("label")
    is_confirmed = isinstance(scores, ClassScores | Ranks)
    if prediction and not (
        given_roles.prediction or is_confirmed or roles.names_prediction(prediction.name)
    ):
        guessed.add("prediction")
    if isinstance(scores, ClassScores | SingleScoreColumn) and scores.guessed:
        guessed.add("confidence" if getattr(scores, "is_confidence", False) else "scores")
    return frozenset(guessed)


def _unprocessed(predicted: list[str], inferred: Roles, rest: list[Column]) -> np.ndarray:
    blank = np.array([not label for label in predicted])
    # A ranking always has a top class, so an empty one means unprocessed, not an abstention.
    return blank if isinstance(inferred.scores, Ranks) else unprocessed(blank, rest)


def _table_problems(table: Table, inferred: Roles, rest: list[Column]) -> list[Problem]:
    problems = [] if table.has_header else [warn(_NO_HEADER, "Add one if the roles are not right.")]
    if isinstance(inferred.scores, ClassScores) and (left_out := inferred.scores.excluded):
        cause = f"No sample has the class {listed(names_of(left_out))}, so it is taken for none"
        problems.append(warn(cause, "If it is one, name each class's column with --score-column."))
    if inferred.truth is None:
        classes = inferred.prediction.labels if inferred.prediction else ("0", "1")
        classes = (
            tuple(inferred.scores.names) if isinstance(inferred.scores, ClassScores) else classes
        )
        if alike := [c for c in rest if c.could_label and c.repeats and c.shares_classes(classes)]:
            cause = f"No column is known to hold true labels, though {listed(names_of(alike))} may"
            problems.append(warn(cause, "If so, name it with --label-column."))
    return problems


def read_selection(path: Path) -> dict[str, str]:
    """Return syke-pic's true labels, by ROI number."""
    chosen = read_table_without_header(path, ["roi", "label"])
    return dict(zip(chosen.texts(0), chosen.texts(1), strict=True))


def _with_selection(table: Table, rois: list[str], selection: Path) -> Table:
    labels = read_selection(selection)
    truth = [labels.get(roi, "") for roi in rois]
    return replace(table, header=[*table.header, "true_label"], columns=[*table.columns, truth])
