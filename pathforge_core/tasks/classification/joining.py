"""Giving a classifier's rows the labels, patients and slices of ``--annotations``."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

from pathforge_core.formats.ifcb.names import bin_in
from pathforge_core.formats.labels import Labels, key_of, last_name, read_labels
from pathforge_core.formats.predictions import roles
from pathforge_core.formats.predictions.model import RawPredictions, listed
from pathforge_core.formats.predictions.spelling import tidy_labels
from pathforge_core.model.options import Options
from pathforge_core.model.problem import Problem, note, refuse, warn
from pathforge_core.model.samples import LEVELS
from pathforge_core.model.text import count, folded, match_names, means_missing
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped, stamp

_NAMES = (*roles.CLEARLY_TRUTH, "manual", "manual_label", *roles.LABEL, *roles.TARGET, "class_name")
_MACHINE_WORDS = roles.PREDICTION_WORDS | roles.SCORE_WORDS | {"auto", "automatic"}
_DATED = re.compile(r"^[0-9]{1,2}$|(19|20)[0-9]{2}")
_FOLDER_NUMBER = re.compile(r"_[0-9]{3}$")


class LabelSource(NamedTuple):
    """Stands for the given labels, in a run and in the cache's keys."""

    given: Stamped
    manual: tuple[Stamped, ...]
    folders: tuple[Stamped, ...]
    column: str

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
            folded(options.label_column or ""),
        )

    @property
    def path(self) -> Path:
        return self.given.path

    def load(self) -> Labels:
        return _labels(self.given, self.manual, self.folders)

    def rows(self) -> dict[str, int]:
        """Return each key's row. A key whose rows disagree has none."""
        return _rows(self)[0]

    def find(self, keys: Sequence[str]) -> list[int]:
        """Return each key's row, or -1. A path finds its ending, if no other has that file name."""
        rows = self.rows()
        if all(key in rows for key in keys):
            return [rows[key] for key in keys]
        times = Counter(map(last_name, rows)), Counter(map(last_name, set(keys)))
        by_name = {last_name(key): key for key in rows}

        def other_spelling(key: str) -> str:
            other = by_name.get(name := last_name(key), "")
            is_ending = f"/{key}".endswith(f"/{other}") or f"/{other}".endswith(f"/{key}")
            return other if is_ending and times[0][name] == times[1][name] == 1 else ""

        return [rows[key] if key in rows else rows.get(other_spelling(key), -1) for key in keys]

    def label_column(self, classes: Sequence[str], *, is_needed: bool) -> str:
        """Go by the name; else take the only column that speaks of the run's classes."""
        columns = self.load().columns
        if self.column in columns:
            return self.column
        if self.column and not is_needed:  # It names a column of the predictions.
            return ""
        if self.column:
            cause = f"There is no column {self.column!r}; the columns are {listed(columns)}"
            raise refuse(cause, "Give one of them to --label-column.", file=self.path)
        free = [name for name in columns if not roles.words(name) & _MACHINE_WORDS]
        free = [name for name in free if name not in (*LEVELS, *roles.DESCRIPTIVE)]
        fitting = [
            name for name in free if max(match_names(list(set(columns[name])), classes)) >= 0
        ]
        named = [name for name in _NAMES if name in free][:1]
        if len(found := named or fitting or free * is_needed) > 1 or (is_needed and not found):
            cause = f"It is unclear which column holds the labels: {listed(found or columns)}"
            raise refuse(cause, "Name it with --label-column.", file=self.path)
        return "".join(found)

    def labels(self, column: str, classes: Sequence[str]) -> list[str]:
        """Return a column, with the run's classes in the run's spelling."""
        texts = tidy_labels(self.load().columns[column])
        names = list(dict.fromkeys(texts))
        is_folder = self.load().are_folders
        bare = [_FOLDER_NUMBER.sub("", n) if is_folder and n not in classes else n for n in names]
        spelled = {
            name: classes[at] if at >= 0 else "" if means_missing(own) else own
            for name, own, at in zip(names, bare, match_names(bare, classes), strict=True)
        }
        return list(map(spelled.__getitem__, texts))


def _with_dated_folders(paths: Sequence[Path]) -> Iterator[Path]:
    """Look into folders such as 2024 or D20240504, but not into the classes' huge ones."""
    for path in paths:
        yield path
        if _DATED.search(path.name) and path.is_dir() and not path.is_symlink():
            yield from _with_dated_folders(sorted(path.glob("[!.]*")))


def joined(
    raw: RawPredictions, source: LabelSource, ignored: Sequence[str], bin_name: str = ""
) -> RawPredictions:
    """A row without a match keeps what it had. ``bin_name`` completes ids that are ROI numbers."""
    has_truth = any(raw.truth or ())
    keys = [key_of(id, bin_name) for id in raw.ids or ()]
    if not any(rows := [row + 1 for row in source.find(keys)]):
        cause = "No id in the annotations is one of this run's, so they are not used"
        cause = (
            cause if keys else "The run has no ids, and annotations are never joined by position"
        )
        doubt = warn(cause, "Give both files the same ids.", file=source.path, found=keys)
        return replace(raw, problems=[*raw.problems, doubt])

    def merged(texts: Sequence[str], own: Sequence[str] | None) -> list[str]:
        padded = ["", *texts]
        return [padded[row] or old for row, old in zip(rows, own or [""] * len(rows), strict=True)]

    labels = source.load()
    column = source.label_column(raw.classes, is_needed=not has_truth)
    others = {name: texts for name, texts in labels.columns.items() if name != column}
    columns = {name: merged(texts, raw.columns.get(name)) for name, texts in others.items()}
    truth = raw.truth
    if column:
        truth = merged(source.labels(column, raw.classes), truth)
    doubts = [*labels.problems, *_doubts(source, rows, raw.truth or (), truth or (), ignored)]
    return replace(
        raw,
        truth=truth,
        columns=raw.columns | columns,
        problems=[*raw.problems, *(replace(p, file=str(source.path)) for p in doubts)],
    )


def _doubts(
    source: LabelSource,
    rows: list[int],
    before: Sequence[str],
    after: Sequence[str],
    ignored: Sequence[str],
) -> Iterator[Problem]:
    (known, torn), matched = _rows(source), set(rows)
    if strays := [key for key, row in known.items() if row + 1 not in matched]:
        cause = f"No prediction matches {len(strays):,} of the {count(len(known), 'annotated id')}"
        yield warn(cause, "They are not used. Check the ids, if they should be.", found=strays)
    if lacking := rows.count(0):
        yield note(
            f"The annotations lack {lacking:,} of the {count(len(rows), 'id')} that were read"
        )
    if torn:
        yield warn(
            f"{count(len(torn), 'id')} left out, as their rows disagree", "Keep one.", found=torn
        )
    if changed := sum(bool(old) and old != new for old, new in zip(before, after, strict=False)):
        yield warn(f"The annotations replace {count(changed, 'label')} of the run's own", "")
    for default in sorted(source.load().defaults.difference(ignored)):
        if times := after.count(default):
            cause = f"{count(times, 'label')} of {default}, which rows have until they are reviewed"
            yield warn(cause, f"To leave them out, give --ignore-label {default}.")


@cached
def _labels(given: Stamped, manual: tuple[Stamped, ...], folders: tuple[Stamped, ...]) -> Labels:
    return read_labels(given.path, [each.path for each in manual], [each.path for each in folders])


@cached
def _rows(source: LabelSource) -> tuple[dict[str, int], list[str]]:
    labels = source.load()
    keys, rows, torn = list(map(key_of, labels.ids)), dict[str, int](), dict[str, None]()
    for row, key in enumerate(keys):
        first = rows.setdefault(key, row)
        if first != row and any(texts[first] != texts[row] for texts in labels.columns.values()):
            torn[key] = None
    return {key: row for key, row in rows.items() if key and key not in torn}, list(torn)
