"""Which files of a folder are classifier runs, and which only go with them."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pathforge_core.formats.predictions.any_format import IFCB_SUFFIXES
from pathforge_core.formats.table_files import TABLE_SUFFIXES
from pathforge_core.formats.threshold_file import THRESHOLD_SUFFIXES
from pathforge_core.formats.training import CURVES_FILE, METRICS_FILE
from pathforge_core.runtime.stamp import Stamped, stamp, stamp_named

#: Tables that lie beside predictions, and are none. Any other table is a run, readable or not.
_SIDECAR = re.compile(
    r"(annotations|(benchmark|distributed|optimization)_results|metrics|history|classes"
    r"|class_(distribution|names|counts)|confusion_matrix|flat_metrics.*)\.\w+|.*\.select\.csv",
    re.IGNORECASE,
)
_NO_CLASS_LIST = re.compile(r"licen[cs]e|readme|threshold|report|requirements|log", re.IGNORECASE)


class ClassifierFiles(NamedTuple):
    """``path`` is the predictions file, or the folder of a set of ``.npy`` or summary files."""

    path: Path
    data: tuple[Stamped, ...]
    manifest: Stamped
    class_lists: tuple[Stamped, ...] = ()
    thresholds: tuple[Stamped, ...] = ()
    #: syke-pic's separate true labels.
    selection: Stamped | None = None

    @property
    def is_summary(self) -> bool:
        return self.data[0].path.name.lower() == CURVES_FILE


def runs_in(folder: Path, names: list[str], only: str | None = None) -> list[ClassifierFiles]:
    """List the runs among a folder's files. A file that is the ``only`` one asked for is a run."""
    manifest, of_summary = stamp_named(folder, "manifest.json"), (CURVES_FILE, METRICS_FILE)
    if any(name.lower() in of_summary for name in ([only] if only else names)):
        summary = tuple(stamp_named(folder, name) for name in of_summary)
        return [ClassifierFiles(folder, summary, manifest)]
    arrays = [name for name in names if name.lower().endswith(".npy")]
    chosen = [only] if only else [name for name in names if _holds_predictions(folder / name)]
    groups = {folder / name: [name] for name in chosen if name not in arrays}
    if arrays and only in (None, *arrays):
        groups[folder / only if only else folder] = arrays
    class_lists, thresholds = class_lists_in(folder, names), threshold_files_in(folder, names)
    return [
        ClassifierFiles(
            path,
            tuple(stamp(folder / name) for name in members),
            manifest,
            class_lists,
            thresholds,
            _sykepic_selection(path),
        )
        for path, members in groups.items()
    ]


def class_lists_in(folder: Path, names: list[str]) -> tuple[Stamped, ...]:
    texts = (name for name in names if name.lower().endswith(".txt"))
    return tuple(stamp(folder / name) for name in texts if not _NO_CLASS_LIST.search(name))


def threshold_files_in(folder: Path, names: list[str]) -> tuple[Stamped, ...]:
    return tuple(stamp(folder / name) for name in names if is_threshold_file(name))


def is_threshold_file(name: str) -> bool:
    name = name.lower()
    return bool(
        re.match(r"(.*class_)?thresholds?(?![a-z])|.*_thresholds(_and_metrics)?\.", name)
    ) and (name.endswith(THRESHOLD_SUFFIXES) and not name.startswith("expected"))


def _sykepic_selection(path: Path) -> Stamped | None:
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
