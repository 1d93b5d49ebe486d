"""A file as it is at one moment, for use in cache keys."""

import os
from pathlib import Path
from typing import NamedTuple


class Stamped(NamedTuple):
    """Equal stamps mean unchanged content. A missing file has a size of -1."""

    path: Path
    size: int
    modified: int
    #: The inode's change time, which also moves when a copy restores an old ``modified``.
    changed: int

    @property
    def exists(self) -> bool:
        return self.size >= 0


def stamp(path: Path) -> Stamped:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return Stamped(path, -1, 0, 0)
    return Stamped(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
