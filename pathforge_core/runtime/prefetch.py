"""Filling the cache on all cores, where reading many small files keeps one interpreter busy.

Nothing depends on it: whatever it does not bring is computed when it is asked for.
"""

import gc
import threading
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from itertools import starmap
from multiprocessing import current_process, get_all_start_methods
from typing import Any, TypeVar

from pathforge_core.runtime.cache import adopt, is_cached, small_results
from pathforge_core.runtime.parallel import in_processes, worker_count

Result = TypeVar("Result")

#: With fewer files than this, processes cost more than they save.
MANY_FILES = 200
_BATCHES = 16

#: What forked workers inherit, and so need not be sent.
_jobs: list[Callable[[], object]] = []


def for_many(function: Callable[..., Result], calls: Sequence[tuple[Any, ...]]) -> list[Result]:
    """Call a cached function that reads one file, for each of many."""
    due = [args for args in calls if not is_cached(function, *args)]
    if len(due) >= MANY_FILES:
        prefetch([partial(list, starmap(function, due[at::_BATCHES])) for at in range(_BATCHES)])
    return list(starmap(function, calls))


def prefetch(jobs: Sequence[Callable[[], object]]) -> None:
    """Only a forked worker starts quickly enough, and only a lone thread can be forked safely."""
    can_fork = get_all_start_methods()[0] == "fork" and not current_process().daemon
    if can_fork and threading.active_count() == 1 and worker_count(len(jobs)) > 1 and not _jobs:
        _jobs[:] = jobs
        try:
            for results in in_processes(_done, range(len(jobs)), items_per_process=1):
                adopt(results)
        finally:
            _jobs.clear()


def _done(position: int) -> list[tuple[Hashable, Any]]:
    gc.freeze()  # What the worker holds already need not be searched for garbage again and again.
    with suppress(Exception):  # It fails again when it is asked for, and says why then.
        return small_results(_jobs[position])
    return []
