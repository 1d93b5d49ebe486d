"""Finding the columns that score one class each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice

import numpy as np

from pathforge_core.formats.predictions import evidence
from pathforge_core.formats.predictions.spelling import Vocabulary
from pathforge_core.inference.column import (
    Column,
    Columns,
    names_of,
    preferring,
    sum_to_one,
    without,
)
from pathforge_core.model import vocabulary as v
from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.problem import ask, refuse
from pathforge_core.model.text import as_number, name_list, normalize_name

#: The prefix and the suffix around the class in a column's name, such as ``("prob_", "")``.
Affixes = tuple[str, str]

#: The number in a name such as ``prob_fold0`` is no class, unless the columns sum to 1.
_REPEAT = re.compile(r"^[^0-9]*(fold|seed|run)_?[0-9]+[^0-9]*$")
_NO_AFFIXES: Affixes = ("", "")
_NOT_CLASSES = v.DERIVED_WORDS | v.PREDICTION_WORDS | {"class", "label"}
_TOKEN = re.compile(r"[0-9]+|[A-Z][a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Z]+|.", re.DOTALL)
#: Limits on the tokens in a prefix or suffix, and on the other columns that are tried as labels.
_MAX_TOKENS, _MAX_LABEL_CANDIDATES = 12, 30


@dataclass(frozen=True, eq=False)
class ClassScores:
    """A set of score columns with common affixes, each mapped to the class in its name."""

    affixes: Affixes
    classes: dict[Column, str]

    @property
    def names(self) -> list[str]:
        return list(self.classes.values())

    @property
    def title(self) -> str:
        return "...".join(self.affixes) if any(self.affixes) else name_list(names_of(self.classes))

    @property
    def is_named(self) -> bool:
        return v.names_score(" ".join(self.affixes))

    @property
    def is_numbered(self) -> bool:
        return all(map(str.isdecimal, self.names))

    @property
    def has_fractions(self) -> bool:
        return any(column.has_fractions for column in self.classes)

    @cached_property
    def is_distribution(self) -> bool:
        return sum_to_one(self.classes)

    @cached_property
    def values(self) -> Floats:
        return np.column_stack([column.numbers for column in self.classes])

    @cached_property
    def top(self) -> Ints:
        return evidence.top_columns(self.values)

    def is_restated_by(self, column: Column) -> bool:
        """Return whether a column gives each row's top class, under any names for the classes."""
        return bool(evidence.renaming(self.top, column.categories.codes))

    def is_named_after(self, column: Column) -> bool:
        """Return whether the prefix starts with this column's name, as in STAMP and Slideflow."""
        stem = column.key.removesuffix("y_true").rstrip("_")
        return bool(stem) and normalize_name(self.affixes[0]).startswith(f"{stem}_")


def class_scores(given: Columns) -> list[ClassScores]:
    """Return every set of columns that could be the classes' scores."""
    labelled = [*filter(None, (given.label, given.prediction))]
    labelled += [column for column in given.free if column.could_label and _proposes_labels(column)]
    known = Vocabulary(label for column in labelled for label in column.labels)
    if given.scores:
        return [_as_given(given.scores, known)] if len(given.scores) > 1 else []
    numeric = [column for column in given.free if column.is_numeric]
    if not given.free or not given.free[0].table.has_header:
        return _by_position(numeric)
    score_sets = [
        each
        for each in _sets_by_affixes(numeric)
        if not all(_REPEAT.search(column.key) for column in each.classes) or each.is_distribution
    ]
    if matches := _by_labels(score_sets, known, labelled):
        return matches
    others = (c for c in without(given.free, labelled) if c.is_categorical and not c.has_fractions)
    for column in islice(others, _MAX_LABEL_CANDIDATES):
        # Numbers occur in any name, so they count only in names that begin with their column's.
        possible = [x for x in score_sets if column.has_text_labels or x.is_named_after(column)]
        if matches := _by_labels(possible, Vocabulary(column.labels), [column]):
            return matches
    return _by_names(score_sets) or _by_sum(score_sets, numeric)


def _proposes_labels(column: Column) -> bool:
    named = column.truth_name < v.TruthName.HINT or v.names_prediction(column.name)
    return named and not (column.has_fractions and v.names_score(column.name))


def _sets_by_affixes(columns: Sequence[Column]) -> list[ClassScores]:
    """Split each name into prefix, class and suffix in every way, and keep the shared affixes."""
    by_affixes: dict[Affixes, dict[Column, str]] = {_NO_AFFIXES: {}}
    for column in columns:
        cuts = [0, *accumulate(map(len, _TOKEN.findall(name := column.name)))]
        for start in cuts[: _MAX_TOKENS + 1]:
            for end in cuts[-_MAX_TOKENS - 1 :]:
                if start < end:
                    by_affixes.setdefault((name[:start], name[end:]), {})[column] = name[start:end]
    return [ClassScores(affixes, own) for affixes, own in by_affixes.items() if len(own) > 1]


def _matching_sets(
    score_sets: list[ClassScores], known: Vocabulary
) -> Iterator[tuple[ClassScores, list[Column]]]:
    """Yield the sets of columns whose affixes surround known labels, best match first.

    Each comes with the columns that name a label. No such column is yielded twice.
    """
    fits = []
    for score_set in score_sets:
        columns, names = list(score_set.classes), score_set.names
        if paired := known.pair(names):
            exact = sum(names[at] == label for at, label in paired.items())
            quality = len(paired), exact, len("".join(score_set.affixes))
            fits.append((quality, score_set, [columns[at] for at in sorted(paired)]))
    taken: set[Column] = set()
    for _, score_set, matched in sorted(fits, key=lambda fit: fit[0], reverse=True):
        if taken.isdisjoint(matched):
            taken.update(matched)
            yield score_set, matched


def _as_given(columns: Sequence[Column], known: Vocabulary) -> ClassScores:
    if not columns[0].table.has_header:
        return _numbered(columns)
    whole = [each for each in _sets_by_affixes(columns) if len(each.classes) == len(columns)]
    matching = [score_set for score_set, _ in _matching_sets(whole, known)]
    return next(iter(matching or _by_names(whole)), _as_named(columns))


def _by_labels(
    score_sets: list[ClassScores], known: Vocabulary, labelled: Sequence[Column]
) -> list[ClassScores]:
    certain, possible = [], []
    for score_set, matched in _matching_sets(score_sets, known):
        is_confirmed = score_set.is_named or any(map(score_set.is_named_after, labelled))
        is_one_hot = not any(column.has_fractions for column in matched)
        if len(matched) < 2 or (
            is_one_hot and not score_set.is_named and score_set.affixes != _NO_AFFIXES
        ):
            continue
        if v.words(" ".join(score_set.affixes)) & (v.METRIC_WORDS | v.DERIVED_WORDS):
            is_confirmed = any(
                normalize_name(score_set.affixes[0]) == f"{column.key}_" for column in labelled
            )
        score_set = _without_non_classes(score_set, matched, labelled)
        if is_confirmed or score_set.affixes == _NO_AFFIXES or score_set.is_distribution:
            certain.append(score_set)
        elif len(score_set.classes) == len(matched) and _predicts(score_set, labelled):
            possible.append(score_set)
    # Next to real-valued scores, columns of 0 and 1 are one-hot copies of the labels.
    certain = preferring(certain, lambda score_set: score_set.has_fractions)
    names = (name for each in score_sets if each.affixes == _NO_AFFIXES for name in each.names)
    return certain or ([] if any(map(v.names_only_score, names)) else possible)


def _predicts(score_set: ClassScores, labelled: Sequence[Column]) -> bool:
    codings = (column.coded(score_set.names) for column in labelled)
    return any(evidence.agree_beyond_chance(score_set.top, codes) for codes in codings)


def _by_names(score_sets: list[ClassScores]) -> list[ClassScores]:
    """Find score columns without labels, by names such as ``prob_...``."""
    found: list[ClassScores] = []
    taken: set[Column] = set()
    for whole in sorted(score_sets, key=_affix_order):
        members = {c: name for c, name in whole.classes.items() if not _is_derived(name)}
        score_set = ClassScores(whole.affixes, members)
        is_new = len(members) > 1 and taken.isdisjoint(members)
        is_named = is_new and _encloses_classes(score_set) and score_set.is_named
        if is_named and (score_set.has_fractions or score_set.is_distribution):
            found.append(score_set)
            taken.update(members)
    return found


def _by_sum(score_sets: list[ClassScores], numeric: list[Column]) -> list[ClassScores]:
    """Find score columns without labels or such names, by a sum of 1."""
    probabilities = [c for c in numeric if _could_score(c) and c.is_probability]
    for chosen in (probabilities, [c for c in probabilities if not _is_derived(c.name)]):
        if len(chosen) > 1 and sum_to_one(chosen):
            numbered = (x for x in score_sets if list(x.classes) == chosen and x.is_numbered)
            return [next(numbered, _as_named(chosen))]
    return []


def _affix_order(score_set: ClassScores) -> tuple[int, bool, int]:
    """Return a sort key that prefers the affixes with the most columns.

    Ties go to the longest affixes around numbers (``prob_class_``), or else the shortest
    (``prob_``).
    """
    numbered, length = score_set.is_numbered, len("".join(score_set.affixes))
    return -len(score_set.classes), not numbered, -length if numbered else length


def _encloses_classes(score_set: ClassScores) -> bool:
    """Return whether the text between the affixes is a class, not part of a score's name."""
    names, affixes = score_set.names, score_set.affixes
    edges = all(name[0].isalnum() or as_number(name) for name in names)
    closed = affixes[0].count("(") + affixes[0].count("[") == sum(map(affixes[1].count, ")]"))
    return edges and closed and not any(map(v.names_only_score, names))


def _by_position(numeric: Sequence[Column]) -> list[ClassScores]:
    measures = [column for column in numeric if column.has_fractions]
    if len(measures) < 2:
        return []
    # A class that never gets a score has a column of zeros.
    span = range(measures[0].position, measures[-1].position + 1)
    return [_numbered([c for c in numeric if c.position in span])]


def _as_named(columns: Sequence[Column]) -> ClassScores:
    return ClassScores(_NO_AFFIXES, {column: column.reference for column in columns})


def _numbered(columns: Sequence[Column]) -> ClassScores:
    return ClassScores(_NO_AFFIXES, {column: str(number) for number, column in enumerate(columns)})


def _without_non_classes(
    score_set: ClassScores, matched: list[Column], labelled: Sequence[Column]
) -> ClassScores:
    """Keep the columns of classes without samples, and drop columns that are not classes."""
    extras = without(score_set.classes, [*matched, *labelled])
    for column in extras:
        if column.name.endswith(".1") and column.name[:-2] in names_of(matched):
            raise refuse(
                "column-twice", f"The column {column.name[:-2]} is there twice", "Remove one."
            )
    if score_set.affixes == _NO_AFFIXES:
        extras = [column for column in extras if _could_score(column)]
    span = range(matched[0].position, matched[-1].position + 1)
    if (kept := _extras_summing_to_one(matched, extras, span)) is None:
        # Logits have no fixed sum to show what is a class. A name like logit_norm says what is not.
        outside = [column for column in extras if column.position not in span]
        derived = [column for column in outside if _is_derived(score_set.classes[column])]
        if score_set.affixes == _NO_AFFIXES and outside:
            raise ask(
                "unclear-classes",
                f"It is unclear whether these score classes too: {name_list(names_of(outside))}",
                "Name every class's column with `score_columns`.",
                scores=[names_of(each) for each in (matched, [*matched, *extras])],
            )
        kept = without(extras, derived)
    chosen = {*matched, *kept}
    classes = {column: name for column, name in score_set.classes.items() if column in chosen}
    return ClassScores(score_set.affixes, classes)


def _extras_summing_to_one(
    matched: list[Column], extras: list[Column], span: range
) -> list[Column] | None:
    """Return the ``extras`` that make the columns sum to 1, or None if none do."""
    probabilities = [column for column in extras if column.is_probability]
    if not all(column.is_probability for column in matched):
        return next((some for some in (extras, []) if sum_to_one(matched + some)), None)
    kept, missing = [], 1 - np.sum([column.sample for column in matched], axis=0)
    rows = np.isfinite(missing) & (missing < 1 + evidence.TOLERANCE)
    missing = missing[rows]
    for column in sorted(probabilities, key=lambda column: _is_derived(column.name)):
        values = np.nan_to_num(column.sample[rows])
        if abs(missing - values).sum() < abs(missing).sum() and (values < missing + 0.02).all():
            missing = missing - values
        elif values.any() and (column.position not in span or values.max() > 0.02):
            continue
        kept.append(column)
    return kept if sum_to_one(matched + kept) else None


def _could_score(column: Column) -> bool:
    if column.key in v.DESCRIPTIVE or v.names_only_score(column.name):
        return False
    return column.has_fractions or not np.nan_to_num(column.sample).any()


def _is_derived(name: str) -> bool:
    words = {word for word in v.words(name) if not word.isdecimal()}
    return bool(words) and words <= _NOT_CLASSES
