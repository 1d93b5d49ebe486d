"""Writing a file so that a reader sees all of it or none."""

import os
import secrets
import stat
import sys
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    """Put a regular file at ``path``, with the permissions of the one that it replaces."""
    temporary = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with temporary.open("xb") as file:
            # First, so that private data is never open to others.
            _copy_permissions(path, temporary)
            file.write(data)
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def write_through(path: Path, data: bytes) -> None:
    """Write to a path that a user gave, without replacing a symbolic link, FIFO or device."""
    with suppress(FileNotFoundError):
        if not stat.S_ISREG(path.stat().st_mode):
            path.write_bytes(data)
            return
    write_atomically(path.resolve(), data)


def _copy_permissions(source: Path, target: Path) -> None:
    """Copy the mode and owner if possible. The source may be missing, and chown needs root."""
    with suppress(OSError):
        status = source.stat()
        target.chmod(stat.S_IMODE(status.st_mode))
        if sys.platform != "win32":
            os.chown(target, -1, status.st_gid)
            os.chown(target, status.st_uid, -1)
