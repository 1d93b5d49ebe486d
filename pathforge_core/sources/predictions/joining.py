"""Joining the labels, patients and subgroup columns of ``--annotations`` to a run's rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from pathforge_core.formats.ifcb.names import bin_in
from pathforge_core.formats.labels import Labels, key_of, last_name, read_labels
from pathforge_core.formats.predictions.evidence import agree_beyond_chance
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.formats.predictions.spelling import tidy_labels
from pathforge_core.model import vocabulary
from pathforge_core.model.options import Options
from pathforge_core.model.problem import Problem, note, refuse, warn
from pathforge_core.model.samples import LEVELS, MIXED, Categories
from pathforge_core.model.settings import is_fold
from pathforge_core.model.text import (
    as_number,
    count,
    match_names,
    means_missing,
    name_list,
    normalize_name,
    one_spelling,
)
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped, stamp
from pathforge_core.tasks.levels import patients_of
from pathforge_core.tasks.rows import splits_in

_NAMES = (
    *vocabulary.CLEARLY_TRUTH,
    "manual",
    "manual_label",
    *vocabulary.LABEL,
    *vocabulary.TARGET,
    "class_name",
)
_MODEL_OUTPUT_WORDS = vocabulary.PREDICTION_WORDS | vocabulary.SCORE_WORDS | {"auto", "automatic"}
_GENERIC_LABELS = ("yes", "no", "true", "false", "low", "high", "positive", "negative")
#: Corrected labels still agree with at least this share of a run's own.
_MIN_AGREEMENT = 0.8
_DATED = re.compile(r"^[0-9]{1,2}$|(19|20)[0-9]{2}")
_FOLDER_NUMBER = re.compile(r"_[0-9]{3}$")


class LabelSource(NamedTuple):
    """A hashable reference to the given annotations, for use in runs and cache keys."""

    given: Stamped
    manual: tuple[Stamped, ...]
    folders: tuple[Stamped, ...]
    column: str
    #: Whether other runs use them too, so that ids which match nothing here are to be expected.
    is_shared: bool = False
    #: Whether to merge the rows of each patient, and join by patient.
    by_patient: bool = False

    @classmethod
    def of(cls, options: Options) -> Self | None:
        if not (path := options.annotations and options.annotations.absolute()):
            return None
        inside = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
        manual = (each for each in _with_dated_folders(inside) if each.suffix.lower() == ".mat")
        return cls(
            stamp(path),
            tuple(
                stamp(each)
                for each in manual
                if each == path or bin_in(each.name) == each.stem.upper()
            ),
            tuple(stamp(each) for each in inside if each.is_dir()),
            normalize_name(options.label_column or ""),
        )

    @property
    def path(self) -> Path:
        return self.given.path

    def load(self) -> Labels:
        return _labels(self.given, self.manual, self.folders, self.by_patient)

    def rows(self) -> dict[str, int]:
        """Return the row of each key, omitting keys whose rows contradict each other."""
        return _rows(self)[0]

    def find(self, keys: Sequence[str]) -> list[int]:
        """Return the row of each key, or -1.

        Keys also match if they differ only in case or spacing. Two paths match if one is a suffix
        of the other and their file name is unique on both sides.
        """
        rows = self.rows()
        if all(key in rows for key in keys):
            return [rows[key] for key in keys]
        known = list(rows)
        pairs = zip(keys, match_names(keys, known), strict=True)
        keys = [known[at] if at >= 0 else key for key, at in pairs]
        occurrences = Counter(map(last_name, rows)), Counter(map(last_name, set(keys)))
        by_name = {last_name(key): key for key in rows}

        def other_spelling(key: str) -> str:
            other = by_name.get(name := last_name(key), "")
            is_ending = f"/{key}".endswith(f"/{other}") or f"/{other}".endswith(f"/{key}")
            return other if is_ending and occurrences[0][name] == occurrences[1][name] == 1 else ""

        return [rows[key] if key in rows else rows.get(other_spelling(key), -1) for key in keys]

    def label_column(
        self, classes: Sequence[str], fits: Callable[[str], bool], *, is_needed: bool
    ) -> str:
        """Choose the label column by its name, or else as the only one with the run's classes.

        A column that is not named as labels must also pass ``fits``.
        """
        columns = self.load().columns
        if self.column in columns:
            return self.column
        if self.column and not is_needed:  # It names a column of the predictions.
            return ""
        if self.column:
            cause = f"There is no column {self.column!r}; the columns are {name_list(columns)}"
            raise refuse(
                "unknown-column", cause, "Give one of them to `label_column`.", file=self.path
            )
        eligible = [name for name in columns if not vocabulary.words(name) & _MODEL_OUTPUT_WORDS]
        eligible = [name for name in eligible if name not in (*LEVELS, *vocabulary.DESCRIPTIVE)]
        matching = [
            name for name in eligible if max(match_names(list(set(columns[name])), classes)) >= 0
        ]
        matching = list(filter(fits, matching))
        named = [name for name in _NAMES if name in eligible][:1]
        candidates = named or matching or (eligible if is_needed else [])
        if len(candidates) > 1 or (is_needed and not candidates):
            cause = (
                f"It is unclear which column holds the labels: {name_list(candidates or columns)}"
            )
            raise refuse("unclear-label", cause, "Name it with `label_column`.", file=self.path)
        return "".join(candidates)

    def labels(self, column: str, classes: Sequence[str]) -> list[str]:
        """Return a column's labels, respelled to match the run's class names."""
        texts = one_spelling(tidy_labels(self.load().columns[column]), kept_apart=classes)
        names = list(dict.fromkeys(texts))
        is_folder = self.load().are_folders
        bare = [_FOLDER_NUMBER.sub("", n) if is_folder and n not in classes else n for n in names]
        spellings = {
            name: classes[at] if at >= 0 else "" if _is_blank(bare_name) else bare_name
            for name, bare_name, at in zip(names, bare, match_names(bare, classes), strict=True)
        }
        return list(map(spellings.__getitem__, texts))


def _is_blank(label: str) -> bool:
    return means_missing(label) or label == MIXED


def _with_dated_folders(paths: Sequence[Path]) -> Iterator[Path]:
    """Yield the paths, descending into dated folders (2024, D20240504) but not class folders."""
    for path in paths:
        yield path
        if _DATED.search(path.name) and path.is_dir() and not path.is_symlink():
            yield from _with_dated_folders(sorted(path.glob("[!.]*")))


def joined(
    raw: RawPredictions, source: LabelSource, ignored: Sequence[str], bin_name: str = ""
) -> RawPredictions:
    """Return the predictions with the annotations joined by id. Unmatched rows are unchanged.

    ``bin_name`` is the IFCB bin, which completes ids that are only ROI numbers.
    """
    has_truth = any(raw.truth or ())
    keys = [key_of(id, bin_name) for id in raw.ids or ()]
    source, rows = _matched(source, keys, list(map(key_of, patients_of(raw))))
    if not any(rows):
        cause = "No id in the annotations is one of this run's, so they are not used"
        cause = (
            cause if keys else "The run has no ids, and annotations are never joined by position"
        )
        warning = warn(
            "ids-unmatched", cause, "Give both files the same ids.", file=source.path, found=keys
        )
        return replace(raw, problems=[*raw.problems, warning])

    def merged(texts: Sequence[str], existing: Sequence[str] | None) -> list[str]:
        padded = ["", *texts]
        return [
            padded[row] or old for row, old in zip(rows, existing or [""] * len(rows), strict=True)
        ]

    labels = source.load()

    def fits(column: str) -> bool:
        """Any clinical column may hold 0 and 1, so those must also agree with the run's labels."""
        if not has_truth or not all(map(_is_generic, raw.classes)):
            return True
        pairs = zip(merged(source.labels(column, raw.classes), None), raw.truth or (), strict=True)
        given, own = zip(*(pair for pair in pairs if all(pair)), ("", ""), strict=True)
        codes = Categories.of([*given, *own]).codes.reshape(2, -1)
        return np.mean(codes[0] == codes[1]) >= _MIN_AGREEMENT and agree_beyond_chance(*codes)

    is_needed = not has_truth
    column = "" if raw.holds_values else source.label_column(raw.classes, fits, is_needed=is_needed)
    others = {name: texts for name, texts in labels.columns.items() if name != column}
    columns = {name: merged(texts, raw.columns.get(name)) for name, texts in others.items()}
    dividing = [] if column else [name for name in columns if _divides_rows(name, columns[name])]
    if labels.is_by_patient:
        columns = {name: texts for name, texts in columns.items() if name not in dividing}
    truth = raw.truth
    if column:
        truth = merged(source.labels(column, raw.classes), truth)
    problems = [
        *labels.problems,
        *(_about_dividing(name, is_used=name in columns) for name in dividing),
        *_unused_ids(source, rows if column and not source.is_shared else []),
        *_join_problems(source, column, rows, raw.truth or (), truth or (), ignored),
    ]
    return replace(
        raw,
        truth=truth,
        columns=raw.columns | columns,
        problems=[*raw.problems, *(replace(p, file=str(source.path)) for p in problems)],
    ).with_one_spelling()


def _divides_rows(name: str, texts: list[str]) -> bool:
    """Return whether a column would be taken for the splits or the folds."""
    return bool(len(splits_in({name: texts}))) or is_fold(name, max(texts))


def _about_dividing(name: str, *, is_used: bool) -> Problem:
    if is_used:
        cause = f"The annotations' column {name} divides the rows into splits or folds"
        return warn("annotated-splits", cause, "If it is not about these predictions, remove it.")
    cause = f"The column {name} is not used, as a sheet of patients sets no splits or folds"
    return note("splits-unused", cause, "To use it, put it in the predictions.")


def _matched(
    source: LabelSource, ids: list[str], patients: list[str]
) -> tuple[LabelSource, list[int]]:
    """Find each row in the annotations, by its id or its patient. Rows count from 1; 0 is none."""
    if source.load().is_by_patient:
        attempts = [(source, patients), (source, ids)]
    else:
        by_patient = source._replace(by_patient=True)
        attempts = [(source, ids), (by_patient, patients or ids)]
    for each, keys in attempts:
        if any(rows := [row + 1 for row in each.find(keys)]):
            return each, rows
    return source, []


def _is_generic(label: str) -> bool:
    return as_number(label) is not None or normalize_name(label) in _GENERIC_LABELS


def _unused_ids(source: LabelSource, rows: list[int]) -> Iterator[Problem]:
    known, matched = source.rows(), set(rows)
    if rows and (unmatched := [key for key, row in known.items() if row + 1 not in matched]):
        cause = (
            f"No prediction matches {len(unmatched):,} of the {count(len(known), 'annotated id')}"
        )
        yield warn(
            "unused-annotations",
            cause,
            "They are not used. Check the ids, if they should be.",
            found=unmatched,
        )


def _join_problems(
    source: LabelSource,
    column: str,
    rows: list[int],
    before: Sequence[str],
    after: Sequence[str],
    ignored: Sequence[str],
) -> Iterator[Problem]:
    conflicting = _rows(source)[1]
    if unannotated := rows.count(0):
        yield note(
            "unannotated-rows",
            f"The annotations lack {unannotated:,} of the {count(len(rows), 'id')} that were read",
        )
    if conflicting:
        yield warn(
            "rows-disagree",
            f"{count(len(conflicting), 'id')} left out, as their rows disagree",
            "Keep one.",
            found=conflicting,
        )
    if changed := sum(bool(old) and old != new for old, new in zip(before, after, strict=False)):
        cause = f"The annotations replace {count(changed, 'label')} of the run's own"
        yield warn(
            "labels-replaced",
            f"{cause}, from their column {column}" if changed == len(before) else cause,
            "",
        )
    for default in sorted(source.load().defaults.difference(ignored)):
        if occurrences := after.count(default):
            labels = count(occurrences, "label")
            cause = f"{labels} of {default}, which rows have until they are reviewed"
            yield warn(
                "unreviewed-labels", cause, f"To leave them out, give `ignore_label` {default}."
            )


@cached
def _labels(
    given: Stamped, manual: tuple[Stamped, ...], folders: tuple[Stamped, ...], by_patient: bool
) -> Labels:
    if by_patient:
        return _labels(given, manual, folders, False).by_patient()
    return read_labels(given.path, [each.path for each in manual], [each.path for each in folders])


@cached
def _rows(source: LabelSource) -> tuple[dict[str, int], list[str]]:
    labels = source.load()
    keys, rows, conflicting = list(map(key_of, labels.ids)), dict[str, int](), dict[str, None]()
    for row, key in enumerate(keys):
        first = rows.setdefault(key, row)
        if first != row and any(texts[first] != texts[row] for texts in labels.columns.values()):
            conflicting[key] = None
    usable = {key: row for key, row in rows.items() if key and key not in conflicting}
    return usable, list(conflicting)
