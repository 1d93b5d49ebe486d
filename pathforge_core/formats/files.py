"""Opening files: the boundary where any failure becomes a problem that names the file."""

import gzip
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from pathforge_core.formats.limits import MB, at_most
from pathforge_core.model.failures import REDO, explained
from pathforge_core.model.problem import InputError, refuse

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_LFS_POINTER_BYTES = range(len(_LFS_POINTER), 512)


@contextmanager
def reading(path: Path, max_bytes: int) -> Iterator[None]:
    """Check that ``path`` is a regular file within the size limit, and name it in any error."""
    with blaming(path):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise refuse(
                "not-a-file", "This is not a regular file", "Replace it with the file itself."
            )
        if not status.st_size:
            raise refuse("empty-file", "The file is empty", REDO)
        at_most(max_bytes, status.st_size, "bytes in the file")
        if status.st_size in _LFS_POINTER_BYTES and path.read_bytes().startswith(_LFS_POINTER):
            cause = "This is a Git LFS pointer, not the file itself"
            raise refuse("lfs-pointer", cause, "Fetch the file with git lfs pull.")
        yield


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Convert any exception into an ``InputError`` that names ``path`` and the cause."""
    try:
        yield
    except InputError as error:
        raise InputError(replace(error.problem, file=error.problem.file or str(path))) from None
    except Exception as error:
        problem = explained(error)
        detail = problem.detail.replace(str(path), path.name)
        raise InputError(replace(problem, file=str(path), detail=detail)) from error


@contextmanager
def open_hdf5(path: Path) -> Iterator[Any]:
    import h5py

    # A lock would block a running benchmark, and fails on read-only network drives.
    with reading(path, sys.maxsize), h5py.File(path, "r", locking=False) as file:
        yield file


def unpacked(path: Path, max_bytes: int) -> bytes:
    """Read a file, decompressing it if its name ends in ``.gz``."""
    with (
        reading(path, max_bytes),
        (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file,
    ):
        data = b"".join(islice(iter(partial(file.read, MB), b""), max_bytes // MB + 1))
        at_most(max_bytes, len(data), "or more bytes in the unpacked file")
        return data


def decode(data: bytes) -> str:
    """Turn bytes into text, as saved on Unix or Windows or by a spreadsheet."""
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    # The library's own ranking can put Windows-1252 before valid UTF-8, which garbles accents.
    best = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if best is None:
        raise refuse(
            "unknown-encoding", "The file is not text in a known encoding", "Save it as UTF-8."
        )
    return str(best)
