"""A file as it is at one moment, for use in cache keys."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, NamedTuple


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


def stamp_named(folder: Path, *names: str) -> Stamped:
    """Stamp the first of these lower-case names that ``folder`` holds, in any letter case.

    Of two spellings, the one in lower case wins. If there is none, the first name is stamped.
    """
    if not (default := stamp(folder / names[0])).exists:
        with suppress(OSError):
            present = sorted(os.listdir(folder), reverse=True)
            matches = (stamp(folder / n) for name in names for n in present if n.lower() == name)
            return next((file for file in matches if file.exists), default)
    return default


def stamp_given(path: Path | None) -> Stamped | None:
    """Stamp the file of an option, if there is one."""
    return stamp(path.absolute()) if path else None


def stamps_in(value: Any, seen: set[int] | None = None) -> Iterator[Stamped]:
    """Find the stamps in nested values, such as runs, which hold one for each file they read."""
    seen = set() if seen is None else seen
    if isinstance(value, Stamped):
        yield value
    elif id(value) not in seen:
        seen.add(id(value))
        for part in _parts_of(value):
            yield from stamps_in(part, seen)


def _parts_of(value: Any) -> Iterable[Any]:
    if is_dataclass(value):
        return (getattr(value, field.name) for field in fields(value))
    if isinstance(value, Mapping):
        return value.values()
    return value if isinstance(value, tuple | list) else ()
