"""Two ways to ask for slow results: wait for them, as commands do, or not, as pages do."""

import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from pathforge_core.runtime.background import Background, Call, Job, is_known
from pathforge_core.runtime.cache import peek
from pathforge_core.runtime.parallel import in_parallel

Result = TypeVar("Result")
Arguments = tuple[Hashable, ...]

#: A few jobs that end this soon are worth waiting for, to spare a page a second drawing.
_PATIENCE_SECONDS = 0.25
_FEW = 50


class Executor(Protocol):
    """``function`` must leave all its slow work to cached functions. None is "not yet"."""

    def one(self, function: Callable[..., Result], *args: Hashable) -> Result | None: ...

    def each(
        self, function: Callable[..., Result], calls: Sequence[Arguments]
    ) -> Sequence[Result | None]: ...


@dataclass(frozen=True, slots=True)
class BlockingExecutor:
    """``progress`` gets the results as they come, and how many there will be."""

    progress: Callable[[Iterator[Any], int], Iterable[Any]] = lambda results, _: results

    def one(self, function: Callable[..., Result], *args: Hashable) -> Result:
        return function(*args)

    def each(self, function: Callable[..., Result], calls: Sequence[Arguments]) -> list[Result]:
        return list(self.progress(in_parallel(lambda args: function(*args), calls), len(calls)))


@dataclass(slots=True)
class BackgroundExecutor:
    """Gives what is known, starts the rest, and keeps what one drawing of a page is missing."""

    background: Background
    #: Unfinished jobs from ``each``, and from ``one``, with their first argument.
    in_bulk: dict[Future[Any], Hashable] = field(default_factory=dict)
    single: dict[Future[Any], Hashable] = field(default_factory=dict)
    #: The calls whose answer was a failure.
    failed: set[Call] = field(default_factory=set)
    patience: float = _PATIENCE_SECONDS

    def one(self, function: Callable[..., Result], *args: Hashable) -> Result | None:
        if (known := peek(function, *args)) is not None:
            return known
        call = function, args
        return self._result(call, self.background.start(call, in_bulk=False), self.single)

    def each(
        self, function: Callable[..., Result], calls: Sequence[Arguments]
    ) -> list[Result | None]:
        results = [peek(function, *args) for args in calls]
        due = [at for at, result in enumerate(results) if result is None]
        jobs = [self.background.start((function, calls[at]), in_bulk=True) for at in due]
        if 0 < len(jobs) <= _FEW:
            started = time.monotonic()
            wait([job.attempt for job in jobs], max(self.patience, 0))
            self.patience -= time.monotonic() - started
        for at, job in zip(due, jobs, strict=True):
            results[at] = self._result((function, calls[at]), job, self.in_bulk)
        return results

    def has_recovered(self) -> bool:
        """Say whether something that failed has worked since, and have the rest tried again."""
        if any(map(is_known, self.failed)):
            return True
        for call in self.failed:
            self.background.start(call, in_bulk=True)
        return False

    def _result(self, call: Call, job: Job, unfinished: dict[Future[Any], Hashable]) -> Any:
        if (outcome := job.outcome) is None:
            unfinished[job.attempt] = call[1][0]
            return None
        if outcome is job.earlier or not is_known(call):
            self.failed.add(call)
        return outcome.result()
