"""Splitting a table's columns into runs: one for each target, or one for each model."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pathforge_core.formats.predictions.binary import usual_positive
from pathforge_core.formats.predictions.spelling import Vocabulary
from pathforge_core.inference.class_scores import class_scores
from pathforge_core.inference.column import Column, Columns, names_of, sum_to_one, without
from pathforge_core.inference.roles import candidates
from pathforge_core.model import vocabulary as v
from pathforge_core.model.labels import NO_CLASS
from pathforge_core.model.rule import SURVIVAL_ROLES, Rule
from pathforge_core.model.scope import Pairs
from pathforge_core.model.settings import MODEL, TARGET

_TOKEN = re.compile(r"[^\W\d_]+|\d+")
#: PR is more often the progesterone receptor than a probability.
_OUTPUT_WORDS = v.OUTPUT_WORDS - {"pr"}
_ROLE_WORDS = _OUTPUT_WORDS | v.TRUTH_WORDS | {*v.TARGET, *v.LABEL} - {"category"}

#: The words of a column's name, without those that only state its role.
_Stem = tuple[str, ...]


def column_groups(columns: Columns, rule: Rule) -> list[Rule]:
    """Return what each of the runs that lie side by side adds to a rule. One run adds little."""
    if models := _models(columns, rule):
        return models
    if rule.named("prediction", "scores", "one_hot", *SURVIVAL_ROLES):
        return [Rule()]
    if not columns.label and (one_hot := _numbered_one_hot(columns)):
        return [one_hot]
    groups = _targets([*filter(None, [columns.label]), *columns.free], rule)
    if columns.label:
        groups = [group for group in groups if group.label == columns.label.name]
        groups = [replace(groups[0], settings=())] if len(groups) == 1 else groups
    return groups or [Rule()]


def _targets(columns: Sequence[Column], rule: Rule) -> list[Rule]:
    """Find two or more columns of true labels that each have outputs named after them."""
    truths: dict[_Stem, Column] = {}
    predicted = {_stem(c.name) for c in columns if c.names_prediction}
    for column in sorted(columns, key=lambda column: column.truth_name):
        could_be = _stem(column.name) in predicted if column.has_fractions else column.could_label
        if could_be and not _names_output(column):
            truths.setdefault(_stem(column.name), column)
    if () in truths and truths[()].truth_name <= v.TruthName.LABEL:
        return []
    owned: dict[Column, list[Column]] = {}
    for column in columns:
        stem = _stem(column.name)
        owners = (truths.get(stem[:length]) for length in range(len(stem), 0, -1))
        if owner := next((each for each in owners if each and each is not column), None):
            owned.setdefault(owner, []).append(column)
    outputs = {truth: [c for c in own if _is_output_for(truth, c)] for truth, own in owned.items()}
    targets = sorted(filter(outputs.get, outputs), key=lambda column: column.position)
    if len(targets) < 2:
        return []
    scores = [c for truth in targets for c in outputs[truth] if c.has_fractions]
    if _are_one_hot(targets) and len(scores) == len(targets) and sum_to_one(scores):
        classes = tuple(_title(truth.name) for truth in targets)
        return [Rule(one_hot=names_of(targets), scores=names_of(scores), classes=classes)]
    everything = [column for truth in targets for column in (truth, *owned[truth])]
    return [
        replace(
            _rule_for(truth, [column for column in own if column in outputs[truth]], rule),
            settings=((TARGET, _title(truth.name)), *settings),
            ignore=names_of(without(everything, [truth, *without(own, targets)])),
        )
        for truth in targets
        for settings, own in _by_model(truth, owned[truth])
    ]


def _numbered_one_hot(columns: Columns) -> Rule | None:
    """Recognise ``y_true0, y_true1`` beside scores that have other names, but the same numbers."""
    truths = [c for c in columns.free if c.words & v.TRUTH_WORDS and set(c.labels) <= {"0", "1"}]
    classes = tuple("".join(_stem(column.name)) for column in truths)
    if len(truths) < 2 or not _are_one_hot(truths):
        return None
    for scores in class_scores(replace(columns, free=tuple(without(columns.free, truths)))):
        if tuple(scores.names) == classes and scores.is_distribution:
            return Rule(one_hot=names_of(truths), scores=names_of(scores.classes), classes=classes)
    return None


def _by_model(truth: Column, own: list[Column]) -> list[tuple[Pairs, list[Column]]]:
    """Divide a target's columns among the models, if several have predicted labels for it."""
    predictions = [c for c in own if c.names_prediction and not c.has_fractions]
    by_stem = {_stem(column.name): column for column in predictions}
    if len(by_stem) < 2:
        return [((), own)]
    prefix = re.compile(rf".*?{re.escape(_title(truth.name))}[_. -]*")
    return [
        (
            ((MODEL, prefix.sub("", model.name, 1) or model.name),),
            [column for column in own if _stem(column.name) == stem],
        )
        for stem, model in by_stem.items()
    ]


def _rule_for(truth: Column, outputs: list[Column], given: Rule) -> Rule:
    """A target's only score is an independent sigmoid: the probability of its positive class."""
    rule = Rule(label=truth.name)
    scores = [column for column in outputs if column.has_fractions]
    has_labels = len(set(truth.labels) - NO_CLASS) > 2 and len(outputs) > len(scores)
    if len(scores) != 1 or truth.has_fractions or has_labels:
        return rule
    rest = _stem(scores[0].name)[len(_stem(truth.name)) :]
    named = next((label for label in truth.labels if rest and _stem(label) == rest), "")
    positive = named or usual_positive(set(truth.labels) - NO_CLASS)
    classes = (positive,) if positive and not given.positive_class else ()
    return replace(rule, scores=(scores[0].name,), classes=classes)


def _is_output_for(truth: Column, column: Column) -> bool:
    rest = _stem(column.name)[len(_stem(truth.name)) :]
    is_for_a_class = column.has_fractions and (not rest or rest in map(_stem, truth.labels))
    return is_for_a_class or _names_output(column)


def _are_one_hot(truths: list[Column]) -> bool:
    """Return whether the columns are the classes of one question."""
    return bool((np.sum([truth.sample for truth in truths], axis=0) == 1).all())


def _models(given: Columns, rule: Rule) -> list[Rule]:
    """Make a run of each column that the user named as one model's."""
    names = rule.named("models") or (rule.scores if _are_models(given, rule) else ())
    models = list(filter(None, map(given.named, names)))
    outputs = [column for column in given.free if _names_output(column) and _stem(column.name)]
    groups = []
    for model in sorted(models, key=lambda column: column.position):
        stem = _stem(model.name)
        others = [column for column in outputs if _stem(column.name)[: len(stem)] != stem]
        own = Rule(scores=(model.name,)) if model.has_fractions else Rule(prediction=model.name)
        ignored = names_of(without([*models, *others], [model]))
        groups.append(replace(own, settings=((MODEL, model.name),), ignore=ignored))
    return groups


def _are_models(given: Columns, rule: Rule) -> bool:
    """Return whether several columns of scores cannot be those of the classes."""
    has_classes = rule.class_names or rule.classes or rule.named("prediction", "ranks")
    if len(rule.scores) < 2 or has_classes:
        return False
    truth = given.label or next(iter(candidates("label", given.free)), None)
    scores = class_scores(given)[0]
    if truth is None or len(set(truth.labels) - NO_CLASS) > 2 or scores.is_distribution:
        return False
    return not Vocabulary(truth.labels).pair(scores.names)


def _names_output(column: Column) -> bool:
    has_score_name = column.has_fractions and bool(column.words & _OUTPUT_WORDS)
    return has_score_name or column.names_prediction


def _stem(name: str) -> _Stem:
    return tuple(word for word in _TOKEN.findall(name.casefold()) if word not in _ROLE_WORDS)


def _title(name: str) -> str:
    """Return a target's name without the words that mark its column as the true labels."""
    marks = rf"(?:(?:{'|'.join(sorted(v.TRUTH_WORDS))}|y|labels?|targets?)(?![a-z])[_. -]*)+"
    return re.sub(rf"^{marks}|[_. -]+{marks}$", "", name, flags=re.IGNORECASE) or name
