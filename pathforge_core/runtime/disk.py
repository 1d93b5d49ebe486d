"""Parsed results files and finished metrics, kept in the user's cache folder.

The cache is only ever a shortcut. An entry is one file, renamed into place and checksummed, so
a kill or a second process cannot leave a wrong one; any failure means reading the original.
"""

import hashlib
import io
import itertools
import json
import os
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from pathforge_core.formats import hits
from pathforge_core.formats.hits import HitLists
from pathforge_core.runtime.atomic import write_atomically
from pathforge_core.runtime.stamp import Stamped, stamp

BUDGET_BYTES = 4 * 2**30
_TRIM_EVERY = 100

_writes = itertools.count()


def cache_folder() -> Path:
    return Path(
        os.environ.get("PATHFORGE_DASHBOARD_CACHE") or user_cache_path("pathforge-dashboard")
    )


def load(key: tuple[object, ...]) -> bytes | None:
    entry, data = _entry(key), b""
    with suppress(OSError):
        data = entry.read_bytes()
        os.utime(entry)
    return data[4:] if zlib.crc32(memoryview(data)[4:]).to_bytes(4) == data[:4] else None


def store(key: tuple[object, ...], data: bytes) -> None:
    entry = _entry(key)
    with suppress(OSError):
        # Entries hold sample ids, so other users may not look.
        entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(entry, zlib.crc32(data).to_bytes(4) + data)
        if next(_writes) % _TRIM_EVERY == 0:
            trim(entry.parent, BUDGET_BYTES)


def cached_hits(file: Stamped) -> HitLists:
    if data := load(key := ("hits", hits.VERSION, *file)):
        stream = io.BytesIO(data)
        ids, other_sheets = json.loads(stream.readline())
        return HitLists(ids, np.load(stream), np.load(stream), tuple(other_sheets))
    lists, stream = hits.read_hits(file.path), io.BytesIO()
    stream.write(json.dumps([lists.ids, lists.other_sheets]).encode() + b"\n")
    np.save(stream, lists.queries)
    np.save(stream, lists.hits)
    store(key, stream.getvalue())
    return lists


def trim(folder: Path, budget: int) -> None:
    """Delete the entries that were used longest ago, until the rest fit the budget."""
    used = 0
    for entry in sorted(map(stamp, folder.iterdir()), key=lambda entry: -entry.modified):
        used += entry.size
        if used > budget:
            entry.path.unlink(missing_ok=True)


def _entry(key: tuple[object, ...]) -> Path:
    return cache_folder() / "entries" / hashlib.sha256(ascii(key).encode()).hexdigest()[:32]
