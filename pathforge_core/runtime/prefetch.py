"""Filling the cache on all cores, where reading many small files keeps one interpreter busy.

This only saves time: a result that was not prefetched is computed when it is needed.
"""

import gc
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import starmap
from multiprocessing import current_process, get_all_start_methods
from typing import Any, TypeVar

from pathforge_core.runtime.cache import adopt, is_cached, small_results
from pathforge_core.runtime.parallel import in_processes, worker_count

Result = TypeVar("Result")
#: Shows the progress of an iterator, given its length, and returns its items.
Progress = Callable[[Iterator[Any], int], Iterable[Any]]

#: With fewer files than this, processes cost more than they save.
MANY_FILES = 200
_BATCHES = 16

#: Forked workers inherit these, so they need not be pickled.
_jobs: list[Callable[[], object]] = []


def for_many(function: Callable[..., Result], calls: Sequence[tuple[Any, ...]]) -> list[Result]:
    """Call a cached function that reads one file, for each of many."""
    missing = [args for args in calls if not is_cached(function, *args)]
    if len(missing) >= MANY_FILES:
        prefetch(
            [
                partial(list, starmap(function, missing[start::_BATCHES]))
                for start in range(_BATCHES)
            ]
        )
    return list(starmap(function, calls))


def no_progress(results: Iterator[Any], length: int) -> Iterable[Any]:
    return results


def prefetch(jobs: Sequence[Callable[[], object]], progress: Progress = no_progress) -> None:
    """Run the jobs in forked processes and keep their small results, or do nothing.

    Only a forked worker starts quickly enough, and forking is safe only with a single thread.
    """
    can_fork = get_all_start_methods()[0] == "fork" and not current_process().daemon
    if can_fork and threading.active_count() == 1 and worker_count(len(jobs)) > 1 and not _jobs:
        _jobs[:] = jobs
        try:
            finished = in_processes(_run_job, range(len(jobs)), items_per_process=1)
            for _ in progress(map(adopt, finished), len(jobs)):
                pass
        finally:
            _jobs.clear()


def _run_job(position: int) -> list[tuple[Hashable, Any]]:
    # Inherited objects are never scanned for cycles, and new ones once a job.
    gc.freeze()
    gc.disable()
    with suppress(Exception):  # The error is reported when the result is computed again.
        results = small_results(_jobs[position])
        gc.collect(0)
        return results
    return []
