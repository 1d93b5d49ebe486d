"""Parsed results files, kept in the user's cache folder.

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

from pathforge_core.project.atomic import write_atomically
from pathforge_core.project.stamp import Stamped, stamp
from pathforge_core.readers import hits
from pathforge_core.readers.hits import HitLists

BUDGET_BYTES = 4 * 2**30
_TRIM_EVERY = 25

_writes = itertools.count()


def cache_folder() -> Path:
    return Path(
        os.environ.get("PATHFORGE_DASHBOARD_CACHE") or user_cache_path("pathforge-dashboard")
    )


def cached_hits(file: Stamped) -> HitLists:
    key = hashlib.sha256(repr((hits.VERSION, *file)).encode()).hexdigest()[:32]
    entry = cache_folder() / "hits" / key
    with suppress(OSError, ValueError, EOFError):
        lists = _unpack(entry.read_bytes())
        with suppress(OSError):
            os.utime(entry)
        return lists
    lists = hits.read_hits(file.path)
    if stamp(file.path) == file:
        with suppress(OSError):
            # Entries hold sample ids, so other users may not look.
            entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(entry, _pack(lists))
            if next(_writes) % _TRIM_EVERY == 0:
                trim(entry.parent, BUDGET_BYTES)
    return lists


def trim(folder: Path, budget: int) -> None:
    """Delete the entries that were used longest ago, until the rest fit the budget."""
    used = 0
    for entry in sorted(map(stamp, folder.iterdir()), key=lambda entry: -entry.modified):
        used += entry.size
        if used > budget:
            entry.path.unlink(missing_ok=True)


def _pack(lists: HitLists) -> bytes:
    stream = io.BytesIO()
    stream.write(json.dumps([lists.ids, lists.other_sheets]).encode() + b"\n")
    for array in (lists.queries, lists.hits):
        np.save(stream, array)
    return zlib.crc32(stream.getvalue()).to_bytes(4) + stream.getvalue()


def _unpack(data: bytes) -> HitLists:
    if zlib.crc32(memoryview(data)[4:]).to_bytes(4) != data[:4]:
        raise ValueError("The cache entry is damaged.")
    stream = io.BytesIO(data)
    stream.seek(4)
    ids, other_sheets = json.loads(stream.readline())
    return HitLists(ids, np.load(stream), np.load(stream), tuple(other_sheets))
