"""The part of the cache that outlives a process, in the user's cache folder.

It only saves time: after any failure here, the result is computed again.
"""

import hashlib
import os
import pickle
import shutil
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from diskcache import Cache, Timeout
from platformdirs import user_cache_path

from pathforge_core.runtime.stamp import stamp

BUDGET_BYTES = 4 * 2**30


def cache_folder() -> Path:
    return Path(
        os.environ.get("PATHFORGE_DASHBOARD_CACHE") or user_cache_path("pathforge-dashboard")
    )


def load(key: str) -> Any:
    """Return the stored value, or None if it is missing or damaged."""
    with _ignoring_errors() as folder:
        data = _opened(folder).get(name := _hashed_key(key), b"")
        if data[:4] == _checksum(name, memoryview(data)[4:]):
            return pickle.loads(data[4:])
    return None


def store(key: str, value: object) -> None:
    name, data = _hashed_key(key), pickle.dumps(value)
    with _ignoring_errors() as folder:
        _opened(folder).set(name, _checksum(name, data) + data)


def clear() -> None:
    with _ignoring_errors() as folder:
        _opened(folder).clear()


@contextmanager
def _ignoring_errors() -> Iterator[Path]:
    folder = cache_folder() / "results"
    try:
        yield folder
    except (OSError, Timeout, sqlite3.OperationalError):
        return
    except Exception:  # The index is damaged, and would stay so. That can raise any error.
        shutil.rmtree(folder, ignore_errors=True)
        _opened.cache_clear()


@cache
def _opened(folder: Path) -> Cache:
    # Entries hold sample ids and are unpickled, so no other user may read or write them.
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if hasattr(os, "getuid") and folder.stat().st_uid != os.getuid():
        raise PermissionError(folder)
    # A write-ahead log, the default, is safe neither across a fork nor on a network drive.
    return Cache(
        folder,
        timeout=2,
        size_limit=BUDGET_BYTES,
        sqlite_synchronous=0,
        sqlite_journal_mode="truncate",
    )


def _hashed_key(key: str) -> bytes:
    return hashlib.sha256(_source_digest() + key.encode()).digest()


def _checksum(name: bytes, data: bytes | memoryview) -> bytes:
    return zlib.crc32(data, zlib.crc32(name)).to_bytes(4)


@cache
def _source_digest() -> bytes:
    """Hash this package's file stamps, so that no result outlives the code that computed it."""
    files = sorted(map(stamp, Path(__file__).parents[1].rglob("*.py")))
    return hashlib.sha256(ascii(files).encode()).digest()
