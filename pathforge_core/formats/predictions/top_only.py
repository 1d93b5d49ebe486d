"""Predictions that name a class, and perhaps a confidence in it, but score no other."""

from collections.abc import Sequence

import numpy as np

from pathforge_core.formats import limits
from pathforge_core.formats.predictions import evidence
from pathforge_core.formats.predictions.classes import Labels, ignored_labels, marker_labels
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.formats.predictions.spelling import Vocabulary, as_digit, tidy_labels
from pathforge_core.model.arrays import Floats
from pathforge_core.model.column_mapping import ColumnMapping, ResolvedColumns
from pathforge_core.model.labels import NO_ANSWER
from pathforge_core.model.problem import refuse, warn
from pathforge_core.model.text import as_number, match_names, means_missing, natural_key


def with_top_only(
    predicted: list[str], confidence: Floats | None, truth: Labels, mapping: ColumnMapping
) -> RawPredictions:
    """Without scores, the classes are whatever occurs in truth or prediction."""
    predicted, truth = _spelled_alike(tidy_labels(predicted), truth and tidy_labels(truth))
    known, guesses = set(truth or ()), set(predicted)
    declined = {
        each for each in guesses - known if means_missing(each) or each.lower() in NO_ANSWER
    }
    if len((known | guesses) - declined - {""}) > 1:
        predicted = ["" if label in declined else label for label in predicted]
    ignored = ignored_labels(truth, mapping)
    ignored |= marker_labels(list(known), [*predicted, *mapping.class_names])
    classes = sorted({*(known - ignored), *predicted} - {""}, key=natural_key)
    limits.at_most(limits.CLASSES, len(classes), "classes")
    predictions = RawPredictions(
        classes, truth, predicted=predicted, ignored=ignored, knows_class_order=False
    )
    if mapping.class_names:
        _name_classes(predictions, mapping.class_names)
    if confidence is not None:
        _add_confidence(predictions, confidence)
    return predictions


def _spelled_alike(predicted: list[str], truth: Labels) -> tuple[list[str], Labels]:
    known = [label for label in dict.fromkeys(truth or ()) if label]
    guesses = [label for label in dict.fromkeys(predicted) if label]
    if truth and _all_numbers(known) != _all_numbers(guesses):  # False and True against 0 and 1.
        predicted, truth = list(map(as_digit, predicted)), list(map(as_digit, truth))
        known, guesses = list(map(as_digit, known)), list(map(as_digit, guesses))
    positions = match_names(guesses, known)
    spelled = {guess: known[at] for guess, at in zip(guesses, positions, strict=True) if at >= 0}
    # A name that only the predictions have may be R's, or another case, for one that they lack.
    spelled = {
        guesses[at]: label for at, label in Vocabulary(known).pair(guesses).items()
    } | spelled
    if len(known) > 1 and len(guesses) > 1 and not spelled:
        cause = "The true and the predicted labels have no name in common"
        raise refuse(
            cause,
            "Write both alike, or name the true ones with --label-column.",
            found=[known[0], guesses[0]],
        )
    return [spelled.get(label, label) for label in predicted], truth


def _all_numbers(labels: Sequence[str]) -> bool:
    return all(map(as_number, labels))


def _name_classes(predictions: RawPredictions, names: tuple[str, ...]) -> None:
    """Take the model's own list of classes, whose names or numbers the file uses."""
    used = set(predictions.predicted or ()) - {""}
    by_name = {
        label: names[at] for at, label in Vocabulary(predictions.classes).pair(names).items()
    }
    first = "0" not in predictions.classes and str(len(names)) in predictions.classes
    by_number = {str(number + first): name for number, name in enumerate(names)}
    if not (renamed := next((each for each in (by_name, by_number) if used <= each.keys()), None)):
        cause = "The class names are not used, as some predicted classes are not among them"
        missing = sorted(used - by_name.keys(), key=natural_key)
        predictions.problems.append(warn(cause, "List all of the model's classes.", found=missing))
        return
    renamed = {label: name for label, name in renamed.items() if label not in predictions.ignored}
    predictions.classes, predictions.knows_class_order = list(dict.fromkeys(names)), True
    for labels in (predictions.truth or [], predictions.predicted or []):
        labels[:] = [renamed.get(label, label) for label in labels]


def _add_confidence(predictions: RawPredictions, confidence: Floats) -> None:
    outside = (confidence < 0) | (confidence > 1 + evidence.HAIR)
    if np.mean(outside & ~evidence.markers(confidence)) > 0.2:
        cause = "The confidence is not between 0 and 1, so it is not used"
        predictions.problems.append(warn(cause, "Save it as a probability."))
        return
    predictions.confidence = confidence
    lowest = 1 / max(2, len(predictions.classes))
    if np.mean((confidence >= 0) & (confidence < lowest - 0.005)) > 0.02:
        cause = (
            f"The confidence is often under {lowest:.2g}, which the top of so few classes is not"
        )
        predictions.problems.append(
            warn(cause, "Check that it is the predicted class's probability.")
        )
    predicted, classes = predictions.predicted or [], predictions.classes
    truth = predictions.truth or []
    abstains = any(label and not guess for label, guess in zip(truth, predicted, strict=False))
    is_binary = truth and len(classes) == 2 and not abstains
    if is_binary and evidence.could_be_top(confidence, 2):
        is_first = np.array([label == classes[0] for label in predicted])[:, None]
        pair = np.column_stack([confidence, 1 - confidence])
        predictions.scores = np.where(is_first, pair, pair[:, ::-1])
        predictions.kind, predictions.kind_is_certain = "probabilities", True
        predictions.follows_predicted = True
        remark = "With two classes, the one that was not predicted gets 1 less the confidence."
        predictions.resolved_columns = ResolvedColumns(remark=remark)
