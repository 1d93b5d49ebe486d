"""Binary classifiers that save a single score."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathforge_core.formats.predictions import evidence
from pathforge_core.formats.predictions.classes import (
    Labels,
    ignored_labels,
    sentinel_labels,
    with_scores,
)
from pathforge_core.formats.predictions.model import RawPredictions, ambiguous
from pathforge_core.formats.predictions.spelling import Vocabulary, classes_in, tidy_labels
from pathforge_core.model.arrays import Floats
from pathforge_core.model.labels import NO_ANSWER
from pathforge_core.model.problem import ask, refuse
from pathforge_core.model.resolved_columns import ResolvedColumns
from pathforge_core.model.rule import Rule
from pathforge_core.model.scores import ScoreKind
from pathforge_core.model.text import natural_key, normalize_name
from pathforge_core.model.vocabulary import kind_named, names_only_score, words

_NEGATIVE_POSITIVE = (
    *(("0", "1"), ("_1", "1"), ("false", "true"), ("no", "yes")),
    *(("neg", "pos"), ("negative", "positive")),
)


def with_one_score(
    score: NDArray[Any],
    column: str,
    truth: Labels,
    rule: Rule,
    predicted: Labels = None,
) -> RawPredictions:
    """Read a single score as one class's probability or logit. That class is the positive one."""
    truth, predicted = truth and tidy_labels(truth), predicted and tidy_labels(predicted)
    seen = classes_in(truth or ())
    ignored = ignored_labels(truth, rule) | sentinel_labels(list(seen), rule.class_names)
    if len(seen - ignored) < 2:
        seen |= classes_in(predicted or ()) - NO_ANSWER
    labels = list(rule.class_names or sorted(seen - ignored, key=natural_key))
    labels = ["0", "1"] if set(labels) <= {"0", "1"} else labels
    if len(labels) != 2:
        raise refuse(
            "one-score-only",
            f"One score can tell two classes apart, but there are {len(labels):,}",
            "Name a column of predicted labels with `prediction_column`, or leave a label out "
            "with `ignore_label`.",
        )
    stated = "".join(rule.classes[:1]) or rule.positive_class
    if not (positive := _scored_class(labels, stated, has_names=bool(rule.class_names))):
        raise ambiguous(f"the class that {column} scores", labels, "positive_class")
    kind, pair = _score_pair(score.astype(float), column, rule.score_kind)
    negative = labels[1 - labels.index(positive)]
    order = slice(None, None, -1 if rule.class_names == (positive, negative) else 1)
    scores, classes = np.column_stack(list(pair)[order]), [negative, positive][order]
    names = rule.class_names if not all(map(str.isdecimal, classes)) else ()
    binary_rule = replace(rule, class_names=names, ignore_label=tuple(ignored))
    predictions = with_scores(scores, classes, truth, binary_rule, predicted)
    predictions.kind, predictions.kind_is_certain, predictions.knows_positive = kind, True, True
    predictions.positive = classes.index(positive)
    predictions.assumes_scored_class = not stated
    meaning = "logit" if kind == "logits" else "probability"
    predictions.resolved_columns = ResolvedColumns(
        remark=f"{column} is the {meaning} of class {positive}."
    )
    return predictions


def with_score_name(rule: Rule, name: str, score: Floats, labels: Collection[str]) -> Rule:
    """Add what a single score's name says, if the rule does not: its class, and its kind."""
    tokens, finite, kind = words(name), score[np.isfinite(score)], kind_named(name)
    named = (
        label
        for label in labels
        if normalize_name(name).endswith(f"_{normalize_name(label)}")
        or (words(label) and words(label) <= tokens and label[0] != "-")
    )
    scored = max(named, key=len, default="")
    # The name prob_1 leaves no doubt, unlike model_1, or prob_1 beside a target called label_1.
    own_words = words(scored) - words(rule.label)
    if rule.positive_class and not (own_words and names_only_score(name, own_words)):
        scored = ""
    elif not scored and tokens & {"neg", "negative"} and (positive := usual_positive(labels)):
        scored = next((label for label in labels if label != positive), "")
    fits = {
        "logits": True,
        "log-probabilities": (finite <= evidence.TOLERANCE).all(),
        # Probabilities need no name, unless many rows are impossible.
        "probabilities": not evidence.is_probability(score)
        and np.sum(abs(finite - 0.5) <= 0.5) > len(finite) / 2,
    }
    return replace(
        rule,
        classes=rule.classes or (scored,) * bool(scored),
        score_kind=rule.score_kind or (kind if kind and fits[kind] else None),
    )


def positive_among(classes: list[str], given: str) -> int | None:
    """Return the index of the positive class among two, or None if the named one is absent.

    It is the class that the user named, or else one such as ``1`` or ``yes``, or else the
    second.
    """
    if given:
        by_name = Vocabulary(classes).pair([given]).get(0)
        return classes.index(by_name) if by_name else {"0": 0, "1": 1}.get(given)
    return 0 if tuple(map(normalize_name, reversed(classes))) in _NEGATIVE_POSITIVE else 1


def usual_positive(labels: Collection[str]) -> str:
    """Return the second of a pair such as 0 and 1, or no and yes, if the labels are of one."""
    label_by_name = {normalize_name(label): label for label in labels}
    pair = next((pair for pair in _NEGATIVE_POSITIVE if label_by_name.keys() <= set(pair)), None)
    return label_by_name.get(pair[1], pair[1]) if pair else ""


def rarer_class(sizes: Mapping[str, int]) -> str:
    """Return the class with fewer samples. Of two equal ones, it is the later by name."""
    return min(sorted(sizes, key=natural_key, reverse=True), key=sizes.__getitem__)


def _score_pair(
    score: Floats, column: str, given_kind: ScoreKind | None
) -> tuple[ScoreKind, tuple[Floats, Floats]]:
    """Return the kind of score, and the scores of the negative and the positive class.

    Invalid values stay invalid, so that their rows are reported later.
    """
    finite, kind = score[np.isfinite(score)], given_kind
    if kind is None and not evidence.is_probability(score):
        if finite.min() >= 0 or finite.max() <= 0:
            raise ask(
                "unclear-scores",
                f"The scores in {column} are neither between 0 and 1 nor of both signs",
                "Rescale them to probabilities, or say what they are with `scores`.",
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


def _scored_class(labels: list[str], stated: str, *, has_names: bool) -> str:
    """Return the class that a score is for, as stated or else by convention, or "" if unclear."""
    if not stated:
        return usual_positive(labels) or (labels[1] if has_names else "")
    if paired := Vocabulary(labels).pair([stated]):
        return paired[0]
    number = Vocabulary("01").pair([stated])
    return labels[int(number[0])] if has_names and number else ""
