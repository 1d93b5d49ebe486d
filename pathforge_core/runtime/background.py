"""The server's background threads. Each job runs once, however many visitors ask for it."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache

from pathforge_core.runtime.cache import RefusalError, is_cached
from pathforge_core.runtime.parallel import worker_count

#: A cached function and its arguments.
Call = tuple[Callable[..., Any], tuple[Hashable, ...]]

_MAX_JOBS = 50_000
_REFRESH_SECONDS = 2.0
#: A page asks for a scan as it ends. The scan waits this long, so that the page is drawn first.
_DRAWING_SECONDS = 0.3
#: Scanning for new runs, and retrying failed jobs, may each take up this share of the time.
_SHARE = 0.05


@dataclass(slots=True)
class Job:
    """A call that is queued or running, or whose result could not be cached."""

    #: Its result is None if the call's result went into the cache.
    future: Future[Any]
    #: The previous attempt, whose failure is shown while this one runs.
    previous: Future[Any] | None
    submitted: float = field(default_factory=time.monotonic)
    ended: float = 0
    seconds: float = 0


class Background:
    """Thread pools that fill the cache, and a thread that scans for new runs with ``refresh``.

    Futures do not hold results that were cached, so the cache's budget bounds the memory in use.
    """

    def __init__(self, refresh: Callable[[], object]) -> None:
        self._refresh = refresh
        self._bulk = ThreadPoolExecutor(worker_count(), "score")
        self._single = ThreadPoolExecutor(2, "analyse")
        self._watcher = ThreadPoolExecutor(1, "watch")
        self._lock = threading.Lock()
        self._jobs: LRUCache[Call, Job] = LRUCache(_MAX_JOBS)
        self._next_refresh = time.monotonic() + _REFRESH_SECONDS
        #: How long each function's last two jobs took. The first is often slowed by imports.
        self._seconds = defaultdict[Callable[..., Any], deque[float]](lambda: deque([0], 2))

    def submit(self, call: Call, *, in_bulk: bool) -> Job:
        """Return the call's job, which is started if it is new or is due to be retried.

        Bulk jobs have a pool of their own, so that other jobs never queue behind them.
        """
        with self._lock:
            job = self._jobs.get(call)
            if job is None or (job.future.done() and self._is_retry_due(job)):
                future = (self._bulk if in_bulk else self._single).submit(self._run, call)
                job = self._jobs[call] = Job(future, job.future if job else None)
            return job

    def least_seconds(self, function: Callable[..., Any]) -> float:
        """Return the time of the quicker of a function's last two jobs, or 0 before it had two."""
        with self._lock:
            return min(self._seconds[function])

    def watch(self) -> None:
        """Scan for new, changed and deleted runs, unless that was done recently."""
        with self._lock:
            if time.monotonic() >= self._next_refresh:
                self._next_refresh = float("inf")
                self._watcher.submit(self._scan)

    def close(self) -> None:
        for pool in (self._bulk, self._single, self._watcher):
            pool.shutdown(wait=False, cancel_futures=True)

    def _is_retry_due(self, job: Job) -> bool:
        return _SHARE * (time.monotonic() - job.ended) > job.seconds * len(self._jobs)

    def _run(self, call: Call) -> Any:
        (function, args), started, was_cached = call, time.monotonic(), False
        try:
            result = function(*args)
            was_cached = is_cached(function, *args)
            return None if was_cached else result
        except RefusalError:
            if not (was_cached := is_cached(function, *args)):
                raise
            return None
        finally:
            with self._lock:
                self._seconds[function].append(time.monotonic() - started)
                if was_cached:
                    self._jobs.pop(call, None)
                elif job := self._jobs.get(call):
                    job.ended = time.monotonic()
                    job.seconds = job.ended - started

    def _scan(self) -> None:
        time.sleep(_DRAWING_SECONDS)
        started = time.thread_time()
        try:
            self._refresh()
        finally:
            pause = max(_REFRESH_SECONDS, (time.thread_time() - started) / _SHARE)
            self._next_refresh = time.monotonic() + min(pause, 30)
