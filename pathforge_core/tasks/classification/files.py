"""Which files of a folder are classifier runs, and which only go with them."""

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

#: Tables that lie beside predictions, and are none. Any other table is a run, readable or not.
_SIDECAR = re.compile(
    r"(annotations|(benchmark|distributed|optimization)_results|metrics|history|classes"
    r"|class_(distribution|names|counts)|confusion_matrix|flat_metrics.*)\.\w+|.*\.select\.csv"
    r"|splits_[0-9]+(_bool|_descriptor)?\.csv|class2use.*\.mat",
    re.IGNORECASE,
)
_NO_CLASS_LIST = re.compile(r"licen[cs]e|readme|threshold|report|requirements|log", re.IGNORECASE)


class ClassifierFiles(NamedTuple):
    """``path`` is the predictions file, or the folder of a set of ``.npy`` files."""

    path: Path
    data: tuple[Stamped, ...]
    manifest: Stamped
    class_lists: tuple[Stamped, ...] = ()
    thresholds: tuple[Stamped, ...] = ()
    #: syke-pic's separate true labels.
    selection: Stamped | None = None


def runs_in(listing: Listing) -> list[ClassifierFiles]:
    """List the runs among a folder's files. A file that is the only one asked for is a run."""
    folder, names, only = listing.path, listing.files, listing.only
    manifest = stamp_named(folder, "manifest.json")
    arrays = [name for name in names if name.lower().endswith(".npy")]
    chosen = [only] if only else [name for name in names if _holds_predictions(folder / name)]
    groups = {folder / name: [name] for name in chosen if name not in arrays}
    if arrays and only in ("", *arrays):
        groups[folder / only if only else folder] = arrays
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
        for path, members in groups.items()
    ]


def class_lists_in(folder: Path, names: list[str]) -> tuple[Stamped, ...]:
    texts = (name for name in names if name.lower().endswith(".txt"))
    return tuple(stamp(folder / name) for name in texts if not _NO_CLASS_LIST.search(name))


def known_class_names(files: Sequence[Stamped]) -> tuple[str, ...]:
    """Return the names in the text file beside a run: the only one, or the one called so."""
    called_so = [file for file in files if "class" in file.path.name.lower()]
    with suppress(InputError):
        if len(candidates := called_so or files) == 1:
            names = read_class_names(candidates[0].path)
            return names if called_so or not all(map(as_number, names)) else ()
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
