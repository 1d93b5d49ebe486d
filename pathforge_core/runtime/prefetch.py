"""Filling the cache on all cores, where reading many small files keeps one interpreter busy.

This only saves time: a result that was not prefetched is computed when it is needed.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, starmap
from typing import Any, TypeVar

from pathforge_core.runtime.cache import is_cached, peek, remember
from pathforge_core.runtime.parallel import can_fork, in_processes, worker_count

Result = TypeVar("Result")
#: Shows the progress of an iterator, given its length, and returns its items.
Progress = Callable[[Iterator[Any], int], Iterable[Any]]

#: With fewer files than this, forked processes cost more than they save.
MANY_FILES = 200
#: A process that is not forked takes so much longer to start.
_SLOWER_START = 10
_BATCHES = 16


def for_many(function: Callable[..., Result], calls: Sequence[tuple[Any, ...]]) -> list[Result]:
    """Call a cached function that reads one file, for each of many."""
    missing = [args for args in calls if not is_cached(function, *args)]
    if is_worth_processes(len(missing)):
        batches = [missing[start::_BATCHES] for start in range(_BATCHES)]
        results = in_processes(partial(_lasting_results, function), batches, items_per_process=1)
        for args, result in zip(chain(*batches), chain.from_iterable(results), strict=True):
            if result is not None:
                remember(function, args, result)
    return list(starmap(function, calls))


def is_worth_processes(files: int) -> bool:
    return files >= MANY_FILES * (1 if can_fork() else _SLOWER_START) and worker_count() > 1


def no_progress(results: Iterator[Any], length: int) -> Iterable[Any]:
    return results


def _lasting_results(
    function: Callable[..., Result], batch: Sequence[tuple[Any, ...]]
) -> list[Result | None]:
    """Give None for a call that fails, which is reported when the parent makes it again."""
    results: list[Result | None] = [None] * len(batch)
    for at, args in enumerate(batch):
        with suppress(Exception):
            function(*args)
            results[at] = peek(function, *args)
    return results
