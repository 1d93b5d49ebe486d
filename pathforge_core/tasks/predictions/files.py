"""Deciding which files in a folder are classifier runs, and which only accompany them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pathforge_core.formats.predictions.any_format import IFCB_SUFFIXES
from pathforge_core.formats.predictions.classes import read_class_names
from pathforge_core.formats.table_files import PICKLE_SUFFIXES, TABLE_SUFFIXES
from pathforge_core.formats.threshold_file import THRESHOLD_SUFFIXES
from pathforge_core.model.problem import InputError
from pathforge_core.model.text import as_number
from pathforge_core.runtime.stamp import Stamped, stamp, stamp_named
from pathforge_core.tasks.source import Listing

#: Inputs and other tools' tables, which nobody expects to be results.
_COMPANION = re.compile(
    r"(annotations|(benchmark|distributed|optimization)_results|classes"
    r"|class_(distribution|names|counts))\.\w+|.*\.select\.csv|class2use.*\.mat",
    re.IGNORECASE,
)
_SUMMARY = re.compile(r"(metrics|history|confusion_matrix|flat_metrics.*)\.\w+", re.IGNORECASE)
_NAMES_METRICS = re.compile(r"metric|summary|result|score|eval|performance", re.IGNORECASE)
_NAMES_RESULTS = re.compile(r"result|(?<![a-z])(pred|prob|logit|oof)", re.IGNORECASE)
#: Formats in which people keep results, and which are not read.
_UNREAD_SUFFIXES = (".pt", ".pth", ".joblib", ".feather", ".rds", ".xls", ".jsonl", ".gz", ".txt")
_JSON_HEAD_BYTES = 2**16
_NO_CLASS_LIST = re.compile(r"licen[cs]e|readme|threshold|report|requirements|log", re.IGNORECASE)


class RunFiles(NamedTuple):
    """The files of one run. ``path`` is the predictions file, or a folder of ``.npy`` files."""

    path: Path
    data: tuple[Stamped, ...]
    manifest: Stamped
    class_lists: tuple[Stamped, ...] = ()
    thresholds: tuple[Stamped, ...] = ()
    #: syke-pic's separate true labels.
    selection: Stamped | None = None


def runs_in(listing: Listing) -> list[RunFiles]:
    """List the runs among a folder's files. A file that was given as PATH is always a run."""
    folder, names, only = listing.path, listing.files, listing.only
    manifest = stamp_named(folder, "manifest.json")
    arrays = [name for name in names if name.lower().endswith(".npy")]
    chosen = [only] if only else [name for name in names if _holds_predictions(folder / name)]
    files_by_run = {folder / name: [name] for name in chosen if name not in arrays}
    if arrays and only in ("", *arrays):
        files_by_run[folder / only if only else folder] = arrays
    class_lists, thresholds = class_lists_in(folder, names), _threshold_files_in(folder, names)
    return [
        RunFiles(
            path,
            tuple(stamp(folder / name) for name in members),
            manifest,
            class_lists,
            thresholds,
            sykepic_selection(path),
        )
        for path, members in files_by_run.items()
    ]


def class_lists_in(folder: Path, names: list[str]) -> tuple[Stamped, ...]:
    texts = (name for name in names if name.lower().endswith(".txt"))
    return tuple(stamp(folder / name) for name in texts if not _NO_CLASS_LIST.search(name))


def known_class_names(files: Sequence[Stamped]) -> tuple[str, ...]:
    """Read class names from the text file with "class" in its name, or else the only text file."""
    class_files = [file for file in files if "class" in file.path.name.lower()]
    with suppress(InputError):
        if len(candidates := class_files or files) == 1:
            names = read_class_names(candidates[0].path)
            return names if class_files or not all(map(as_number, names)) else ()
    return ()


def _threshold_files_in(folder: Path, names: list[str]) -> tuple[Stamped, ...]:
    return tuple(stamp(folder / name) for name in names if is_threshold_file(name))


def is_threshold_file(name: str) -> bool:
    name = name.lower()
    return bool(
        re.match(r"(.*class_)?thresholds?(?![a-z])|.*_thresholds(_and_metrics)?\.", name)
    ) and (name.endswith(THRESHOLD_SUFFIXES) and not name.startswith("expected"))


def sykepic_selection(path: Path) -> Stamped | None:
    """Return where syke-pic keeps the true labels of ``<sample>.prob.csv``."""
    sample = path.name.removesuffix(".prob.csv")
    return stamp(path.with_name(f"{sample}.select.csv")) if sample != path.name else None


def summaries_in(listing: Listing) -> list[Path]:
    """List the files whose names alone show that they can only hold metrics."""
    paths = [listing.path / name for name in listing.files if not listing.only]
    tables = (path for path in paths if path.suffix.lower() in TABLE_SUFFIXES)
    documents = (
        path
        for path in paths
        if path.suffix.lower() == ".json" and _NAMES_METRICS.search(path.name)
        if not _holds_predictions(path) and not is_threshold_file(path.name)
    )
    return [*(path for path in tables if _SUMMARY.fullmatch(path.name)), *documents]


def unread_formats_in(listing: Listing) -> list[Path]:
    """List the files that are named as results, but are of a kind that is not read."""
    paths = (listing.path / name for name in listing.files if not listing.only)
    return [p for p in paths if p.suffix.lower() in _UNREAD_SUFFIXES and is_named_as_results(p)]


def is_named_as_results(path: Path) -> bool:
    return _NAMES_RESULTS.search(path.stem) is not None


def _holds_predictions(path: Path) -> bool:
    """Any table counts, even an unreadable one, unless its name says that it is something else."""
    name, suffix = path.name, path.suffix.lower()
    if is_threshold_file(name) or _COMPANION.fullmatch(name) or _SUMMARY.fullmatch(name):
        return False
    if suffix != ".json":
        return suffix in (*TABLE_SUFFIXES, *PICKLE_SUFFIXES, *IFCB_SUFFIXES, ".npz")
    with suppress(OSError), path.open("rb") as file:
        head = file.read(_JSON_HEAD_BYTES)
        is_whole = len(head) < _JSON_HEAD_BYTES and head.rstrip().endswith((b"}", b"]"))
        return b'"class_labels"' in head or (name.startswith("results") and not is_whole)
    return False
