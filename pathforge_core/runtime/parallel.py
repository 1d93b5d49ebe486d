"""Parallel maps over threads, processes or a Dask cluster."""

import gc
import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from multiprocessing import current_process, get_all_start_methods, get_context
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKER_WAIT_SECONDS = 600
_WATCH_SECONDS = 0.2
#: Starting a process is worthwhile only if it gets at least this many items.
_ITEMS_PER_PROCESS = 4


class WorkerError(Exception):
    """Other processes could not do the work. The message says why, and what to do."""


def worker_count(tasks: int | None = None) -> int:
    """Return how many cores may be used, within a container's quota, and at most ``tasks``."""
    if (tasks is not None and tasks <= 1) or current_process().daemon:
        return 1  # Loading joblib would take longer than the work, and a daemon has no children.
    from joblib import cpu_count

    return min(cpu_count(), tasks or cpu_count())


def can_fork() -> bool:
    """Forking is safe only where it is the platform's default, and with a single thread."""
    return get_all_start_methods()[0] == "fork" and threading.active_count() == 1


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Map over threads, which share the cache. The workbook parser releases the GIL."""
    pool = ThreadPoolExecutor(worker_count(len(items)))
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)


def in_processes(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    items_per_process: int = _ITEMS_PER_PROCESS,
) -> Iterator[Result]:
    """Map over processes. This is faster than threads, but does not fill the memory cache."""
    if (workers := worker_count(len(items) // items_per_process)) < 2:
        yield from in_parallel(function, items)
        return
    from joblib.externals.loky import ProcessPoolExecutor
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    # loky replaces a worker whose memory has grown, as the cache makes it. No job is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    # joblib.Parallel cannot fork, and to import everything again costs each worker a second.
    context = get_context("fork") if can_fork() else None
    pool = ProcessPoolExecutor(
        workers, context=context, initializer=_exit_with_parent, initargs=(os.getpid(),)
    )
    try:
        yield from _bounded_map(pool, function, items, 2 * workers)
    except TerminatedWorkerError as error:
        raise WorkerError(
            "A worker process was killed or crashed, most often for want of memory. "
            "Allow the job more memory, or set LOKY_MAX_CPU_COUNT=1 to use one process."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def on_cluster(
    function: Callable[[Item], Result], items: Sequence[Item], scheduler: str
) -> Iterator[Result]:
    """Map over a Dask cluster, whose workers must see the files at the same paths."""
    try:
        from distributed import Client
    except ImportError:
        message = 'Dask is not installed. Install this package with its extra, "[dask]".'
        raise WorkerError(message) from None
    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WorkerError(
            f"No Dask scheduler answers at {scheduler}. "
            "Check the address, or leave out --scheduler."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
            for future in client.map(function, items, pure=False):
                yield future.result()
        except Exception as error:
            raise WorkerError(
                f"The cluster failed: {repr(error)[:200]}. "
                "It needs workers that have this version of the package installed."
            ) from error


def _bounded_map(
    pool: Executor, function: Callable[[Item], Result], items: Sequence[Item], max_running: int
) -> Iterator[Result]:
    """Map in order, with no queue: loky cannot stop cleanly with jobs queued or cancelled."""
    jobs: deque[Future[Result]] = deque()
    running: set[Future[Result]] = set()
    for item in items:
        if len(running) == max_running:
            running = wait(running, return_when=FIRST_COMPLETED).not_done
        jobs.append(pool.submit(function, item))
        running.add(jobs[-1])
        while jobs and jobs[0].done():
            yield jobs.popleft().result()
    yield from (job.result() for job in jobs)


def _exit_with_parent(parent: int) -> None:
    """End this worker when its parent ends, which loky does not. The parent handles Ctrl-C."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    # loky would start a fault handler, which ends the worker if stderr is redirected to no file.
    os.environ.setdefault("PYTHONFAULTHANDLER", "")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()  # Inherited objects are then never scanned for cycles.
    threading.Thread(target=watch, daemon=True).start()
