"""Finding the columns that score one class each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, islice

import numpy as np

from pathforge_core.formats.predictions import evidence, roles
from pathforge_core.formats.predictions.column import Cast, Column, names_of, without
from pathforge_core.formats.predictions.model import listed
from pathforge_core.formats.predictions.spelling import Vocabulary
from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.problem import refuse
from pathforge_core.model.text import as_number, folded

#: What stands before and after the class in a column's name.
Frame = tuple[str, str]

_BARE: Frame = ("", "")
_PIECE = re.compile(r"[0-9]+|[A-Z][a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Z]+|.", re.DOTALL)
#: A frame has at most this many pieces on each side, and so many other columns are tried as labels.
_MOST_PIECES, _MOST_TRIED = 12, 30


@dataclass(frozen=True, eq=False)
class ClassScores:
    """Each column with the class that its name speaks of."""

    frame: Frame
    classes: dict[Column, str]
    guessed: bool = False
    #: Columns that look like more classes, and were not taken for any.
    doubtful: tuple[Column, ...] = ()

    @property
    def names(self) -> list[str]:
        return list(self.classes.values())

    @property
    def title(self) -> str:
        return "...".join(self.frame) if any(self.frame) else listed(names_of(self.classes))

    @property
    def is_named(self) -> bool:
        return roles.names_score(" ".join(self.frame))

    @cached_property
    def is_distribution(self) -> bool:
        return _sum_to_one(list(self.classes))

    @cached_property
    def values(self) -> Floats:
        return np.column_stack([column.numbers for column in self.classes])

    @cached_property
    def top(self) -> Ints:
        """Each row's highest class; -1 where it is tied or a score is missing."""
        highest = self.values == self.values.max(axis=1, keepdims=True)
        return np.where(highest.sum(axis=1) == 1, highest.argmax(axis=1), -1)

    def is_named_after(self, column: Column) -> bool:
        """Say whether the frame starts with the truth's name, as in STAMP and Slideflow."""
        stem = column.key.removesuffix("y_true").rstrip("_")
        return bool(stem) and folded(self.frame[0]).startswith(f"{stem}_")


def class_scores(cast: Cast) -> list[ClassScores]:
    """Return every set of columns that could be the classes' scores."""
    labelled = [*filter(None, (cast.label, cast.prediction))]
    labelled += [column for column in cast.free if column.could_label and _proposes_labels(column)]
    known = Vocabulary(label for column in labelled for label in column.labels)
    if cast.scores:
        return [_as_given(cast.scores, known)] if len(cast.scores) > 1 else []
    numeric = [column for column in cast.free if column.is_numeric]
    if not cast.free or not cast.free[0].table.has_header:
        return _by_position(numeric)
    frames = _frames(numeric)
    if found := _by_labels(frames, known, labelled):
        return found
    others = (c for c in without(cast.free, labelled) if c.could_label and c.repeats)
    for column in islice(others, _MOST_TRIED):
        found = _by_labels(frames, Vocabulary(column.labels), [column])
        if found := [each for each in found if each.is_named_after(column) or column.is_worded]:
            return found
    return _by_names(frames, numeric)


def _proposes_labels(column: Column) -> bool:
    named = column.truth_name < roles.TruthName.HINT or roles.names_prediction(column.name)
    return named and not (column.has_fractions and roles.names_score(column.name))


def _frames(columns: Sequence[Column]) -> dict[Frame, dict[Column, str]]:
    """Cut each name in every way, and keep the cuts that several names have in common."""
    frames: dict[Frame, dict[Column, str]] = {_BARE: {}}
    for column in columns:
        cuts = [0, *accumulate(map(len, _PIECE.findall(name := column.name)))]
        for start in cuts[: _MOST_PIECES + 1]:
            for end in cuts[-_MOST_PIECES - 1 :]:
                if start < end:
                    frames.setdefault((name[:start], name[end:]), {})[column] = name[start:end]
    return {frame: members for frame, members in frames.items() if len(members) > 1}


def _fitting(
    frames: dict[Frame, dict[Column, str]], known: Vocabulary
) -> Iterator[tuple[ClassScores, list[Column]]]:
    """Yield the frames around labels, with their columns that name one. No column is in two."""
    fits = []
    for frame, members in frames.items():
        columns, names = list(members), list(members.values())
        if paired := known.pair(names):
            exact = sum(names[at] == label for at, label in paired.items())
            merit = len(paired), exact, len("".join(frame))
            fits.append((merit, frame, [columns[at] for at in sorted(paired)]))
    taken: set[Column] = set()
    for _, frame, matched in sorted(fits, key=lambda fit: fit[0], reverse=True):
        if taken.isdisjoint(matched):
            taken.update(matched)
            yield ClassScores(frame, frames[frame]), matched


def _as_given(columns: Sequence[Column], known: Vocabulary) -> ClassScores:
    if not columns[0].table.has_header:
        return _numbered(columns)
    whole = {frame: of for frame, of in _frames(columns).items() if len(of) == len(columns)}
    best = next(_fitting(whole, known), None)
    named = _by_names(whole, [])
    return best[0] if best else named[0] if named else ClassScores(_BARE, whole[_BARE])


def _by_labels(
    frames: dict[Frame, dict[Column, str]], known: Vocabulary, labelled: Sequence[Column]
) -> list[ClassScores]:
    sure, possible = [], []
    for group, matched in _fitting(frames, known):
        vouched = group.is_named or any(map(group.is_named_after, labelled))
        is_one_hot = not any(column.has_fractions for column in matched)
        if len(matched) < 2 or (is_one_hot and not group.is_named and group.frame != _BARE):
            continue
        if roles.words(" ".join(group.frame)) & (roles.METRIC_WORDS | roles.DERIVED_WORDS):
            vouched = any(folded(group.frame[0]) == f"{column.key}_" for column in labelled)
        group = _trimmed(group, matched, labelled)
        if vouched or group.frame == _BARE or group.is_distribution:
            sure.append(group)
        elif len(group.classes) == len(matched) and _predicts(group, labelled):
            possible.append(replace(group, guessed=True))
    # Beside real scores, columns of 0 and 1 are the labels once more.
    sure = [group for group in sure if any(c.has_fractions for c in group.classes)] or sure
    lone = (column for column in frames.get(_BARE, ()) if roles.names_only_score(column.name))
    return sure or ([] if any(lone) else possible)


def _predicts(group: ClassScores, labelled: Sequence[Column]) -> bool:
    codings = (column.coded(group.names) for column in labelled)
    return any(evidence.agree_beyond_chance(group.top, codes) for codes in codings)


def _by_names(frames: dict[Frame, dict[Column, str]], numeric: list[Column]) -> list[ClassScores]:
    """Without labels to go by, take ``prob_...`` and the like, else what sums to 1."""
    groups: list[ClassScores] = []
    taken: set[Column] = set()
    for frame in sorted(frames, key=lambda frame: _plainness(frame, frames[frame])):
        members = {c: name for c, name in frames[frame].items() if not _is_derived(name)}
        group = ClassScores(frame, members)
        if len(members) > 1 and taken.isdisjoint(members) and _is_set_off(frame, members):
            is_measured = any(column.has_fractions for column in members)
            if group.is_named and (is_measured or group.is_distribution):
                groups.append(group)
                taken.update(members)
    shares = [c for c in numeric if _could_score(c) and evidence.is_share(c.sample)]
    for chosen in (shares, [column for column in shares if not _is_derived(column.name)]):
        if not groups and len(chosen) > 1 and _sum_to_one(chosen):
            groups.append(ClassScores(_BARE, {column: column.name for column in chosen}))
    return groups


def _plainness(frame: Frame, members: dict[Column, str]) -> tuple[int, bool, int]:
    """Order frames: most columns first; then ``prob_class_`` before numbers, else ``prob_``."""
    numbered, length = all(map(str.isdecimal, members.values())), len("".join(frame))
    return -len(members), not numbered, -length if numbered else length


def _is_set_off(frame: Frame, members: dict[Column, str]) -> bool:
    """Say whether each name in the frame is a class, rather than a word of a score's name."""
    names = members.values()
    edges = all(name[0].isalnum() or as_number(name) for name in names)
    closed = frame[0].count("(") + frame[0].count("[") == sum(map(frame[1].count, ")]"))
    return edges and closed and not any(map(roles.names_only_score, names))


def _by_position(numeric: Sequence[Column]) -> list[ClassScores]:
    measures = [column for column in numeric if column.has_fractions]
    if len(measures) < 2:
        return []
    # A class that never gets a score has a column of zeros.
    span = range(measures[0].position, measures[-1].position + 1)
    return [replace(_numbered([c for c in numeric if c.position in span]), guessed=True)]


def _numbered(columns: Sequence[Column]) -> ClassScores:
    return ClassScores(_BARE, {column: str(number) for number, column in enumerate(columns)})


def _trimmed(group: ClassScores, matched: list[Column], labelled: Sequence[Column]) -> ClassScores:
    """Tell the columns of classes that have no sample from those that are no class at all."""
    extras = without(group.classes, [*matched, *labelled])
    for column in extras:
        if column.name.endswith(".1") and column.name[:-2] in names_of(matched):
            raise refuse(f"The column {column.name[:-2]} is there twice", "Remove one.")
    if group.frame == _BARE:
        extras = [column for column in extras if _could_score(column)]
    span = range(matched[0].position, matched[-1].position + 1)
    kept, doubtful = _completing(matched, extras, span), []
    if kept is None:  # Logits have no sum to go by.
        outside = [column for column in extras if column.position not in span]
        doubtful = [column for column in outside if _is_derived(group.classes[column])]
        if group.frame == _BARE and (unclear := without(outside, doubtful)):
            names = listed(names_of(unclear))
            raise refuse(
                f"It is unclear whether these columns score classes too: {names}",
                "Name every class's column with --score-column.",
            )
        kept = without(extras, doubtful)
    chosen = {*matched, *kept}
    classes = {column: name for column, name in group.classes.items() if column in chosen}
    return ClassScores(group.frame, classes, doubtful=tuple(doubtful))


def _completing(matched: list[Column], extras: list[Column], span: range) -> list[Column] | None:
    """Return the extras with which the columns sum to 1; None if no choice of them does."""
    shares = [column for column in extras if evidence.is_share(column.sample)]
    if not all(evidence.is_share(column.sample) for column in matched):
        return next((some for some in (extras, []) if _sum_to_one(matched + some)), None)
    kept, missing = [], 1 - np.sum([column.sample for column in matched], axis=0)
    rows = np.isfinite(missing) & (missing < 1 + evidence.HAIR)
    missing = missing[rows]
    for column in sorted(shares, key=lambda column: _is_derived(column.name)):
        values = np.nan_to_num(column.sample[rows])
        if abs(missing - values).sum() < abs(missing).sum() and (values < missing + 0.02).all():
            missing = missing - values
        elif values.any() and (column.position not in span or values.max() > 0.02):
            continue
        kept.append(column)
    return kept if _sum_to_one(matched + kept) else None


def _could_score(column: Column) -> bool:
    if column.key in roles.DESCRIPTIVE or roles.names_only_score(column.name):
        return False
    return column.has_fractions or not np.nan_to_num(column.sample).any()


def _is_derived(name: str) -> bool:
    parts = {word for word in roles.words(name) if not word.isdecimal()}
    return bool(parts) and parts <= roles.DERIVED_WORDS | roles.PREDICTION_WORDS | {
        "class",
        "label",
    }


def _sum_to_one(columns: Sequence[Column]) -> bool:
    return evidence.sums_to_one([column.sample for column in columns])
