"""Predictions that consist of a predicted label and, optionally, its confidence."""

import numpy as np

from pathforge_core.formats import limits
from pathforge_core.formats.predictions import evidence
from pathforge_core.formats.predictions.classes import Labels, ignored_labels, sentinel_labels
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.formats.predictions.spelling import Vocabulary, as_digit, tidy_labels
from pathforge_core.model.arrays import Floats
from pathforge_core.model.labels import NO_ANSWER
from pathforge_core.model.problem import refuse, warn
from pathforge_core.model.resolved_columns import ResolvedColumns
from pathforge_core.model.rule import Rule
from pathforge_core.model.text import as_number, match_names, means_missing, natural_key


def with_top_only(
    predicted: list[str], confidence: Floats | None, truth: Labels, rule: Rule
) -> RawPredictions:
    """Build predictions without class scores. The classes are all true and predicted labels."""
    predicted, truth = _spelled_alike(tidy_labels(predicted), truth and tidy_labels(truth))
    predicted_classes = set(predicted)
    # A word such as NA is a class only if the model predicts it.
    missing = {each: "" for each in set(truth or ()) - predicted_classes if means_missing(each)}
    truth = truth and list(map(missing.get, truth, truth))
    known = set(truth or ())
    abstentions = {
        each
        for each in predicted_classes - known
        if means_missing(each) or each.lower() in NO_ANSWER
    }
    if len((known | predicted_classes) - abstentions - {""}) > 1:
        predicted = ["" if label in abstentions else label for label in predicted]
    ignored = ignored_labels(truth, rule)
    ignored |= sentinel_labels(list(known), [*predicted, *rule.class_names])
    classes = sorted({*(known - ignored), *predicted} - {""}, key=natural_key)
    limits.at_most(limits.CLASSES, len(classes), "classes")
    predictions = RawPredictions(
        classes, truth, predicted=predicted, ignored=ignored, knows_class_order=False
    )
    if rule.class_names:
        _name_classes(predictions, rule.class_names)
    if confidence is not None:
        _add_confidence(predictions, confidence)
    return predictions


def _spelled_alike(predicted: list[str], truth: Labels) -> tuple[list[str], Labels]:
    known = [label for label in dict.fromkeys(truth or ()) if label]
    predicted_classes = [label for label in dict.fromkeys(predicted) if label]
    # False and True against 0 and 1.
    if truth and all(map(as_number, known)) != all(map(as_number, predicted_classes)):
        predicted, truth = list(map(as_digit, predicted)), list(map(as_digit, truth))
        known = list(map(as_digit, known))
        predicted_classes = list(map(as_digit, predicted_classes))
    # A predicted label may be a true label in R's spelling or in another letter case.
    paired = Vocabulary(known).pair(predicted_classes)
    paired |= {at: known[x] for at, x in enumerate(match_names(predicted_classes, known)) if x >= 0}
    respelling = {predicted_classes[at]: label for at, label in paired.items()}
    if len(known) > 1 and len(predicted_classes) > 1 and not respelling:
        cause = "The true and the predicted labels have no name in common"
        raise refuse(
            "labels-unmatched",
            cause,
            "Write both alike, or name the true ones with `label_column`.",
            found=[known[0], predicted_classes[0]],
        )
    return [respelling.get(label, label) for label in predicted], truth


def _name_classes(predictions: RawPredictions, names: tuple[str, ...]) -> None:
    """Apply the model's class list, which the file may refer to by name or by number."""
    used = set(predictions.predicted or ()) - {""}
    by_name = {
        label: names[at] for at, label in Vocabulary(predictions.classes).pair(names).items()
    }
    first = "0" not in predictions.classes and str(len(names)) in predictions.classes
    by_number = {str(number + first): name for number, name in enumerate(names)}
    if not (renamed := next((each for each in (by_name, by_number) if used <= each.keys()), None)):
        cause = "The class names are not used, as some predicted classes are not among them"
        missing = sorted(used - by_name.keys(), key=natural_key)
        predictions.problems.append(
            warn("names-unused", cause, "List all of the model's classes.", found=missing)
        )
        return
    renamed = {label: name for label, name in renamed.items() if label not in predictions.ignored}
    predictions.classes, predictions.knows_class_order = list(dict.fromkeys(names)), True
    for labels in (predictions.truth or [], predictions.predicted or []):
        labels[:] = [renamed.get(label, label) for label in labels]


def _add_confidence(predictions: RawPredictions, confidence: Floats) -> None:
    outside = (confidence < 0) | (confidence > 1 + evidence.TOLERANCE)
    if np.mean(outside & ~evidence.sentinels(confidence)) > 0.2:
        cause = "The confidence is not between 0 and 1, so it is not used"
        predictions.problems.append(warn("confidence-range", cause, "Save it as a probability."))
        return
    predictions.confidence = confidence
    lowest = 1 / max(2, len(predictions.classes))
    if np.mean((confidence >= 0) & (confidence < lowest - 0.005)) > 0.02:
        cause = (
            f"The confidence is often under {lowest:.2g}, which the top of so few classes is not"
        )
        predictions.problems.append(
            warn("confidence-low", cause, "Check that it is the predicted class's probability.")
        )
    predicted, classes = predictions.predicted or [], predictions.classes
    truth = predictions.truth or []
    abstains = any(
        label and not prediction for label, prediction in zip(truth, predicted, strict=False)
    )
    is_binary = truth and len(classes) == 2 and not abstains
    if is_binary and evidence.could_be_confidence(confidence, 2):
        is_first = np.array([label == classes[0] for label in predicted])[:, None]
        pair = np.column_stack([confidence, 1 - confidence])
        predictions.scores = np.where(is_first, pair, pair[:, ::-1])
        predictions.kind, predictions.kind_is_certain = "probabilities", True
        predictions.follows_predicted = True
        remark = "With two classes, the one that was not predicted gets 1 less the confidence."
        predictions.resolved_columns = ResolvedColumns(remark=remark)
