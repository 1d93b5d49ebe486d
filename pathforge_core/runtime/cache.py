"""The cache of results, shared by all threads and therefore by all visitors.

A result's key is its function and arguments, so the arguments must hold everything that the result
depends on: a file is passed as its ``Stamped``. Nothing is ever invalidated. Callers share a
result, so they must not modify it.
"""

import copy
import ctypes
import sys
import threading
from collections.abc import Callable, Hashable
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

from cachetools import LRUCache
from cachetools.keys import hashkey

from pathforge_core.runtime import disk
from pathforge_core.runtime.stamp import Stamped

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

BUDGET_BYTES = 512 * 2**20
#: Results up to this size have an LRU cache of their own. Otherwise, reading the files of many runs
#: would evict the few numbers that were computed from each.
_SMALL_BYTES = 2**15
_OVERHEAD_BYTES = 2048
_MISSING: Any = object()


class RefusalError(ValueError):
    """An error that follows from the arguments alone, and is therefore cached like a result."""


class _ThreadState(threading.local):
    failures = 0


def _weight(value: Any) -> int:
    """Return the bytes to count for a value, capped so that it cannot evict everything else."""
    return min(_OVERHEAD_BYTES + _size(value), BUDGET_BYTES * 3 // 4)


def _size(value: Any) -> int:
    """Estimate a value's size in bytes, from its ``nbytes`` if it has that attribute."""
    if hasattr(value, "memory_usage") and value.ndim == 2:
        return 4 * int(value.memory_usage().sum())
    if isinstance(value, dict):
        nested = (each for each in value.values() if isinstance(each, list | dict))
        return 200 * len(value) + sum(map(_size, nested))
    if isinstance(value, list):
        return 200 * len(value)
    if type(value) is tuple:
        return sum(map(_size, value))
    return getattr(value, "nbytes", 0)


class _TrimmingCache(LRUCache[Hashable, Any]):
    """An LRU cache that returns the memory of evicted results to the operating system.

    glibc keeps freed memory for the thread that allocated it. Without trimming, each thread that
    reads all the runs would leave the process larger by the size of the whole cache.
    """

    _evicted_bytes = 0

    def popitem(self) -> tuple[Hashable, Any]:
        key, value = super().popitem()
        self._evicted_bytes += _weight(value)
        if self._evicted_bytes > self.maxsize / 8:
            self._evicted_bytes = 0
            if sys.platform == "linux" and (
                trim := getattr(ctypes.CDLL(None), "malloc_trim", None)
            ):
                trim(0)
        return key, value


_small = _TrimmingCache(BUDGET_BYTES // 2, _weight)
_large = _TrimmingCache(BUDGET_BYTES, _weight)
_in_progress: set[Hashable] = set()
_stored_functions: set[Callable[..., Any]] = set()
_lock = threading.Condition()
_thread = _ThreadState()


def cached(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Cache a function's results in memory. Concurrent equal calls share one computation.

    The arguments must be hashable. A ``RefusalError`` is cached and raised again on later calls.
    Other exceptions are not cached, and neither is a result whose computation called
    ``note_failure``.

    Examples
    --------
    >>> @cached
    ... def line_count(file: Stamped) -> int:
    ...     return len(file.path.read_text().splitlines())
    """

    @wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Result:
        key, call = hashkey(wrapper, *args, **kwargs), partial(function, *args, **kwargs)
        compute = _load_or_compute if wrapper in _stored_functions else _compute
        return _unwrap(_get_or_compute(key, lambda: compute(call)))

    return wrapper


def stored(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Cache results as ``cached`` does, and also on disk, keyed by the arguments' ``repr``."""
    wrapper = cached(function)
    _stored_functions.add(wrapper)
    return wrapper


@cached
def read_cached(reader: Callable[..., Result], file: Stamped, *args: Hashable) -> Result:
    """Call ``reader`` with a file's path and ``args``, once for each state of the file."""
    return reader(file.path, *args)


def note_failure() -> None:
    """Keep whatever this thread is computing out of the cache, since a later read may succeed."""
    _thread.failures += 1


def peek(function: Callable[..., Result], *args: Any) -> Result | None:
    """Look up the result of a ``cached`` or ``stored`` function, without computing or waiting.

    Return None if it is not in the cache. A cached ``RefusalError`` is raised.
    """
    result = _look_up(function, args)
    return None if result is _MISSING else _unwrap(result)


def is_cached(function: Callable[..., object], *args: Any) -> bool:
    """Return whether a ``cached`` or ``stored`` function has a result for these arguments."""
    return _look_up(function, args) is not _MISSING


def remember(function: Callable[..., Result], args: tuple[Any, ...], result: Result) -> None:
    """Cache the result of a call that another process has made."""
    _put(hashkey(function, *args), result)


def forget_all() -> None:
    with _lock:
        _small.clear()
        _large.clear()


def _unwrap(result: Result | RefusalError) -> Result:
    if isinstance(result, RefusalError):
        raise copy.copy(result)
    return result


def _get(key: Hashable) -> Any:
    with _lock:
        result = _small.get(key, _MISSING)
        return _large.get(key, _MISSING) if result is _MISSING else result


def _put(key: Hashable, result: object) -> None:
    is_small = _weight(result) <= _SMALL_BYTES
    with _lock:
        (_small if is_small else _large)[key] = result


def _look_up(function: Callable[..., object], args: tuple[Any, ...]) -> Any:
    result = _get(key := hashkey(function, *args))
    if result is _MISSING and function in _stored_functions:
        if (result := disk.load(_disk_key(partial(function, *args)))) is None:
            return _MISSING
        _put(key, result)
    return result


def _get_or_compute(key: Hashable, compute: Callable[[], Any]) -> Any:
    with _lock:
        while key in _in_progress:
            _lock.wait()
        if (result := _get(key)) is not _MISSING:
            return result
        _in_progress.add(key)
    try:
        failures, result = _thread.failures, compute()
        if failures == _thread.failures:
            _put(key, result)
        return result
    finally:
        with _lock:
            _in_progress.remove(key)
            _lock.notify_all()


def _compute(call: partial[Result]) -> Result | RefusalError:
    try:
        return call()
    except RefusalError as refusal:
        return copy.copy(refusal)  # A copy has no traceback, whose frames may hold a whole file.


def _load_or_compute(call: partial[Result]) -> Result | RefusalError:
    if (result := disk.load(key := _disk_key(call))) is None:
        failures, result = _thread.failures, _compute(call)
        if failures == _thread.failures:
            disk.store(key, result)
    return result


def _disk_key(call: partial[Any]) -> str:
    return ascii((call.func.__module__, call.func.__qualname__, call.args, call.keywords))
