"""Interpreting a single score column as one class's probability or the prediction's confidence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pathforge_core.formats.predictions import evidence
from pathforge_core.formats.predictions.model import ambiguous
from pathforge_core.inference.column import Column, Columns, names_of, preferring
from pathforge_core.model import vocabulary as v
from pathforge_core.model.labels import NO_ANSWER
from pathforge_core.model.problem import ask

#: The tolerated rows on the wrong side of the threshold, as a share of the rarer predicted class.
#: Such rows occur when each fold has its own threshold.
_STEP_SLACK = 0.25
#: Fewer probabilities than this may all be over 0.5 by chance.
_MIN_ROWS = 8


@dataclass(frozen=True, slots=True, eq=False)
class SingleScoreColumn:
    column: Column
    is_confidence: bool = False
    #: The predicted label that goes with a high score, where the predictions show it.
    positive: str = ""


def named_scores(columns: Sequence[Column], classes: Sequence[str]) -> list[Column]:
    """Return the columns whose names say only that they are scores."""
    words = frozenset().union(*map(v.words, classes))
    return _distinct([c for c in columns if _is_measure(c) and v.names_only_score(c.name, words)])


def unnamed_scores(columns: Sequence[Column]) -> list[Column]:
    """Return the columns whose values could be scores, preferring those with a suggestive name."""
    derived = v.DERIVED_WORDS | v.METRIC_WORDS
    measures = [c for c in columns if c.has_fractions and c.key not in v.DESCRIPTIVE]
    hinting = [column for column in measures if v.names_score(column.name)]
    probabilities = [c for c in measures if c.is_probability and not c.words & derived]
    outputs = [c for c in measures if c.words & (v.PROBABILITY_WORDS | v.PREDICTION_WORDS)]
    summarised = [c for c in outputs if c.words & derived <= {"mean", "value"}]
    return _distinct(hinting or summarised or probabilities)


def score_beside(
    given: Columns, columns: Sequence[Column], prediction: Column, classes: Sequence[str]
) -> SingleScoreColumn | None:
    """Find the score column for a prediction, and infer its meaning from how the two agree."""
    if given.confidence:
        return SingleScoreColumn(given.confidence, is_confidence=True)
    if given.scores:
        return _interpret(given.scores[0], prediction, classes, is_given=True) or SingleScoreColumn(
            given.scores[0], is_confidence=len(classes) > 2
        )
    named = named_scores(columns, classes)
    meanings = (
        _interpret(column, prediction, classes) for column in named or unnamed_scores(columns)
    )
    matches = list(filter(None, meanings))
    if not named:
        matches = [each for each in matches if _is_evident(each, classes)]
    elif not matches and len(classes) <= 2 and not given.prediction:
        raise _ambiguity_error(named[0], prediction, "neither")
    # Prefer a class's probability, from which the confidence can be derived.
    matches = preferring(matches, lambda each: not each.is_confidence)
    matches = preferring(matches, lambda each: each.column.words & v.CONFIDENCE_WORDS)
    if len(matches) > 1 and not _are_one_score([each.column for each in matches]):
        key = "confidence" if matches[0].is_confidence else "scores"
        raise ambiguous("the score", names_of(each.column for each in matches), key)
    return next(iter(matches), None)


def check_not_confidence(score: Column) -> None:
    """Raise ``InputError`` if a score without a prediction is unlikely to be one class's."""
    values = evidence.usable(score.numbers)
    if len(values) >= _MIN_ROWS and evidence.could_be_confidence(score.numbers, 2):
        raise ask(
            "score-or-confidence",
            f"{score.name} is never under 0.5, so it looks like the confidence in a prediction, "
            "but no column is known to hold that prediction",
            "Name it with `prediction_column`. If the score is one class's probability after all, "
            "name that class with `positive_class`.",
            scores=[score.name],
        )


def high_score_label(score: Column, labels: Column, slack: float = 0) -> str | None:
    """Return which of two labels goes with high scores, or None if no threshold separates them."""
    names = labels.labels
    names = names if len(names) < 3 else tuple(n for n in names if n.lower() not in NO_ANSWER)
    if len(names) != 2:
        return None
    sides = [labels.categories.among([name]) for name in names]
    errors = [evidence.threshold_errors(score.numbers, *order) for order in (sides, sides[::-1])]
    allowed = slack * min(side.sum() for side in sides)
    return names[int(np.argmin(errors))] if min(errors) <= allowed else None


def _interpret(
    score: Column, prediction: Column, classes: Sequence[str], *, is_given: bool = False
) -> SingleScoreColumn | None:
    """Interpret a score column, or return None if it is inconsistent with the prediction."""
    confidence = SingleScoreColumn(score, is_confidence=True)
    could_be_confidence = evidence.could_be_confidence(score.numbers, len(classes))
    is_named_confidence = bool(score.words & v.CONFIDENCE_WORDS)
    names_class = any(tokens and tokens <= score.words for tokens in map(v.words, classes))
    if len(classes) > 2:
        return confidence if could_be_confidence or is_named_confidence or not names_class else None
    if len(prediction.labels) < 2:
        is_top = is_named_confidence or (could_be_confidence and not names_class)
        return confidence if is_top else SingleScoreColumn(score)
    if could_be_confidence:
        if is_named_confidence or not (positive := high_score_label(score, prediction)):
            return confidence
        if not (is_given or names_class):
            raise _ambiguity_error(score, prediction, "both")
    elif not (
        positive := high_score_label(score, prediction, 0 if is_named_confidence else _STEP_SLACK)
    ):
        return confidence if is_named_confidence else None
    return SingleScoreColumn(score, positive=positive)


def _is_evident(score: SingleScoreColumn, classes: Sequence[str]) -> bool:
    """A column with no name for it is a confidence only if every one of its values can be."""
    values = score.column.numbers
    is_possible = evidence.could_be_confidence(values, len(classes))
    return not score.is_confidence or (is_possible and not evidence.sentinels(values).any())


def _ambiguity_error(score: Column, prediction: Column, quantifier: str) -> Exception:
    conjunction = "and" if quantifier == "both" else "nor"
    otherwise = "" if quantifier == "both" else " If it is neither, give `prediction_column` alone."
    choices = {"scores": [score.name], "confidence": [score.name]}
    return ask(
        "score-or-confidence",
        f"{score.name} fits {prediction.name} {quantifier} as its confidence {conjunction} "
        "as one class's probability",
        "Name it with `confidence_column` for the first, or with `score_columns` for the second."
        + otherwise,
        **({"prediction": [prediction.name]} if otherwise else choices),
    )


def _is_measure(column: Column) -> bool:
    """Return whether a column can hold scores. Integers must be 0 or 1 and have a score's name."""
    if column.has_fractions or not column.is_numeric:
        return column.has_fractions
    is_hard = set(evidence.usable(column.sample).tolist()) <= {0, 1}
    return is_hard and bool(column.words & v.SCORE_WORDS)


@np.errstate(all="ignore")
def _are_one_score(columns: Sequence[Column]) -> bool:
    """Return whether the columns are a probability and its logit."""
    values = [c.sample if c.is_probability else 1 / (1 + np.exp(-c.sample)) for c in columns]
    return all(np.allclose(values[0], each, atol=0.006, equal_nan=True) for each in values[1:])


def _distinct(columns: Sequence[Column]) -> list[Column]:
    return list(columns[:1] if len(columns) > 1 and _are_one_score(columns) else columns)
