"""The files of one run of predictions, and those that accompany them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pathforge_core.formats.predictions.classes import read_class_names
from pathforge_core.formats.threshold_file import THRESHOLD_SUFFIXES
from pathforge_core.model.problem import InputError
from pathforge_core.model.text import as_number
from pathforge_core.runtime.stamp import Stamped, stamp, stamp_named
from pathforge_core.sources.source import Listing

_NAMES_RESULTS = re.compile(r"result|(?<![a-z])(pred|prob|logit|oof|scores)", re.IGNORECASE)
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
    #: The table that the rule names as ``labels``.
    labels: Stamped | None = None


def run_files_in(listing: Listing, names: Sequence[str]) -> Iterator[RunFiles]:
    """Complete some files of a folder. Its ``.npy`` files together are one run's."""
    folder, only = listing.path, listing.only
    arrays = [name for name in listing.files if name.lower().endswith(".npy")]
    members = {folder / name: [name] for name in names if name not in arrays}
    if not set(arrays).isdisjoint(names):
        members[folder / only if only else folder] = arrays
    if not members:
        return
    manifest = stamp_named(folder, "manifest.json")
    class_lists = class_lists_in(folder, listing.files)
    thresholds = tuple(stamp(folder / name) for name in listing.files if is_threshold_file(name))
    for path, own in members.items():
        data = tuple(stamp(folder / name) for name in own)
        yield RunFiles(path, data, manifest, class_lists, thresholds, sykepic_selection(path))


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


def is_threshold_file(name: str) -> bool:
    name = name.lower()
    return bool(
        re.match(r"(.*class_)?thresholds?(?![a-z])|.*_thresholds(_and_metrics)?\.", name)
    ) and (name.endswith(THRESHOLD_SUFFIXES) and not name.startswith("expected"))


def is_named_as_results(path: Path) -> bool:
    return _NAMES_RESULTS.search(path.stem) is not None


def sykepic_selection(path: Path) -> Stamped | None:
    """Return where syke-pic keeps the true labels of ``<sample>.prob.csv``."""
    sample = path.name.removesuffix(".prob.csv")
    return stamp(path.with_name(f"{sample}.select.csv")) if sample != path.name else None
