"""Binary classifiers that save a single score."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathforge_core.formats.predictions import evidence, roles
from pathforge_core.formats.predictions.classes import (
    Labels,
    ignored_labels,
    sentinel_labels,
    with_scores,
)
from pathforge_core.formats.predictions.model import RawPredictions, ambiguous
from pathforge_core.formats.predictions.spelling import Vocabulary, tidy_labels
from pathforge_core.model.arrays import Floats
from pathforge_core.model.column_mapping import ColumnMapping, ResolvedColumns
from pathforge_core.model.labels import NO_ANSWER
from pathforge_core.model.problem import ask, refuse
from pathforge_core.model.scores import ScoreKind
from pathforge_core.model.text import folded, means_missing, natural_key

_NEGATIVE_POSITIVE = (
    *(("0", "1"), ("_1", "1"), ("false", "true"), ("no", "yes")),
    *(("neg", "pos"), ("negative", "positive")),
)


def with_one_score(
    score: NDArray[Any],
    column: str,
    truth: Labels,
    mapping: ColumnMapping,
    predicted: Labels = None,
    scored_class: str = "",
) -> RawPredictions:
    """Read a single score as one class's probability or logit. That class is the positive one.

    ``scored_class`` names it, if the predicted labels have shown it.
    """
    truth, predicted = truth and tidy_labels(truth), predicted and tidy_labels(predicted)
    seen = {label for label in truth or () if label and not means_missing(label)}
    predicted_classes = {label for label in predicted or () if label and not means_missing(label)}
    ignored = ignored_labels(truth, mapping) | sentinel_labels(list(seen), mapping.class_names)
    seen = (
        seen - ignored
        if len(seen - ignored) > 1
        else (seen | predicted_classes - NO_ANSWER) - ignored
    )
    labels = list(mapping.class_names or sorted(seen, key=natural_key))
    labels = ["0", "1"] if set(labels) <= {"0", "1"} else labels
    if len(labels) != 2:
        raise refuse(
            f"One score can tell two classes apart, but there are {len(labels):,}",
            "Name a column of predicted labels with --prediction-column, or leave a label out "
            "with --ignore-label.",
        )
    stated = _stated_class(labels, column, mapping, scored_class)
    positive = stated or _conventional_class(labels, column, mapping)
    kind, pair = _score_pair(score.astype(float), column, mapping.score_kind)
    negative = labels[1 - labels.index(positive)]
    order = slice(None, None, -1 if mapping.class_names == (positive, negative) else 1)
    scores, classes = np.column_stack(list(pair)[order]), [negative, positive][order]
    names = mapping.class_names if not all(map(str.isdecimal, classes)) else ()
    binary_mapping = replace(mapping, class_names=names, ignore_label=tuple(ignored))
    predictions = with_scores(scores, classes, truth, binary_mapping, predicted)
    predictions.kind, predictions.kind_is_certain, predictions.knows_positive = kind, True, True
    predictions.positive = classes.index(positive)
    predictions.assumes_scored_class = not stated
    meaning = "logit" if kind == "logits" else "probability"
    predictions.resolved_columns = ResolvedColumns(
        remark=f"{column} is the {meaning} of class {positive}."
    )
    return predictions


def positive_among(classes: list[str], given: str) -> int | None:
    """Return the index of the positive class among two, or None if the named one is absent.

    It is the class that the user named, or else one such as ``1`` or ``yes``, or else the
    second.
    """
    if given:
        by_name = Vocabulary(classes).pair([given]).get(0)
        return classes.index(by_name) if by_name else {"0": 0, "1": 1}.get(given)
    return 0 if tuple(map(folded, reversed(classes))) in _NEGATIVE_POSITIVE else 1


def usual_positive(labels: Collection[str]) -> str:
    """Return the second of a pair such as 0 and 1, or no and yes, if the labels are of one."""
    spelled = {folded(label): label for label in labels}
    pair = next((pair for pair in _NEGATIVE_POSITIVE if spelled.keys() <= set(pair)), None)
    return spelled.get(pair[1], pair[1]) if pair else ""


def rarer_class(sizes: Mapping[str, int]) -> str:
    """Return the class with fewer samples. Of two equal ones, it is the later by name."""
    return min(sorted(sizes, key=natural_key, reverse=True), key=sizes.__getitem__)


def _score_pair(
    score: Floats, column: str, given_kind: ScoreKind | None
) -> tuple[ScoreKind, tuple[Floats, Floats]]:
    """Return the kind of score, and the scores of the negative and the positive class.

    Invalid values stay invalid, so that their rows are reported later.
    """
    finite, named = score[np.isfinite(score)], roles.kind_named(column)
    kind = given_kind or (named if named == "logits" else None)
    if kind is None and named == "log-probabilities" and (finite <= evidence.TOLERANCE).all():
        kind = named
    mostly_in_range = (
        named == "probabilities" and np.sum(abs(finite - 0.5) <= 0.5) > len(finite) / 2
    )
    if kind is None and not (evidence.is_probability(score) or mostly_in_range):
        if finite.min() >= 0 or finite.max() <= 0:
            raise ask(
                f"The scores in {column} are neither between 0 and 1 nor of both signs",
                "Rescale them to probabilities, or say what they are with --scores.",
                score_kind=["logits"],
            )
        kind = "logits"
    if kind == "logits":
        known = np.where(np.isin(abs(score), evidence.LOGIT_SENTINELS), np.nan, score)
        return kind, (np.zeros_like(score), known)
    if kind == "log-probabilities":
        score = np.exp(score.clip(max=1))
    elif (
        given_kind and np.sum((finite > 1 + evidence.TOLERANCE) & (finite <= 100)) > len(finite) / 2
    ):
        score = score / 100
    return "probabilities", (1 - score, score)


def _stated_class(labels: list[str], column: str, mapping: ColumnMapping, shown: str) -> str:
    """Return the class that the file or the user says a score is for, if either does."""
    words = roles.words(column)
    named = [
        label
        for label in labels
        if folded(column).endswith(f"_{folded(label)}")
        or (roles.words(label) and roles.words(label) <= words and label[0] != "-")
    ]
    by_name = max(named, key=len, default="")
    # The name prob_1 leaves no doubt, unlike model_1, or prob_1 beside a target called label_1.
    own_words = roles.words(by_name) - roles.words(mapping.label)
    is_plain = own_words and roles.names_only_score(column, own_words)
    if not (given := shown or ("" if is_plain else mapping.positive_class)):
        return by_name
    if paired := Vocabulary(labels).pair([given]):
        return paired[0]
    if mapping.class_names and (paired := Vocabulary("01").pair([given])):
        return labels[int(paired[0])]
    raise ambiguous(f"the class that {column} scores", labels, "--positive-class")


def _conventional_class(labels: list[str], column: str, mapping: ColumnMapping) -> str:
    for usual in _NEGATIVE_POSITIVE:
        if set(usual) == set(map(folded, labels)):
            wanted = usual[roles.words(column).isdisjoint(("neg", "negative"))]
            return next(label for label in labels if folded(label) == wanted)
    if mapping.class_names:
        return labels[1]
    raise ambiguous(f"the class that {column} scores", labels, "--positive-class")
