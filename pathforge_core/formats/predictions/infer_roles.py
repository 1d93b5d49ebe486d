"""Inferring the role of each column: its name suggests a role, and its values must confirm it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pathforge_core.formats.predictions import evidence, label_columns, roles, single_score
from pathforge_core.formats.predictions.class_scores import ClassScores, class_scores
from pathforge_core.formats.predictions.column import Column, GivenRoles, names_of, without
from pathforge_core.formats.predictions.model import OPTION_KEYS, ambiguous, listed
from pathforge_core.formats.predictions.ranks import Ranks, find_ranks
from pathforge_core.formats.predictions.roles import TruthName
from pathforge_core.formats.predictions.single_score import SingleScoreColumn
from pathforge_core.formats.predictions.spelling import Vocabulary
from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.labels import NO_ANSWER, NO_CLASS
from pathforge_core.model.problem import SEVERAL, InputError, ask, refuse
from pathforge_core.model.samples import Categories

_OUTPUT_WORDS = roles.SCORE_WORDS | roles.PREDICTION_WORDS


@dataclass(frozen=True, slots=True, eq=False)
class Roles:
    """The inferred columns. At least one of ``prediction`` and ``scores`` is present."""

    truth: Column | None
    prediction: Column | None
    scores: ClassScores | Ranks | SingleScoreColumn | None


def infer_roles(given_roles: GivenRoles, mapping: ColumnMapping) -> Roles:
    """Infer which columns hold the true labels, the predicted labels and the scores.

    If there is no interpretation, or more than one, raise an ``InputError`` that names the
    option which would resolve it.
    """
    if not (given_roles.scores or given_roles.confidence) and (ranked := _with_ranks(given_roles)):
        return ranked
    if not given_roles.confidence and (score_sets := class_scores(given_roles)):
        return _with_class_scores(given_roles, score_sets)
    truths = (
        [given_roles.label]
        if given_roles.label
        else label_columns.named_true_labels(given_roles.free)
    )
    if prediction := given_roles.prediction or label_columns.named_prediction(
        given_roles.free, truths
    ):
        return _with_prediction(given_roles, prediction)
    return _without_named_prediction(given_roles, truths, mapping)


def _with_ranks(given_roles: GivenRoles) -> Roles | None:
    usual = (
        column
        for column in given_roles.free
        if column.key in roles.PREDICTED and column.could_label
    )
    columns = [*given_roles.free, *filter(None, [given_roles.prediction])]
    if not (ranks := find_ranks(columns, given_roles.prediction or next(usual, None))):
        return None
    if given_roles.prediction not in (None, ranks.labels[0]):
        return None
    free = without(given_roles.free, [*ranks.labels, *ranks.scores])
    return Roles(_truth(given_roles, free, [ranks.labels[0].categories]), ranks.labels[0], ranks)


def _with_class_scores(given_roles: GivenRoles, score_sets: list[ClassScores]) -> Roles:
    free = without(
        given_roles.free, (column for score_set in score_sets for column in score_set.classes)
    )
    predicted_labels = [
        Categories(tuple(score_set.names), score_set.top) for score_set in score_sets
    ]
    prediction = given_roles.prediction or label_columns.prediction_beside(free, score_sets[0])
    predicted_labels += [prediction.categories] if prediction else []
    truth = _truth(given_roles, without(free, [prediction]), predicted_labels, score_sets)
    scores = _choose_score_set(score_sets, truth, prediction)
    if not given_roles.prediction:
        label_named = [c for c in label_columns.named_true_labels(free) if c is not truth]
        copies = (c for c in label_named if evidence.renaming(scores.top, c.categories.codes))
        prediction = label_columns.prediction_beside(free, scores) or next(copies, None)
    return Roles(truth, prediction, scores)


def _choose_score_set(
    score_sets: list[ClassScores], truth: Column | None, prediction: Column | None
) -> ClassScores:
    if truth:
        score_sets = [
            score_set for score_set in score_sets if truth.shares_classes(score_set.names)
        ] or score_sets
        score_sets = [
            score_set for score_set in score_sets if score_set.is_named_after(truth)
        ] or score_sets
    if prediction:
        codes = prediction.categories.codes
        score_sets = [
            score_set for score_set in score_sets if evidence.renaming(score_set.top, codes)
        ] or score_sets
    # Prefer logits, which carry the same information as probabilities without rounding loss.
    first = min(score_sets, key=lambda score_set: roles.kind_named(score_set.title) != "logits")
    if any(_conflicts_with(first, other) for other in score_sets if other is not first):
        titles = listed(score_set.title for score_set in score_sets)
        raise ask(
            f"It is unclear which is the set of scores: {titles}",
            "Name it with --score-column, once for each class.",
            scores=(SEVERAL.join(names_of(each.classes)) for each in score_sets),
        )
    return first


def _conflicts_with(first: ClassScores, other: ClassScores) -> bool:
    if first.values.shape != other.values.shape:
        return True
    if roles.kind_named(first.title) == roles.kind_named(other.title):
        return not np.allclose(first.values, other.values, atol=0.006, equal_nan=True)
    return evidence.renaming(first.top, other.top) is None


def _with_prediction(given_roles: GivenRoles, prediction: Column) -> Roles:
    free = without(given_roles.free, [prediction])
    truth = _truth(given_roles, free, [prediction.categories])
    classes = _classes(truth, prediction)
    score = single_score.score_beside(given_roles, without(free, [truth]), prediction, classes)
    return Roles(truth, prediction, score)


def _without_named_prediction(
    given_roles: GivenRoles, truths: list[Column], mapping: ColumnMapping
) -> Roles:
    """Infer the roles when the prediction has another name, such as ``Label``, or is absent."""
    given = [*filter(None, (given_roles.confidence, *given_roles.scores))]
    classes = [label for column in truths for label in column.labels]
    named = given or single_score.named_scores(given_roles.free, classes)
    free = without(given_roles.free, named)
    unnamed = single_score.unnamed_scores(free)
    truth = given_roles.label or label_columns.strongest(truths)
    truth = truth or _truth_by_score(free, named or unnamed)
    if truth is None:
        if len(named) == 1 and not given_roles.confidence and not label_columns.any_pair(free):
            return Roles(None, None, SingleScoreColumn(named[0], is_confidence=False))
        raise _ambiguity_error(given_roles, None, named)
    free = without(free, [truth])
    possible = named or [column for column in unnamed if _separates(column, truth)]
    candidates = label_columns.prediction_candidates(free, truth)
    if not (possible or candidates) and len(unnamed) == 1 and unnamed[0].words & _OUTPUT_WORDS:
        possible = unnamed
    agreeing = [
        candidate for candidate in candidates if _agrees(candidate, truth, possible, given_roles)
    ]
    if not given_roles.label:
        _check_not_swapped(truth, candidates, agreeing, named)
    if len(agreeing) == 1 and (named or len(possible) < 2):
        return _with_prediction(replace(given_roles, label=truth), agreeing[0])
    if agreeing or len(possible) != 1 or (candidates and not named) or given_roles.confidence:
        raise _ambiguity_error(given_roles, truth, possible, agreeing or candidates)
    if given_roles.scores or mapping.positive_class:
        return Roles(truth, None, SingleScoreColumn(possible[0], is_confidence=False))
    return Roles(
        truth, None, replace(single_score.as_class_probability(possible[0]), guessed=not named)
    )


def _truth(
    given_roles: GivenRoles,
    free: Sequence[Column],
    predicted_labels: Sequence[Categories],
    score_sets: Sequence[ClassScores] = (),
) -> Column | None:
    def has_named_scores(column: Column) -> bool:
        has_classes = any(column.shares_classes(each.names) for each in predicted_labels)
        is_referred = has_classes and label_columns.has_named_outputs(column)
        return is_referred or any(score_set.is_named_after(column) for score_set in score_sets)

    if given_roles.label:
        return given_roles.label
    truth = label_columns.truth_beside(free, predicted_labels, has_named_scores)
    if truth is None and free and not free[0].table.has_header:
        labels = [column for column in free if column.could_label and column.repeats]
        return label_columns.one_of(labels, "the true label", "--label-column")
    return truth


def _truth_by_score(free: Sequence[Column], scores: Sequence[Column]) -> Column | None:
    """Find the true labels without a name: the binary column whose classes the score separates."""
    matches = [
        column
        for column in free
        if len(scores) == 1 and _is_binary(column)
        if _is_hinted(column) or _separates(scores[0], column)
    ]
    matches = [
        column for column in matches if not single_score.high_score_label(scores[0], column)
    ] or matches
    hinted = list(filter(_is_hinted, matches))
    return label_columns.one_of(hinted or matches, "the true label", "--label-column")


def _is_hinted(column: Column) -> bool:
    return column.truth_name == TruthName.HINT or label_columns.has_named_outputs(column)


def _agrees(
    candidate: Column, truth: Column, scores: Sequence[Column], given_roles: GivenRoles
) -> bool:
    """Return whether the scores, if any, are consistent with ``candidate`` being the prediction."""
    if not scores or given_roles.confidence or len(_classes(truth, candidate)) > 2:
        return True
    return any(
        evidence.could_be_confidence(score.numbers, 2)
        or single_score.high_score_label(score, candidate)
        for score in scores
    )


def _check_not_swapped(
    truth: Column,
    candidates: Sequence[Column],
    agreeing: Sequence[Column],
    scores: Sequence[Column],
) -> None:
    """Raise ``InputError`` if another column is equally likely to hold the true labels."""
    if truth.truth_name <= TruthName.STRONG:
        return
    alternatives = [c for c in without(candidates, agreeing) if c.truth_name <= TruthName.LABEL]
    if truth.truth_name >= TruthName.LABEL:
        # A tool that calls its prediction "label" writes it next to its score.
        for score in scores:
            if single_score.high_score_label(score, truth):
                alternatives += candidates
            elif truth.position == score.position - 1 and truth.truth_name == TruthName.LABEL:
                alternatives += [c for c in agreeing if not single_score.high_score_label(score, c)]
    if alternatives:
        raise ambiguous(
            "the true label", names_of(dict.fromkeys([truth, *alternatives])), "--label-column"
        )


def _classes(truth: Column | None, prediction: Column) -> list[str]:
    """Return the classes of both columns, without sentinels such as -1 that occur in only one."""
    known = truth.labels if truth else ()
    paired = Vocabulary(known).pair(prediction.labels)
    unpaired = [label for at, label in enumerate(prediction.labels) if at not in paired]
    shared = set(paired.values())
    classes = [name for name in known if name in shared or name not in NO_CLASS]
    classes += [name for name in unpaired if name.lower() not in NO_ANSWER]
    return classes if len(classes) > 1 else [*known, *unpaired]


def _is_binary(column: Column) -> bool:
    if not column.could_label or column.words & roles.DERIVED_WORDS - {"idx", "value"}:
        return False
    return 2 in (len(column.labels), len(set(column.labels) - NO_CLASS))


def _separates(score: Column, labels: Column) -> bool:
    return _is_binary(labels) and evidence.separates(score.numbers, labels.categories.codes)


def _ambiguity_error(
    given_roles: GivenRoles,
    truth: Column | None,
    scores: Sequence[Column],
    candidates: Sequence[Column] = (),
) -> InputError:
    """Return an error that asks for the missing roles and lists the candidate columns."""
    free = without(given_roles.free, [truth])
    labels = [c for c in free if c.could_label and c.repeats and len(c.labels) > 1]
    scores = scores or [c for c in free if c.has_fractions and c.key not in roles.DESCRIPTIVE]
    predictions = candidates or [c for c in labels if not truth or c.shares_classes(truth.labels)]
    questions = {} if truth else {"--label-column": f"the true label ({listed(names_of(labels))})"}
    if len(predictions) > (not truth) and (candidates or not scores or given_roles.confidence):
        questions["--prediction-column"] = f"the prediction ({listed(names_of(predictions))})"
    if len(scores) > 1 or (scores and truth and not questions and not given_roles.confidence):
        questions["--score-column"] = f"the score ({listed(names_of(scores))})"
    if not questions or not (scores or predictions):
        columns = listed(names_of(filter(None, (truth, *free))))
        return refuse(
            f"No column holds scores or predicted labels; there are {columns}",
            "Name each class's column with --score-column, or save the predictions here.",
        )
    conjunction = " or " if truth else " and "
    cause = f"It is unclear which column is {f'{conjunction}which is '.join(questions.values())}"
    choices = {"label": labels, "prediction": predictions, "scores": scores}
    asked = {key: names_of(choices[key]) for key in map(OPTION_KEYS.__getitem__, questions)}
    return ask(cause, f"Say so with {conjunction.join(questions)}.", **asked)
