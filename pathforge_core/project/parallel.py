"""Doing the same for every run, on all cores or on a cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from pathforge_core.types.problem import InputError, Problem, refuse

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKER_WAIT_SECONDS = 600
#: Threads suffice: nearly all the time goes to the workbook parser, which releases the GIL.
WORKERS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Yield the results in order. Work that has not begun is dropped if the caller stops."""
    pool = ThreadPoolExecutor(WORKERS)
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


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
