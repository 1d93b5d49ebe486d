"""Work that pages start but do not wait for. Each job runs once, whoever asks for it."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cachetools import LRUCache

from pathforge_core.runtime.cache import peek
from pathforge_core.runtime.parallel import worker_count

#: A function, and its arguments.
Call = tuple[Callable[..., Any], tuple[Hashable, ...]]

_MOST_JOBS = 50_000
_REFRESH_SECONDS = 2.0
#: Looking for new runs, and trying again what failed, may each take up this share of the time.
_SHARE = 0.05


@dataclass(slots=True)
class Job:
    attempt: Future[Any]
    #: The attempt before, whose failure stands while this one is under way.
    earlier: Future[Any] | None
    ended: float = 0
    seconds: float = 0

    @property
    def outcome(self) -> Future[Any] | None:
        return self.attempt if self.attempt.done() else self.earlier


class Background:
    """A job's result goes to the cache. Only what the cache will not keep stays here."""

    def __init__(self, refresh: Callable[[], object]) -> None:
        self._refresh = refresh
        self._bulk = ThreadPoolExecutor(worker_count(), "score")
        self._single = ThreadPoolExecutor(2, "analyse")
        self._watcher = ThreadPoolExecutor(1, "watch")
        self._guard = threading.Lock()
        self._jobs: LRUCache[Call, Job] = LRUCache(_MOST_JOBS)
        self._next_refresh = time.monotonic() + _REFRESH_SECONDS

    def start(self, call: Call, *, in_bulk: bool) -> Job:
        """Start a job, or again if it failed. A single one never queues behind those in bulk."""
        with self._guard:
            job = self._jobs.get(call)
            if job is None or (job.attempt.done() and self._has_rested(job)):
                attempt = (self._bulk if in_bulk else self._single).submit(self._work, call)
                job = self._jobs[call] = Job(attempt, job.attempt if job else None)
            return job

    def watch(self) -> None:
        """Look for new, changed and vanished runs, unless that was done just now."""
        with self._guard:
            if time.monotonic() >= self._next_refresh:
                self._next_refresh = float("inf")
                self._watcher.submit(self._look)

    def close(self) -> None:
        for pool in (self._bulk, self._single, self._watcher):
            pool.shutdown(wait=False, cancel_futures=True)

    def _has_rested(self, job: Job) -> bool:
        return _SHARE * (time.monotonic() - job.ended) > job.seconds * len(self._jobs)

    def _work(self, call: Call) -> Any:
        (function, args), started = call, time.monotonic()
        try:
            return function(*args)
        finally:
            is_kept = is_known(call)
            with self._guard:
                if job := self._jobs.pop(call, None) if is_kept else self._jobs.get(call):
                    job.ended = time.monotonic()
                    job.seconds = job.ended - started

    def _look(self) -> None:
        started = time.thread_time()
        try:
            self._refresh()
        finally:
            pause = max(_REFRESH_SECONDS, (time.thread_time() - started) / _SHARE)
            self._next_refresh = time.monotonic() + min(pause, 30)


def is_known(call: Call) -> bool:
    with suppress(Exception):
        return peek(call[0], *call[1]) is not None
    return False
