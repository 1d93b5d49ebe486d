"""Giving a table's columns their roles: a name proposes one, and the values confirm it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pathforge_core.formats.predictions import evidence, label_columns, roles
from pathforge_core.formats.predictions import single_score as lone_score
from pathforge_core.formats.predictions.class_scores import ClassScores, class_scores
from pathforge_core.formats.predictions.column import Cast, Column, names_of, without
from pathforge_core.formats.predictions.label_columns import Verdicts
from pathforge_core.formats.predictions.model import ambiguous, listed
from pathforge_core.formats.predictions.ranks import Ranks, find_ranks
from pathforge_core.formats.predictions.roles import TruthName
from pathforge_core.formats.predictions.single_score import SingleScoreColumn
from pathforge_core.formats.predictions.spelling import Vocabulary
from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.labels import NO_ANSWER, NO_CLASS
from pathforge_core.model.problem import InputError, refuse


@dataclass(frozen=True, slots=True, eq=False)
class Roles:
    """There is a prediction, or scores, or both."""

    truth: Column | None
    prediction: Column | None
    scores: ClassScores | Ranks | SingleScoreColumn | None


def cast_roles(cast: Cast, mapping: ColumnMapping) -> Roles:
    """Raise ``InputError``, with the option that settles it, if two readings or none remain."""
    if not (cast.scores or cast.confidence) and (ranked := _with_ranks(cast)):
        return ranked
    if not cast.confidence and (groups := class_scores(cast)):
        return _with_class_scores(cast, groups)
    truths = [cast.label] if cast.label else label_columns.named_truths(cast.free)
    if prediction := cast.prediction or label_columns.named_prediction(cast.free, truths):
        return _with_prediction(cast, prediction)
    return _without_named_prediction(cast, truths, mapping)


def _with_ranks(cast: Cast) -> Roles | None:
    usual = (column for column in cast.free if column.key in roles.PREDICTED and column.could_label)
    columns = [*cast.free, *filter(None, [cast.prediction])]
    if not (ranks := find_ranks(columns, cast.prediction or next(usual, None))):
        return None
    if cast.prediction not in (None, ranks.labels[0]):
        return None
    free = without(cast.free, [*ranks.labels, *ranks.scores])
    return Roles(_truth(cast, free, [ranks.labels[0].categories]), ranks.labels[0], ranks)


def _with_class_scores(cast: Cast, groups: list[ClassScores]) -> Roles:
    free = without(cast.free, (column for group in groups for column in group.classes))
    predicted_labels = [Verdicts(tuple(group.names), group.top) for group in groups]
    prediction = cast.prediction or label_columns.prediction_beside(free, groups[0])
    predicted_labels += [prediction.categories] if prediction else []
    truth = _truth(cast, without(free, [prediction]), predicted_labels, groups)
    scores = _one_group(groups, truth, prediction)
    if not cast.prediction:
        called_label = [c for c in label_columns.named_truths(free) if c is not truth]
        copies = (c for c in called_label if evidence.renaming(scores.top, c.categories.codes))
        prediction = label_columns.prediction_beside(free, scores) or next(copies, None)
    return Roles(truth, prediction, scores)


def _one_group(
    groups: list[ClassScores], truth: Column | None, prediction: Column | None
) -> ClassScores:
    if truth:
        groups = [group for group in groups if truth.speaks_of(group.names)] or groups
        groups = [group for group in groups if group.is_named_after(truth)] or groups
    if prediction:
        codes = prediction.categories.codes
        groups = [group for group in groups if evidence.renaming(group.top, codes)] or groups
    # Logits say all that their probabilities do, and lose nothing to rounding.
    first = min(groups, key=lambda group: roles.kind_named(group.title) != "logits")
    if any(_is_rival(first, other) for other in groups if other is not first):
        titles = (group.title for group in groups)
        raise ambiguous("the set of scores", titles, "--score-column, once for each class")
    return first


def _is_rival(first: ClassScores, other: ClassScores) -> bool:
    if first.values.shape != other.values.shape:
        return True
    if roles.kind_named(first.title) == roles.kind_named(other.title):
        return not np.allclose(first.values, other.values, atol=0.006, equal_nan=True)
    return evidence.renaming(first.top, other.top) is None


def _with_prediction(cast: Cast, prediction: Column) -> Roles:
    free = without(cast.free, [prediction])
    truth = _truth(cast, free, [prediction.categories])
    classes = _classes(truth, prediction)
    score = lone_score.score_beside(cast, without(free, [truth]), prediction, classes)
    return Roles(truth, prediction, score)


def _without_named_prediction(cast: Cast, truths: list[Column], mapping: ColumnMapping) -> Roles:
    """The prediction may go by another name, such as ``Label``; or there is only a score."""
    said = [*filter(None, (cast.confidence, *cast.scores))]
    classes = [label for column in truths for label in column.labels]
    named = said or lone_score.named_scores(cast.free, classes)
    free = without(cast.free, named)
    truth = cast.label or label_columns.strongest(truths) or _truth_by_score(free, named)
    if truth is None:
        if len(named) == 1 and not cast.confidence and not label_columns.any_pair(free):
            return Roles(None, None, SingleScoreColumn(named[0], is_confidence=False))
        raise _unclear(cast, None, named)
    free = without(free, [truth])
    possible = named or [c for c in lone_score.unnamed_scores(free) if _tells_apart(c, truth)]
    guesses = label_columns.other_labellings(free, truth)
    agreeing = [guess for guess in guesses if _agrees(guess, truth, possible, cast)]
    if not cast.label:
        _check_not_swapped(truth, guesses, agreeing, named)
    if len(agreeing) == 1 and (named or len(possible) < 2):
        return _with_prediction(replace(cast, label=truth), agreeing[0])
    if agreeing or len(possible) != 1 or (guesses and not named) or cast.confidence:
        raise _unclear(cast, truth, possible, agreeing or guesses)
    if cast.scores or mapping.positive_class:
        return Roles(truth, None, SingleScoreColumn(possible[0], is_confidence=False))
    return Roles(truth, None, replace(lone_score.checked_alone(possible[0]), guessed=not named))


def _truth(
    cast: Cast,
    free: Sequence[Column],
    predicted_labels: Sequence[Verdicts],
    groups: Sequence[ClassScores] = (),
) -> Column | None:
    def vouched(column: Column) -> bool:
        return any(group.is_named_after(column) for group in groups)

    if cast.label:
        return cast.label
    truth = label_columns.truth_beside(free, predicted_labels, vouched)
    if truth is None and free and not free[0].table.has_header:
        labels = [column for column in free if column.could_label and column.repeats]
        return label_columns.one_of(labels, "the true label", "--label-column")
    return truth


def _truth_by_score(free: Sequence[Column], scores: Sequence[Column]) -> Column | None:
    """Without a name to go by, take the column whose two classes the score tells apart."""
    if not scores and free and not free[0].table.has_header:
        scores = lone_score.unnamed_scores(free)
    found = [
        column
        for column in free
        if len(scores) == 1 and _is_binary(column)
        if column.truth_name == TruthName.HINT or _tells_apart(scores[0], column)
    ]
    found = [column for column in found if not lone_score.high_side(scores[0], column)] or found
    hinted = [column for column in found if column.truth_name == TruthName.HINT]
    return label_columns.one_of(hinted or found, "the true label", "--label-column")


def _agrees(guess: Column, truth: Column, scores: Sequence[Column], cast: Cast) -> bool:
    """Say whether the scores, if there are any, bear out a column as the prediction."""
    if not scores or cast.confidence or len(_classes(truth, guess)) > 2:
        return True
    return any(
        evidence.could_be_top(score.numbers, 2) or lone_score.high_side(score, guess)
        for score in scores
    )


def _check_not_swapped(
    truth: Column, guesses: Sequence[Column], agreeing: Sequence[Column], scores: Sequence[Column]
) -> None:
    """Ask where another column has as good a claim to be the truth."""
    if truth.truth_name <= TruthName.TELLING:
        return
    rivals = [c for c in without(guesses, agreeing) if c.truth_name <= TruthName.LABEL]
    if truth.truth_name >= TruthName.LABEL:
        # A tool that calls its prediction "label" writes it next to its score.
        for score in scores:
            if lone_score.high_side(score, truth):
                rivals += guesses
            elif truth.position == score.position - 1 and truth.truth_name == TruthName.LABEL:
                rivals += [c for c in agreeing if not lone_score.high_side(score, c)]
    if rivals:
        raise ambiguous(
            "the true label", names_of(dict.fromkeys([truth, *rivals])), "--label-column"
        )


def _classes(truth: Column | None, prediction: Column) -> list[str]:
    """Return the classes of both columns, less markers such as -1 that only one of them has."""
    known = truth.labels if truth else ()
    paired = Vocabulary(known).pair(prediction.labels)
    unpaired = [label for at, label in enumerate(prediction.labels) if at not in paired]
    shared = set(paired.values())
    classes = [name for name in known if name in shared or name not in NO_CLASS]
    classes += [name for name in unpaired if name.lower() not in NO_ANSWER]
    return classes if len(classes) > 1 else [*known, *unpaired]


def _is_binary(column: Column) -> bool:
    if not column.could_label or column.words & roles.DERIVED_WORDS:
        return False
    return 2 in (len(column.labels), len(set(column.labels) - NO_CLASS))


def _tells_apart(score: Column, labels: Column) -> bool:
    return _is_binary(labels) and evidence.separates(score.numbers, labels.categories.codes)


def _unclear(
    cast: Cast, truth: Column | None, scores: Sequence[Column], guesses: Sequence[Column] = ()
) -> InputError:
    """Ask for what is missing, naming only columns that could be it."""
    free = without(cast.free, [truth])
    labels = [c for c in free if c.could_label and c.repeats and len(c.labels) > 1]
    scores = scores or [c for c in free if c.has_fractions and c.key not in roles.DESCRIPTIVE]
    predictions = guesses or [c for c in labels if not truth or c.speaks_of(truth.labels)]
    asks = {} if truth else {"--label-column": f"the true label ({listed(names_of(labels))})"}
    if len(predictions) > (not truth) and (guesses or not scores or cast.confidence):
        asks["--prediction-column"] = f"the prediction ({listed(names_of(predictions))})"
    if len(scores) > 1 or (scores and truth and not asks and not cast.confidence):
        asks["--score-column"] = f"the score ({listed(names_of(scores))})"
    if not asks or not (scores or predictions):
        columns = listed(names_of(filter(None, (truth, *free))))
        return refuse(
            f"No column holds scores or predicted labels; there are {columns}",
            "Name each class's column with --score-column, or save the model's answers here.",
        )
    joint = " or " if truth else " and "
    cause = f"It is unclear which column is {f'{joint}which is '.join(asks.values())}"
    return refuse(cause, f"Say so with {joint.join(asks)}.")
