"""Splitting a table's columns into runs: one for each target, or one for each model."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pathforge_core.formats.predictions import evidence, roles
from pathforge_core.formats.predictions.binary import usual_positive
from pathforge_core.formats.predictions.class_scores import class_scores
from pathforge_core.formats.predictions.column import Column, GivenRoles, names_of, without
from pathforge_core.formats.predictions.label_columns import named_true_labels
from pathforge_core.formats.predictions.runs_in_table import RunSettings
from pathforge_core.formats.predictions.spelling import Vocabulary
from pathforge_core.formats.table import Table
from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.labels import NO_CLASS
from pathforge_core.model.text import folded

TARGET, MODEL = "target", "model"

_TOKEN = re.compile(r"[^\W\d_]+|\d+")
#: PR is more often the progesterone receptor than a probability.
_OUTPUT_WORDS = roles.PREDICTION_WORDS | roles.SCORE_WORDS - {"pr"}
_ROLE_WORDS = _OUTPUT_WORDS | roles.TRUTH_WORDS | {*roles.TARGET, *roles.LABEL} - {"category"}
#: Slideflow saves each member's columns beside those of the ensemble's mean.
_MEMBER = re.compile(r"_ens[0-9]+$")

#: The words of a column's name, without those that only state its role.
_Stem = tuple[str, ...]


class ColumnGroup(NamedTuple):
    """The columns of one run."""

    #: The setting that tells it from the table's other runs, if there are any.
    settings: RunSettings = ()
    mapping: ColumnMapping = ColumnMapping()
    #: The columns that belong to other runs.
    hidden: frozenset[str] = frozenset()
    #: Where the true labels are one-hot: each of those columns, with its class.
    one_hot: tuple[tuple[str, str], ...] = ()

    @property
    def cohort_settings(self) -> tuple[str, ...]:
        return (TARGET,) if TARGET in dict(self.settings) else ()


def column_groups(head: Table, mapping: ColumnMapping) -> list[ColumnGroup]:
    """Return the runs that lie side by side. A table of one run gives one group."""
    members = frozenset(
        name
        for name in head.header
        if _MEMBER.search(name) and _MEMBER.sub("", name) in head.header
        if name not in (mapping.label, mapping.prediction, *mapping.scores)
    )
    head = head.without(members)
    groups = _models(head, mapping)
    if not (groups or mapping.prediction or mapping.scores):
        groups = _targets(GivenRoles.of(head, ColumnMapping()).free, mapping)
        if mapping.label:
            groups = [
                each for each in groups if folded(each.mapping.label) == folded(mapping.label)
            ]
            groups = [groups[0]._replace(settings=())] if len(groups) == 1 else groups
    return [
        group._replace(hidden=group.hidden | members)
        for group in groups or [ColumnGroup(mapping=mapping)]
    ]


def with_one_hot_labels(table: Table, one_hot: Sequence[tuple[str, str]]) -> Table:
    """Add a column of true labels. It is blank where a row does not have exactly one class."""
    marks = np.array([table.numbers(table.header.index(name)) == 1 for name, _ in one_hot])
    classes = np.array([*(label for _, label in one_hot), ""])
    truth = classes[np.where(marks.sum(axis=0) == 1, marks.argmax(axis=0), -1)].tolist()
    return replace(table, header=[*table.header, "true_label"], columns=[*table.columns, truth])


def _targets(columns: Sequence[Column], mapping: ColumnMapping) -> list[ColumnGroup]:
    """Find two or more columns of true labels that each have outputs named after them."""
    truths: dict[_Stem, Column] = {}
    predicted = {_stem(c.name) for c in columns if roles.names_prediction(c.name)}
    for column in sorted(columns, key=lambda column: column.truth_name):
        is_predicted = _stem(column.name) in predicted
        if (is_predicted if column.has_fractions else column.could_label) and not _names_output(
            column
        ):
            truths.setdefault(_stem(column.name), column)
    if () in truths and truths[()].truth_name <= roles.TruthName.LABEL:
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
    if _are_one_hot(targets, outputs):
        classes = tuple((truth.name, _title(truth.name)) for truth in targets)
        return [ColumnGroup((), mapping, frozenset(names_of(targets)), classes)]
    everything = {column.name for truth in targets for column in (truth, *owned[truth])}
    return [
        ColumnGroup(
            ((TARGET, _title(truth.name)), *settings),
            _mapping_for(truth, [column for column in own if column in outputs[truth]], mapping),
            frozenset(everything.difference(names_of([truth, *own]))),
        )
        for truth in targets
        for settings, own in _by_model(truth, owned[truth])
    ]


def _by_model(truth: Column, own: list[Column]) -> list[tuple[RunSettings, list[Column]]]:
    """Divide a target's columns among the models, if several have predicted labels for it."""
    predictions = [c for c in own if roles.names_prediction(c.name) and not c.has_fractions]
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


def _mapping_for(truth: Column, outputs: list[Column], given: ColumnMapping) -> ColumnMapping:
    """A target's only score is an independent sigmoid: the probability of its positive class."""
    mapping = replace(given, label=truth.name)
    scores = [column for column in outputs if column.has_fractions]
    if len(scores) != 1 or truth.has_fractions:
        return mapping
    rest = _stem(scores[0].name)[len(_stem(truth.name)) :]
    named = next((label for label in truth.labels if rest and _stem(label) == rest), "")
    positive = named or usual_positive(set(truth.labels) - NO_CLASS)
    return replace(
        mapping, scores=(scores[0].name,), positive_class=given.positive_class or positive
    )


def _is_output_for(truth: Column, column: Column) -> bool:
    rest = _stem(column.name)[len(_stem(truth.name)) :]
    is_for_a_class = column.has_fractions and (not rest or rest in map(_stem, truth.labels))
    return is_for_a_class or _names_output(column)


def _are_one_hot(targets: list[Column], outputs: dict[Column, list[Column]]) -> bool:
    """Return whether the targets are the classes of one question."""
    scores = [c.sample for truth in targets for c in outputs[truth] if c.has_fractions]
    is_exclusive = (np.sum([truth.sample for truth in targets], axis=0) == 1).all()
    return bool(is_exclusive) and len(scores) == len(targets) and evidence.sums_to_one(scores)


def _models(head: Table, mapping: ColumnMapping) -> list[ColumnGroup]:
    """Make a run of each column that the user named as one model's."""
    names = mapping.models or (mapping.scores if _are_models(head, mapping) else ())
    if not names or None in (positions := [head.find(name) for name in names]):
        return []
    given = GivenRoles.of(head, ColumnMapping(label=mapping.label))
    models = [column for column in given.free if column.position in positions]
    outputs = [column for column in given.free if _names_output(column) and _stem(column.name)]
    groups = []
    for model in models:
        stem = _stem(model.name)
        others = [column for column in outputs if _stem(column.name)[: len(stem)] != stem]
        chosen = (
            replace(mapping, models=(), scores=(model.name,))
            if model.has_fractions
            else replace(mapping, models=(), scores=(), prediction=model.name)
        )
        hidden = frozenset(names_of(without([*models, *others], [model])))
        groups.append(ColumnGroup(((MODEL, model.name),), chosen, hidden))
    return groups


def _are_models(head: Table, mapping: ColumnMapping) -> bool:
    """Return whether several columns of scores cannot be those of the classes."""
    if len(mapping.scores) < 2 or mapping.class_names or mapping.prediction:
        return False
    given = GivenRoles.of(head, ColumnMapping(label=mapping.label, scores=mapping.scores))
    truth = given.label or next(iter(named_true_labels(given.free)), None)
    scores = class_scores(given)[0]
    if truth is None or len(set(truth.labels) - NO_CLASS) > 2 or scores.is_distribution:
        return False
    return not Vocabulary(truth.labels).pair(scores.names)


def _names_output(column: Column) -> bool:
    has_score_name = column.has_fractions and bool(column.words & _OUTPUT_WORDS)
    return has_score_name or roles.names_prediction(column.name)


def _stem(name: str) -> _Stem:
    return tuple(word for word in _TOKEN.findall(name.casefold()) if word not in _ROLE_WORDS)


def _title(name: str) -> str:
    """Return a target's name without the words that mark its column as the true labels."""
    marks = rf"(?:(?:{'|'.join(sorted(roles.TRUTH_WORDS))}|y|labels?|targets?)(?![a-z])[_. -]*)+"
    return re.sub(rf"^{marks}|[_. -]+{marks}$", "", name, flags=re.IGNORECASE) or name
