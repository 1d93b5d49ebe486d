"""Finding a classifier's true labels, predicted labels and scores among a table's columns."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pathforge_core.formats.predictions import evidence
from pathforge_core.formats.predictions.binary import with_score_name
from pathforge_core.formats.predictions.kinds import score_kind
from pathforge_core.formats.predictions.model import ambiguous
from pathforge_core.formats.predictions.spelling import Vocabulary
from pathforge_core.inference import label_columns, single_score
from pathforge_core.inference.class_scores import ClassScores, class_scores
from pathforge_core.inference.column import Column, Columns, names_of, preferring, without
from pathforge_core.inference.ranks import Ranks, find_ranks
from pathforge_core.inference.roles import candidates
from pathforge_core.inference.single_score import SingleScoreColumn
from pathforge_core.model import vocabulary as v
from pathforge_core.model.labels import NO_ANSWER, NO_CLASS
from pathforge_core.model.options import option_for
from pathforge_core.model.problem import InputError, ask, refuse
from pathforge_core.model.rule import CLASS_ROLES, NONE, Rule
from pathforge_core.model.samples import Categories
from pathforge_core.model.text import name_list
from pathforge_core.model.vocabulary import TruthName

#: If the top score contradicts the predicted label in a larger share of rows, the user is asked.
_MAX_DISAGREEMENT = 0.1


class Roles(NamedTuple):
    """The inferred columns. At least one of ``prediction`` and ``scores`` is present."""

    truth: Column | None
    prediction: Column | None
    scores: ClassScores | Ranks | SingleScoreColumn | None


def infer(columns: Columns, rule: Rule) -> Rule:
    """Add a classifier's roles to a rule.

    If there is no reading, or more than one, raise an ``InputError`` that asks for what is open.
    """
    if rule.named("ranks") or (rule.one_hot and rule.classes):
        return rule
    for column in filter(None, (columns.confidence, *columns.scores)):
        if not column.is_numeric:
            remedy = "If it holds predicted labels, name it with `prediction_column`."
            raise refuse("not-numeric", f"The column {column.name} does not hold numbers", remedy)
    denied = candidates("prediction", columns.free) if rule.lacks("prediction") else []
    denied += candidates("label", columns.free) if rule.lacks("label") else []
    denied = [column for column in denied if not column.has_fractions]
    given = replace(columns, free=tuple(without(columns.free, denied)))
    try:
        found = _with_roles(rule, given, _roles(given, rule))
    except InputError:
        # What the user has named is final, and needs no scores.
        if not given.prediction or given.scores or not (given.label or rule.lacks("scores")):
            raise
        free = tuple(column for column in given.free if not column.has_fractions)
        found = _with_roles(
            rule, given, _with_prediction(replace(given, free=free), given.prediction)
        )
    denials = {role: getattr(rule, role) for role in CLASS_ROLES if rule.lacks(role)}
    return replace(found, **denials)


def _with_roles(rule: Rule, given: Columns, roles: Roles) -> Rule:
    truth, prediction, scores = roles
    if isinstance(scores, ClassScores):
        _check_not_models(scores, roles, given, rule)
        prediction = given.prediction or _agreeing(prediction, scores, given)
    elif isinstance(scores, SingleScoreColumn) and given.scores and not scores.is_confidence:
        # A named score is final, so a prediction that does not follow it is some other model's.
        is_unrelated = prediction and len(prediction.labels) > 1 and not scores.positive
        prediction = given.prediction if is_unrelated else prediction
    found = replace(
        rule,
        label=truth.reference if truth else "",
        prediction=prediction.reference if prediction else "",
        confidence="",
        scores=(),
    )
    match scores:
        case ClassScores():
            found = replace(found, classes=rule.classes or tuple(scores.names))
            return _with_scores(found, list(scores.classes), " ".join(scores.affixes))
        case Ranks() if scores.are_complete():
            found = replace(found, prediction="", ranks=names_of(scores.labels))
            found = replace(found, status=rule.status or found.ranks[0])
            return _with_scores(found, scores.scores, scores.scores[0].name)
        case Ranks():
            # A ranking always has a top class, so a blank one means that the row was not processed.
            confidence = "".join(names_of(scores.scores[:1]))
            return replace(found, confidence=confidence, status=rule.status or found.prediction)
        case SingleScoreColumn(column=column, is_confidence=True):
            return replace(found, confidence=column.reference)
        case SingleScoreColumn(column=column, positive=positive):
            classes = rule.classes or (positive,) * bool(positive)
            found = replace(found, scores=(column.reference,), classes=classes)
            labels = rule.class_names or _classes(truth, prediction)
            labels = ["0", "1"] if set(labels) <= {"0", "1"} else labels
            return with_score_name(found, column.name, column.sample, labels)
    return found


def _with_scores(rule: Rule, columns: Sequence[Column], name: str) -> Rule:
    """State the kind of scores only where it takes their name, as their values leave it open."""
    values, named = np.column_stack([column.sample for column in columns]), v.kind_named(name)
    is_needed = named is not None
    with suppress(InputError):
        is_needed = score_kind(values, None) != score_kind(values, named)
    kind = rule.score_kind or (named if is_needed else None)
    return replace(rule, scores=names_of(columns), score_kind=kind)


def _agreeing(prediction: Column | None, scores: ClassScores, given: Columns) -> Column | None:
    """Return the prediction if the scores bear it out. If they do not, ask which of them counts."""
    if prediction is None or scores.is_restated_by(prediction):
        return prediction
    stated, values = prediction.coded(scores.names), scores.values
    if len(scores.names) == 2 and not evidence.threshold_errors(
        values[:, 1] - values[:, 0], stated == 1, stated == 0
    ):
        return prediction  # The same scores, at another threshold than 0.5.
    differing = int(((stated >= 0) & (scores.top >= 0) & (stated != scores.top)).sum())
    if differing <= max(1, _MAX_DISAGREEMENT * len(stated)):
        return prediction
    if given.scores:
        return None
    raise ask(
        "not-top-score",
        f"In {differing:,} of {len(stated):,} rows {prediction.name} is not the class with the "
        f"highest of {scores.title}",
        f"Give `prediction_column` {prediction.name} to score that column, or name each "
        "class's column with `score_columns` to score the highest.",
        prediction=[prediction.name, NONE],
    )


def _check_not_models(scores: ClassScores, roles: Roles, given: Columns, rule: Rule) -> None:
    """Scores that name no class and do not sum to 1 are more likely those of several models."""
    labels = _classes(roles.truth, roles.prediction)
    if given.scores or rule.class_names or rule.classes or scores.is_distribution or not labels:
        return
    is_renamed = roles.prediction and scores.is_restated_by(roles.prediction)
    names_classes = Vocabulary(labels).pair(scores.names) or is_renamed
    if not names_classes and (len(labels) == 2 or given.prediction):
        raise ask(
            "classes-or-models",
            f"No true label is the name of a column of {scores.title}, so each may be a model's",
            "Name each model's column with `score_columns`. If they are the classes', list those "
            "in a file with `class_names`.",
            models=[names_of(scores.classes)],
        )


def _roles(given: Columns, rule: Rule) -> Roles:
    if not (given.scores or given.confidence) and (ranked := _with_ranks(given)):
        return ranked
    if not given.confidence and (score_sets := class_scores(given)):
        return _with_class_scores(given, score_sets)
    truths = [given.label] if given.label else candidates("label", given.free)
    if prediction := given.prediction or label_columns.named_prediction(given.free, truths):
        return _with_prediction(given, prediction)
    return _without_named_prediction(given, truths, rule)


def _with_ranks(given: Columns) -> Roles | None:
    usual = (column for column in given.free if column.key in v.PREDICTED and column.could_label)
    columns = [*given.free, *filter(None, [given.prediction])]
    if not (ranks := find_ranks(columns, given.prediction or next(usual, None))):
        return None
    if given.prediction not in (None, ranks.labels[0]):
        return None
    free = without(given.free, [*ranks.labels, *ranks.scores])
    return Roles(_truth(given, free, [ranks.labels[0].categories]), ranks.labels[0], ranks)


def _with_class_scores(given: Columns, score_sets: list[ClassScores]) -> Roles:
    free = without(given.free, (column for score_set in score_sets for column in score_set.classes))
    predicted_labels = [
        Categories(tuple(score_set.names), score_set.top) for score_set in score_sets
    ]
    prediction = given.prediction or label_columns.prediction_beside(free, score_sets[0])
    predicted_labels += [prediction.categories] if prediction else []
    truth = _truth(given, without(free, [prediction]), predicted_labels, score_sets)
    scores = _choose_score_set(score_sets, truth, prediction)
    if not given.prediction:
        copies = filter(scores.is_restated_by, without(candidates("label", free), [truth]))
        prediction = label_columns.prediction_beside(free, scores) or next(copies, None)
    return Roles(truth, prediction, scores)


def _choose_score_set(
    score_sets: list[ClassScores], truth: Column | None, prediction: Column | None
) -> ClassScores:
    if truth:
        score_sets = preferring(score_sets, lambda each: truth.shares_classes(each.names))
        score_sets = preferring(score_sets, lambda each: each.is_named_after(truth))
    if prediction:
        score_sets = preferring(score_sets, lambda each: each.is_restated_by(prediction))
    if any(score_set.is_distribution for score_set in score_sets):
        score_sets = [x for x in score_sets if x.is_distribution or not _lies_within_0_and_1(x)]
    # Prefer logits, which carry the same information as probabilities without rounding loss.
    first = min(score_sets, key=lambda score_set: v.kind_named(score_set.title) != "logits")
    if any(_conflicts_with(first, other) for other in score_sets if other is not first):
        titles = name_list(score_set.title for score_set in score_sets)
        raise ask(
            "unclear-score-set",
            f"It is unclear which is the set of scores: {titles}",
            "Name it with `score_columns`, once for each class.",
            scores=(names_of(each.classes) for each in score_sets),
        )
    return first


def _lies_within_0_and_1(scores: ClassScores) -> bool:
    return all(column.is_probability for column in scores.classes)


def _conflicts_with(first: ClassScores, other: ClassScores) -> bool:
    if first.values.shape != other.values.shape:
        return True
    if v.kind_named(first.title) == v.kind_named(other.title):
        return not np.allclose(first.values, other.values, atol=0.006, equal_nan=True)
    return evidence.renaming(first.top, other.top) is None


def _with_prediction(given: Columns, prediction: Column) -> Roles:
    free = without(given.free, [prediction])
    truth = _truth(given, free, [prediction.categories])
    classes = _classes(truth, prediction)
    score = single_score.score_beside(given, without(free, [truth]), prediction, classes)
    return Roles(truth, prediction, score)


def _without_named_prediction(given: Columns, truths: list[Column], rule: Rule) -> Roles:
    """Infer the roles when the prediction has another name, such as ``Label``, or is absent."""
    stated = [*filter(None, (given.confidence, *given.scores))]
    classes = [label for column in truths for label in column.labels]
    named = stated or single_score.named_scores(given.free, classes)
    free = without(given.free, named)
    unnamed = single_score.unnamed_scores(free)
    truth = given.label or label_columns.strongest(truths)
    truth = truth or _truth_by_score(free, named or unnamed)
    if truth is None:
        if len(named) == 1 and not given.confidence and not label_columns.any_pair(free):
            return Roles(None, None, SingleScoreColumn(named[0]))
        raise _ambiguity_error(given, None, named)
    free = without(free, [truth])
    possible = named or [column for column in unnamed if _separates(column, truth)]
    rivals = label_columns.prediction_candidates(free, truth)
    if not (possible or rivals) and len(unnamed) == 1 and unnamed[0].words & v.OUTPUT_WORDS:
        possible = unnamed
    agreeing = [candidate for candidate in rivals if _agrees(candidate, truth, possible, given)]
    if not given.label:
        _check_not_swapped(truth, rivals, agreeing, named)
    if len(agreeing) == 1 and (named or len(possible) < 2):
        return _with_prediction(replace(given, label=truth), agreeing[0])
    if agreeing or len(possible) != 1 or (rivals and not named) or given.confidence:
        raise _ambiguity_error(given, truth, possible, agreeing or rivals)
    if not (given.scores or rule.positive_class):
        single_score.check_not_confidence(possible[0])
    return Roles(truth, None, SingleScoreColumn(possible[0]))


def _truth(
    given: Columns,
    free: Sequence[Column],
    predicted_labels: Sequence[Categories],
    score_sets: Sequence[ClassScores] = (),
) -> Column | None:
    def has_named_scores(column: Column) -> bool:
        has_classes = any(column.shares_classes(each.names) for each in predicted_labels)
        is_referred = has_classes and label_columns.has_named_outputs(column)
        return is_referred or any(score_set.is_named_after(column) for score_set in score_sets)

    if given.label:
        return given.label
    truth = label_columns.truth_beside(free, predicted_labels, has_named_scores)
    if truth is None and free and not free[0].table.has_header:
        labels = [column for column in free if column.is_categorical]
        return label_columns.one_of(labels, "the true label", "label")
    return truth


def _truth_by_score(free: Sequence[Column], scores: Sequence[Column]) -> Column | None:
    """Find the true labels without a name: the binary column whose classes the score separates."""
    if len(scores) != 1:
        return None
    matches = [c for c in filter(_is_binary, free) if _is_hinted(c) or _separates(scores[0], c)]
    matches = preferring(matches, lambda c: not single_score.high_score_label(scores[0], c))
    return label_columns.one_of(preferring(matches, _is_hinted), "the true label", "label")


def _is_hinted(column: Column) -> bool:
    return column.truth_name == TruthName.HINT or label_columns.has_named_outputs(column)


def _agrees(candidate: Column, truth: Column, scores: Sequence[Column], given: Columns) -> bool:
    """Return whether the scores, if any, are consistent with ``candidate`` being the prediction."""
    if not scores or given.confidence or len(_classes(truth, candidate)) > 2:
        return True
    return any(
        evidence.could_be_confidence(score.numbers, 2)
        or single_score.high_score_label(score, candidate)
        for score in scores
    )


def _check_not_swapped(
    truth: Column,
    rivals: Sequence[Column],
    agreeing: Sequence[Column],
    scores: Sequence[Column],
) -> None:
    """Raise ``InputError`` if another column is equally likely to hold the true labels."""
    if truth.truth_name <= TruthName.STRONG:
        return
    alternatives = [c for c in without(rivals, agreeing) if c.truth_name <= TruthName.LABEL]
    if truth.truth_name >= TruthName.LABEL:
        # A tool that calls its prediction "label" writes it next to its score.
        for score in scores:
            if single_score.high_score_label(score, truth):
                alternatives += rivals
            elif truth.position == score.position - 1 and truth.truth_name == TruthName.LABEL:
                alternatives += [c for c in agreeing if not single_score.high_score_label(score, c)]
    if alternatives:
        names = names_of(dict.fromkeys([truth, *alternatives]))
        raise ambiguous("the true label", names, "label")


def _classes(truth: Column | None, prediction: Column | None) -> list[str]:
    """Return the classes of both columns, without sentinels such as -1 that occur in only one."""
    predicted = prediction.labels if prediction else ()
    known = truth.labels if truth else ()
    paired = Vocabulary(known).pair(predicted)
    unpaired = [label for at, label in enumerate(predicted) if at not in paired]
    shared = set(paired.values())
    classes = [name for name in known if name in shared or name not in NO_CLASS]
    classes += [name for name in unpaired if name.lower() not in NO_ANSWER]
    return classes if len(classes) > 1 else [*known, *unpaired]


def _is_binary(column: Column) -> bool:
    if not column.could_label or column.words & v.DERIVED_WORDS - {"idx", "value"}:
        return False
    return 2 in (len(column.labels), len(set(column.labels) - NO_CLASS))


def _separates(score: Column, labels: Column) -> bool:
    return _is_binary(labels) and evidence.separates(score.numbers, labels.categories.codes)


def _ambiguity_error(
    given: Columns,
    truth: Column | None,
    scores: Sequence[Column],
    rivals: Sequence[Column] = (),
) -> InputError:
    """Return an error that asks for the missing roles and lists the candidate columns."""
    free = without(given.free, [truth])
    labels = [c for c in free if c.is_categorical and len(c.labels) > 1]
    scores = scores or [c for c in free if c.has_fractions and c.key not in v.DESCRIPTIVE]
    predictions = rivals or [c for c in labels if not truth or c.shares_classes(truth.labels)]
    questions = {} if truth else {"label": ("the true label", labels)}
    if len(predictions) > (not truth) and (rivals or not scores or given.confidence):
        questions["prediction"] = "the prediction", list(predictions)
    if len(scores) > 1 or (scores and truth and not questions and not given.confidence):
        questions["scores"] = "the score", list(scores)
    if not questions or not (scores or predictions):
        columns = name_list(names_of(filter(None, (truth, *free))))
        return refuse(
            "no-outputs",
            f"No column holds scores or predicted labels; there are {columns}",
            "Name each class's column with `score_columns`, or save the predictions here.",
        )
    outputs = next((questions[key][1] for key in ("scores", "prediction") if key in questions), [])
    conjunction = "` or `" if truth else "` and `"
    clauses = (f"{what} ({name_list(names_of(options))})" for what, options in questions.values())
    return ask(
        "unclear-columns",
        f"It is unclear which column is {f'{conjunction}which is '.join(clauses)}",
        f"Say so with `{conjunction.join(map(option_for, questions))}`.",
        **{key: names_of(options) for key, (_, options) in questions.items()},
        **({"models": [names_of(outputs)]} if truth and len(outputs) > 1 else {}),
    )
