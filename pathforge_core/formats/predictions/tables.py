"""A classifier's table: a score for each class, one binary score, or the top class alone."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pathforge_core.formats import limits
from pathforge_core.formats.files import decode, reading
from pathforge_core.formats.predictions import evidence
from pathforge_core.formats.predictions.binary import with_one_score
from pathforge_core.formats.predictions.classes import Labels, with_scores
from pathforge_core.formats.predictions.metadata import describe
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.formats.predictions.spelling import classes_in, tidy_labels
from pathforge_core.formats.predictions.top_only import with_top_only
from pathforge_core.formats.table import HeaderRule, Table
from pathforge_core.formats.table_files import table_from_text
from pathforge_core.model.arrays import Floats
from pathforge_core.model.problem import note, refuse
from pathforge_core.model.resolved_columns import ResolvedColumns, Role
from pathforge_core.model.rule import Rule
from pathforge_core.model.samples import Categories
from pathforge_core.model.text import count, means_missing, one_spelling


def predictions_in(
    table: Table, rule: Rule, nearby_classes: tuple[str, ...] = ()
) -> RawPredictions:
    """Read the columns that a rule names. ``nearby_classes`` are from a list beside the table."""

    def texts(*roles: str) -> list[list[str]]:
        return [table.texts(table.position(name)) for name in rule.named(*roles)]

    def numbers(role: str) -> list[Floats]:
        return [table.numbers(table.position(name)) for name in rule.named(role)]

    scores, predicted = numbers("scores"), next(iter(texts("prediction", "ranks")), None)
    truth = _one_hot_labels(numbers("one_hot"), rule) or next(iter(texts("label")), None)
    # A label is spelled in one way, unless the model's own classes tell the spellings apart.
    truth = truth and one_spelling(truth, [*rule.class_names, *rule.classes, *(predicted or ())])
    if rule.named("ranks"):
        predictions = _from_ranks(texts("ranks"), scores, truth, rule)
    elif len(scores) > 1:
        predictions = _from_class_scores(scores, truth, predicted, rule, nearby_classes)
    elif scores:
        predictions = with_one_score(scores[0], rule.scores[0], truth, rule, predicted)
    elif predicted:
        predictions = with_top_only(predicted, next(iter(numbers("confidence")), None), truth, rule)
    else:
        remedy = "Name them with `score_columns` or `prediction_column`."
        raise refuse("no-outputs", "No column is known to hold scores or predicted labels", remedy)
    _follow_predicted_labels(predictions)
    roles: dict[Role, tuple[str, ...]] = {
        "label": rule.named("label", "one_hot"),
        "prediction": rule.named("prediction", "ranks"),
        "scores": rule.named("scores"),
        "confidence": () if scores else rule.named("confidence"),
    }
    for role, names in roles.items():
        predictions.resolve(role, *(table.reference(table.position(name)) for name in names))
    describe(predictions, table, rule)
    predictions.problems += table.problems()
    return predictions


def read_selection(path: Path) -> dict[str, str]:
    """Return syke-pic's true labels, by ROI number."""
    header = ["roi", "label"]
    with reading(path, limits.TABLE_BYTES):
        text = decode(path.read_bytes())
        first_line = max(",;\t", key=text.count).join(header)
        chosen = table_from_text(f"{first_line}\n{text}", HeaderRule(header.__eq__, "roi, label"))
    return dict(zip(chosen.texts(0), chosen.texts(1), strict=True))


def _one_hot_labels(columns: Sequence[Floats], rule: Rule) -> Labels:
    """The label is blank where a row does not have exactly one class."""
    if not columns:
        return None
    if len(rule.classes) != len(columns):
        raise refuse(
            "bad-one-hot",
            "The one-hot columns are not one for each class",
            "List them as classes does.",
        )
    marks = np.array(columns) == 1
    chosen = np.where(marks.sum(axis=0) == 1, marks.argmax(axis=0), -1)
    return list(map([*rule.classes, ""].__getitem__, chosen.tolist()))


def _from_class_scores(
    columns: Sequence[Floats], truth: Labels, predicted: Labels, rule: Rule, nearby: tuple[str, ...]
) -> RawPredictions:
    if len(classes := rule.classes or rule.scores) != len(columns):
        cause = f"There are {len(classes):,} classes for {len(columns):,} columns of scores"
        raise refuse("class-count", cause, "List the class of each column.")
    # In a table of several tasks, each leaves the columns of the other tasks' classes blank.
    filled = [at for at, column in enumerate(columns) if not np.isnan(column).all()]
    kept = filled if len(filled) > 1 else range(len(columns))
    values, names = np.column_stack([columns[at] for at in kept]), [classes[at] for at in kept]
    if not rule.class_names and len(nearby) == len(names):
        rule = replace(rule, class_names=nearby)
    if truth and predicted and not rule.class_names:
        rule = replace(rule, class_names=_predicted_classes(values, names, truth, predicted))
    return with_scores(values, names, truth, rule, predicted)


def _predicted_classes(
    values: Floats, names: list[str], truth: list[str], predicted: list[str]
) -> tuple[str, ...]:
    """Join numbers to names, by the label that is predicted when each column is the highest."""
    labels = classes_in(truth)
    if labels <= set(names):
        return ()
    stated = Categories.of(tidy_labels(["" if means_missing(x) else x for x in predicted]))
    codes = evidence.renaming(evidence.top_columns(values), stated.codes) or {}
    shown = [stated.names[code] for _, code in sorted(codes.items())]
    for numbers, words in ((names, shown), (shown, names)):
        if len(shown) == len(names) and labels <= set(shown) and all(map(str.isdecimal, numbers)):
            ordered = sorted(zip(map(int, numbers), words, strict=True))
            is_count = ordered[0][0] <= 1 and ordered[-1][0] - ordered[0][0] == len(words) - 1
            return tuple(word for _, word in ordered) if is_count else ()
    return ()


def _from_ranks(
    labels: Sequence[list[str]], scores: Sequence[Floats], truth: Labels, rule: Rule
) -> RawPredictions:
    """Read a table in which every row ranks all classes, each with its score."""
    cells = tidy_labels(["" if means_missing(x) else x for column in labels for x in column])
    ranked = Categories.of(cells)
    if not len(ranked.names) == len(labels) == len(scores):
        cause = "The ranks do not have every class, each with a column of scores"
        raise refuse("incomplete-ranks", cause, "Name only the first, with `prediction_column`.")
    values = np.full((len(labels[0]), len(labels) + 1), np.nan)
    for codes, column in zip(ranked.codes.reshape(len(labels), -1), scores, strict=True):
        values[np.arange(len(codes)), codes] = column
    predictions = with_scores(values[:, :-1], ranked.names, truth, rule, labels[0])
    predictions.knows_class_order = all(map(str.isdecimal, ranked.names))
    remark = "The numbers in the columns' names are ranks, not classes."
    predictions.resolved_columns = ResolvedColumns(remark=remark)
    return predictions


def _follow_predicted_labels(predictions: RawPredictions) -> None:
    """Let the predicted labels count where they are not the top score, as at another threshold."""
    if predictions.scores is None or not predictions.predicted or predictions.follows_predicted:
        return
    position_of = {name: at for at, name in enumerate(predictions.classes)}
    stated = np.array([position_of.get(label, -1) for label in predictions.predicted])
    top = evidence.top_columns(predictions.scores)
    if differing := int(((stated >= 0) & (top >= 0) & (stated != top)).sum()):
        cause = f"In {count(differing, 'row')} the predicted label is not the top score, and counts"
        predictions.problems.append(
            note("not-top-score", cause, "For the top score, set prediction to none.")
        )
        predictions.follows_predicted = True
