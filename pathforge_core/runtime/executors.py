"""Two ways to get slow results: commands wait for them, and pages wait only briefly."""

import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from pathforge_core.runtime.background import Background, Call, Job
from pathforge_core.runtime.cache import is_cached, peek
from pathforge_core.runtime.parallel import in_parallel
from pathforge_core.runtime.prefetch import Progress, no_progress

Result = TypeVar("Result")
Arguments = tuple[Hashable, ...]

#: How long one script run waits for its jobs in all, which spares quick jobs a second run.
WAIT_SECONDS = 0.5
#: More jobs than this will not finish in that time, so they are not waited for.
_MAX_AWAITED_JOBS = 50


class Executor(Protocol):
    """Calls a function that is decorated with ``cached`` and never returns None.

    A result of None means that the call is still running in the background.

    Examples
    --------
    >>> table = executor.one(leakage, scored_runs, metric)
    >>> summaries = executor.each(summary_of, [(run, scope) for run in runs])
    """

    def one(self, function: Callable[..., Result], *args: Hashable) -> Result | None: ...

    def each(
        self, function: Callable[..., Result], calls: Sequence[Arguments]
    ) -> Sequence[Result | None]: ...


@dataclass(frozen=True, slots=True)
class BlockingExecutor:
    """Waits for every result. ``progress`` wraps an iterator of results, given their number."""

    progress: Progress = no_progress

    def one(self, function: Callable[..., Result], *args: Hashable) -> Result:
        return function(*args)

    def each(self, function: Callable[..., Result], calls: Sequence[Arguments]) -> list[Result]:
        return list(self.progress(in_parallel(lambda args: function(*args), calls), len(calls)))


@dataclass(slots=True)
class BackgroundExecutor:
    """Serves one script run: returns cached and quick results, and records those still missing."""

    background: Background
    #: The unfinished jobs of ``each``, and those of ``one``, with their first argument.
    in_bulk: dict[Future[Any], Hashable] = field(default_factory=dict)
    single: dict[Future[Any], Hashable] = field(default_factory=dict)
    #: The calls whose result could not be cached, because a read failed.
    failed: set[Call] = field(default_factory=set)
    #: How much longer this script run may wait.
    seconds_left: float = field(default_factory=lambda: WAIT_SECONDS)

    def one(self, function: Callable[..., Result], *args: Hashable) -> Result | None:
        return self._results(function, [args], in_bulk=False)[0]

    def each(
        self, function: Callable[..., Result], calls: Sequence[Arguments]
    ) -> list[Result | None]:
        return self._results(function, calls, in_bulk=True)

    def has_recovered(self) -> bool:
        """Return whether a failed call has succeeded since. If none has, retry them."""
        if any(is_cached(function, *args) for function, args in self.failed):
            return True
        for call in self.failed:
            self.background.submit(call, in_bulk=True)
        return False

    def _results(
        self, function: Callable[..., Result], calls: Sequence[Arguments], *, in_bulk: bool
    ) -> list[Result | None]:
        results = [peek(function, *args) for args in calls]
        is_quick = self.background.least_seconds(function) < WAIT_SECONDS
        jobs = {
            index: self.background.submit((function, calls[index]), in_bulk=in_bulk)
            for index, result in enumerate(results)
            if result is None
        }
        if is_quick and 0 < len(jobs) <= _MAX_AWAITED_JOBS:
            self._wait(list(jobs.values()))
        unfinished = self.in_bulk if in_bulk else self.single
        for index, job in jobs.items():
            results[index] = self._result((function, calls[index]), job)
            if results[index] is None:
                unfinished[job.future] = calls[index][0]
        return results

    def _wait(self, jobs: Sequence[Job]) -> None:
        """Wait briefly, but not for jobs that an earlier script run has found to be slow."""
        started = time.monotonic()
        deadline = max(job.submitted for job in jobs) + WAIT_SECONDS
        wait([job.future for job in jobs], max(0, min(self.seconds_left, deadline - started)))
        self.seconds_left -= time.monotonic() - started

    def _result(self, call: Call, job: Job) -> Any:
        finished = job.future if job.future.done() else job.previous
        if finished is None:
            return None
        if finished.exception() is None and finished.result() is None:
            return peek(call[0], *call[1])
        self.failed.add(call)
        return finished.result()
