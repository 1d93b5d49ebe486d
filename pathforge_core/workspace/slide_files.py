"""Finding a slide's file as PathForge does."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pathforge_core.formats.slides import SLIDE_SUFFIXES
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped, stamp

#: The column of the annotations that can give a slide's path.
PATH_COLUMN = "wsi_path"


def slide_file(row: Mapping[str, str], folders: Sequence[Path], base: Path) -> Path | None:
    """Return the file for a row of the annotations, whose own path begins at ``base``.

    Otherwise it is the only file of the slide's name directly in a folder, or the first DICOM file
    in a subfolder of that name.
    """
    if os.path.isfile(given := base / os.path.expanduser(row.get(PATH_COLUMN, ""))):
        return given
    for folder in folders:
        paths = _by_slide(stamp(folder)).get(row["slide"], ())
        if files := [path for path in paths if path.is_file()]:
            return files[0] if len(files) == 1 else None
        if dicom := sorted(file for path in paths for file in path.glob("*.[dD][cC][mM]")):
            return dicom[0]
    return None


@cached
def _by_slide(folder: Stamped) -> dict[str, list[Path]]:
    """List a folder once. An id is only ever looked up here, so it cannot lead out of it."""
    paths: dict[str, list[Path]] = {}
    with suppress(OSError):
        for entry in os.scandir(folder.path):
            path = Path(entry)
            if entry.is_dir() or path.suffix.lower() in SLIDE_SUFFIXES:
                paths.setdefault(path.name if entry.is_dir() else path.stem, []).append(path)
    return paths
