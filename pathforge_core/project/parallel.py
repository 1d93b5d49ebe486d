"""Doing the same for every run, on all cores or on a cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from typing import TypeVar

from pathforge_core.types.problem import InputError, Problem, refuse

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKER_WAIT_SECONDS = 600
#: A process pays for its start once it has this many items to do.
_ITEMS_PER_PROCESS = 4
WORKERS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Use threads, which share the memory store. The workbook parser releases the GIL."""
    return _in_order(ThreadPoolExecutor(WORKERS), function, items)


def in_processes(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Use processes: faster than threads, for work whose only product is its result."""
    if (workers := min(WORKERS, len(items) // _ITEMS_PER_PROCESS)) < 2:
        return in_parallel(function, items)
    return _in_order(ProcessPoolExecutor(workers), function, items)


def on_cluster(
    function: Callable[[Item], Result], items: Sequence[Item], scheduler: str
) -> Iterator[Result]:
    """Do the same on a Dask cluster, whose workers must see the files at the same paths."""
    try:
        from distributed import Client
    except ImportError:
        raise refuse(
            "Dask is not installed", 'Install this package with its extra, "[dask]".'
        ) from None
    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        cause = f"No Dask scheduler answers at {scheduler}"
        raise refuse(cause, "Check the address, or leave out --scheduler.") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
            for future in client.map(function, items, pure=False):
                yield future.result()
        except Exception as error:
            remedy = "It needs workers that have this version of the package installed."
            raise InputError(
                Problem("The cluster failed", remedy, detail=repr(error)[:200])
            ) from error


def _in_order(
    pool: Executor, function: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    """Work that has not begun is dropped if the caller stops."""
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)
