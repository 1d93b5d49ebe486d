"""What a single column of scores means: one class's probability, or the prediction's confidence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pathforge_core.formats.predictions import evidence, roles
from pathforge_core.formats.predictions.column import Cast, Column, names_of
from pathforge_core.formats.predictions.model import ambiguous
from pathforge_core.model.labels import NO_ANSWER
from pathforge_core.model.problem import refuse

#: A score may miss its step in this share of the rarer prediction, as with a threshold a fold.
_STEP_SLACK = 0.25
#: Fewer probabilities than this may all be over 0.5 by chance.
_FEWEST_ROWS = 8


@dataclass(frozen=True, slots=True, eq=False)
class SingleScoreColumn:
    column: Column
    is_confidence: bool
    #: The predicted label that goes with a high score, where the predictions show it.
    positive: str = ""
    guessed: bool = False


def named_scores(columns: Sequence[Column], classes: Sequence[str]) -> list[Column]:
    """Return the columns that are called a score and nothing else."""
    words = frozenset().union(*map(roles.words, classes))
    return _distinct(
        [c for c in columns if _is_measure(c) and roles.names_only_score(c.name, words)]
    )


def unnamed_scores(columns: Sequence[Column]) -> list[Column]:
    """Return the columns that could be a score by their values, those hinting at it first."""
    derived = roles.DERIVED_WORDS | roles.METRIC_WORDS
    measures = [c for c in columns if c.has_fractions and c.key not in roles.DESCRIPTIVE]
    hinting = [column for column in measures if roles.names_score(column.name)]
    shares = [c for c in measures if evidence.is_share(c.sample) and not c.words & derived]
    return _distinct(hinting or shares)


def score_beside(
    cast: Cast, columns: Sequence[Column], prediction: Column, classes: Sequence[str]
) -> SingleScoreColumn | None:
    """Find the score that goes with a prediction, and its meaning, by how the two agree."""
    if cast.confidence:
        return SingleScoreColumn(cast.confidence, is_confidence=True)
    if cast.scores:
        return _meaning(cast.scores[0], prediction, classes, is_given=True) or SingleScoreColumn(
            cast.scores[0], is_confidence=len(classes) > 2
        )
    named = named_scores(columns, classes)
    meanings = (
        _meaning(column, prediction, classes) for column in named or unnamed_scores(columns)
    )
    found = list(filter(None, meanings))
    if not named:
        found = [replace(each, guessed=True) for each in found if _is_evident(each, classes)]
    elif not found and len(classes) <= 2 and not cast.prediction:
        raise _unclear(named[0], prediction, "neither")
    # A class's probability says all that a confidence does.
    found = [each for each in found if not each.is_confidence] or found
    found = [each for each in found if each.column.words & roles.CONFIDENCE_WORDS] or found
    if len(found) > 1 and not _are_one_score([each.column for each in found]):
        option = "--confidence-column" if found[0].is_confidence else "--score-column"
        raise ambiguous("the score", names_of(each.column for each in found), option)
    return next(iter(found), None)


def checked_alone(score: Column) -> SingleScoreColumn:
    """Take a score without a prediction for a class's probability, unless it cannot be one."""
    values = evidence.usable(score.numbers)
    if len(values) >= _FEWEST_ROWS and evidence.could_be_top(score.numbers, 2):
        raise refuse(
            f"{score.name} is never under 0.5, so it looks like the confidence in a prediction, "
            "but no column is known to hold that prediction",
            "Name it with --prediction-column. If the score is one class's probability after all, "
            "name that class with --positive-class.",
        )
    return SingleScoreColumn(score, is_confidence=False)


def high_side(score: Column, labels: Column, slack: float = 0) -> str | None:
    """Return the one of two labels that a threshold on the score gives to its higher values."""
    names = labels.labels
    names = names if len(names) < 3 else tuple(n for n in names if n.lower() not in NO_ANSWER)
    if len(names) != 2:
        return None
    sides = [labels.categories.among([name]) for name in names]
    errors = [evidence.step_errors(score.numbers, *order) for order in (sides, sides[::-1])]
    allowed = slack * min(side.sum() for side in sides)
    return names[int(np.argmin(errors))] if min(errors) <= allowed else None


def _meaning(
    score: Column, prediction: Column, classes: Sequence[str], *, is_given: bool = False
) -> SingleScoreColumn | None:
    """Return None where the score cannot go with this prediction."""
    confidence = SingleScoreColumn(score, is_confidence=True)
    could_be_top = evidence.could_be_top(score.numbers, len(classes))
    is_called_so = bool(score.words & roles.CONFIDENCE_WORDS)
    names_class = any(parts and parts <= score.words for parts in map(roles.words, classes))
    if len(classes) > 2:
        return confidence if could_be_top or is_called_so or not names_class else None
    if len(prediction.labels) < 2:
        is_top = is_called_so or (could_be_top and not names_class)
        return confidence if is_top else SingleScoreColumn(score, is_confidence=False)
    if could_be_top:
        if is_called_so or not (positive := high_side(score, prediction)):
            return confidence
        if not (is_given or names_class):
            raise _unclear(score, prediction, "both")
    elif not (positive := high_side(score, prediction, 0 if is_called_so else _STEP_SLACK)):
        return confidence if is_called_so else None
    return SingleScoreColumn(score, is_confidence=False, positive=positive)


def _is_evident(score: SingleScoreColumn, classes: Sequence[str]) -> bool:
    return not score.is_confidence or evidence.could_be_top(score.column.numbers, len(classes))


def _unclear(score: Column, prediction: Column, fitting: str) -> Exception:
    joint = "and" if fitting == "both" else "nor"
    otherwise = "" if fitting == "both" else " If it is neither, give --prediction-column alone."
    return refuse(
        f"{score.name} fits {prediction.name} {fitting} as its confidence {joint} as one class's "
        "probability",
        "Name it with --confidence-column for the first, or with --score-column for the second."
        + otherwise,
    )


def _is_measure(column: Column) -> bool:
    """Whole numbers are scores only under a score's name, and only if they are 0 and 1."""
    if column.has_fractions or not column.is_numeric:
        return column.has_fractions
    is_hard = set(evidence.usable(column.sample).tolist()) <= {0, 1}
    return is_hard and bool(column.words & roles.SCORE_WORDS)


def _are_one_score(columns: Sequence[Column]) -> bool:
    """Say whether the columns are a probability and its logit."""
    with np.errstate(all="ignore"):
        shares = [
            c.sample if evidence.is_share(c.sample) else 1 / (1 + np.exp(-c.sample))
            for c in columns
        ]
    return all(np.allclose(shares[0], each, atol=0.006, equal_nan=True) for each in shares[1:])


def _distinct(columns: Sequence[Column]) -> list[Column]:
    return list(columns[:1] if len(columns) > 1 and _are_one_score(columns) else columns)
