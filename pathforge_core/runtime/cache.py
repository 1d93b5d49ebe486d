"""The one cache of results, shared by every thread and so by every visitor.

A result's key is its function and arguments, so the arguments must hold all that it depends on:
a file goes in as its ``Stamped``. Nothing is ever invalidated. Callers share a result, so they
must not change it.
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

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

BUDGET_BYTES = 512 * 2**20
#: Results up to this size have a shelf of their own. Otherwise, going through the files of many
#: runs would push out the few numbers that were wanted from each.
_SMALL_BYTES = 2**15
_OVERHEAD_BYTES = 2048


class RefusalError(ValueError):
    """A "no" that follows from the arguments alone, and so is kept like any other result."""


class _UnknownError(BaseException):
    """Ends ``peek``. It is no ``Exception``, so that no handler on the way catches it."""


class _Thread(threading.local):
    failures = 0
    may_compute = True


def _weight(value: Any) -> int:
    """None may push out more than three quarters of a shelf."""
    return min(_OVERHEAD_BYTES + _size(value), BUDGET_BYTES * 3 // 4)


def _size(value: Any) -> int:
    """Estimate a value's bytes, trusting its ``nbytes``."""
    if hasattr(value, "memory_usage"):
        return 4 * int(value.memory_usage().sum())
    if isinstance(value, dict):
        nested = (each for each in value.values() if isinstance(each, list | dict))
        return 200 * len(value) + sum(map(_size, nested))
    if isinstance(value, list):
        return 200 * len(value)
    return getattr(value, "nbytes", 0)


class _Shelf(LRUCache[Hashable, Any]):
    """Returns the memory of evicted results to the operating system.

    glibc keeps freed memory for the thread that allocated it. Every thread that went through all
    runs in its turn would otherwise leave the process larger by the size of a whole shelf.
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


_small = _Shelf(BUDGET_BYTES // 2, _weight)
_large = _Shelf(BUDGET_BYTES, _weight)
_in_progress: set[Hashable] = set()
_guard = threading.Condition()
_thread = _Thread()


def cached(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Keep results in memory. Callers with the same arguments wait for one computation."""
    return _keeping(function, _computed)


def stored(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Also keep results on disk, for other processes. There, arguments go by their ``repr``."""
    return _keeping(function, _loaded_or_computed)


def note_failure() -> None:
    """Keep out of the cache whatever this thread is computing: next time the read may work."""
    _thread.failures += 1


def peek(function: Callable[..., Result], *args: Any) -> Result | None:
    """Call ``function``, but give up at the first cached result that is not there yet."""
    _thread.may_compute = False
    try:
        return function(*args)
    except _UnknownError:
        return None
    finally:
        _thread.may_compute = True


def small_results(work: Callable[[], object]) -> list[tuple[Hashable, Any]]:
    """Do some work, and return the small results that it added, for ``adopt`` to take over."""
    before = set(_small)
    work()
    return [(key, _small[key]) for key in list(_small) if key not in before]


def adopt(results: list[tuple[Hashable, Any]]) -> None:
    with _guard:
        _small.update(results)


def forget_all() -> None:
    with _guard:
        _small.clear()
        _large.clear()


def _keeping(
    function: Callable[Arguments, Result], obtain: Callable[[partial[Result]], Any]
) -> Callable[Arguments, Result]:
    @wraps(function)
    def recall(*args: Any, **kwargs: Any) -> Result:
        key = hashkey(recall, *args, **kwargs)
        result = _shelved(key, lambda: obtain(partial(function, *args, **kwargs)))
        if isinstance(result, RefusalError):
            raise copy.copy(result)
        return result

    return recall


def _shelved(key: Hashable, obtain: Callable[[], Any]) -> Any:
    with _guard:
        while key in _in_progress:
            if not _thread.may_compute:
                raise _UnknownError
            _guard.wait()
        for shelf in (_small, _large):
            if key in shelf:
                return shelf[key]
        _in_progress.add(key)
    try:
        failures, result = _thread.failures, obtain()
        if failures == _thread.failures:
            with _guard:
                (_small if _weight(result) <= _SMALL_BYTES else _large)[key] = result
        return result
    finally:
        with _guard:
            _in_progress.remove(key)
            _guard.notify_all()


def _computed(call: partial[Result]) -> Result | RefusalError:
    if not _thread.may_compute:
        raise _UnknownError
    try:
        return call()
    except RefusalError as refusal:
        return copy.copy(refusal)  # A copy has no traceback, whose frames may hold a whole file.


def _loaded_or_computed(call: partial[Result]) -> Result | RefusalError:
    key = ascii((call.func.__module__, call.func.__qualname__, call.args, call.keywords))
    if (result := disk.load(key)) is None:
        failures, result = _thread.failures, _computed(call)
        if failures == _thread.failures:
            disk.store(key, result)
    return result
