"""Deciding which files in a folder are classifier runs, and which only accompany them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pathforge_core.formats.predictions.any_format import IFCB_SUFFIXES
from pathforge_core.formats.predictions.classes import read_class_names
from pathforge_core.formats.table_files import TABLE_SUFFIXES
from pathforge_core.formats.threshold_file import THRESHOLD_SUFFIXES
from pathforge_core.model.problem import InputError
from pathforge_core.model.text import as_number
from pathforge_core.runtime.stamp import Stamped, stamp, stamp_named
from pathforge_core.tasks.source import Listing

#: Tables that accompany predictions. Any other table counts as a run, even if it is unreadable.
_SIDECAR = re.compile(
    r"(annotations|(benchmark|distributed|optimization)_results|metrics|history|classes"
    r"|class_(distribution|names|counts)|confusion_matrix|flat_metrics.*)\.\w+|.*\.select\.csv"
    r"|splits_[0-9]+(_bool|_descriptor)?\.csv|class2use.*\.mat",
    re.IGNORECASE,
)
_NO_CLASS_LIST = re.compile(r"licen[cs]e|readme|threshold|report|requirements|log", re.IGNORECASE)


class ClassifierFiles(NamedTuple):
    """The files of one run. ``path`` is the predictions file, or a folder of ``.npy`` files."""

    path: Path
    data: tuple[Stamped, ...]
    manifest: Stamped
    class_lists: tuple[Stamped, ...] = ()
    thresholds: tuple[Stamped, ...] = ()
    #: syke-pic's separate true labels.
    selection: Stamped | None = None


def runs_in(listing: Listing) -> list[ClassifierFiles]:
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
        ClassifierFiles(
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


def _holds_predictions(path: Path) -> bool:
    name, suffix = path.name, path.suffix.lower()
    if _SIDECAR.fullmatch(name) or is_threshold_file(name):
        return False
    if suffix != ".json":
        return suffix in (*TABLE_SUFFIXES, *IFCB_SUFFIXES, ".npz")
    with suppress(OSError), path.open("rb") as file:
        return name.startswith("results") or b'"class_labels"' in file.read(2**16)
    return False
