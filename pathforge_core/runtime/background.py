"""Work that pages start but do not wait for. Each job runs once, whoever asks for it."""

import threading
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from cachetools import LRUCache

from pathforge_core.model.metric import CLASSIFICATION, RETRIEVAL, Metric
from pathforge_core.model.options import Scope
from pathforge_core.model.run import Run
from pathforge_core.runtime.parallel import worker_count
from pathforge_core.workspace.workspace import Workspace

Result = TypeVar("Result")

_RESULTS_KEPT = 128
_CUTOFFS_PREPARED = 50
_REFRESH_SECONDS = 2.0
#: Looking for new runs may take up this share of the time, however large the project.
_REFRESH_SHARE = 0.05


class Background:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._scorers = ThreadPoolExecutor(worker_count(), "score")
        self._analysts = ThreadPoolExecutor(2, "analyse")
        self._watcher = ThreadPoolExecutor(1, "watch")
        self._guard = threading.RLock()
        self._scoring: dict[tuple[Run, Scope], Future[None]] = {}
        self._results: LRUCache[Hashable, Future[Any]] = LRUCache(_RESULTS_KEPT)
        self._next_refresh = time.monotonic() + _REFRESH_SECONDS

    def score(
        self, runs: Sequence[Run], scope: Scope, metrics: Sequence[Metric] = ()
    ) -> list[Future[None]]:
        """Start on the runs whose scorecards lack ``metrics``, and return the unfinished jobs.

        While a run is in memory every metric is computed at the usual cutoffs, so that a
        change of metric or k finds its values ready.
        """
        keys = {metric.key for metric in metrics}
        cards = ((run, run.ready(scope)) for run in runs)
        due = [
            run for run, card in cards if not card or (card.scored and keys - card.values.keys())
        ]
        if not due:
            return []
        wanted = [*metrics, *_usual_metrics(runs)]
        with self._guard:
            for run in due:
                if (run, scope) not in self._scoring:
                    self._scoring[run, scope] = self._scorers.submit(
                        self._score, run, scope, wanted
                    )
            return [self._scoring[run, scope] for run in due]

    def analyse(self, function: Callable[..., Result], *args: Hashable) -> Future[Result]:
        with self._guard:
            if (function, args) not in self._results:
                self._results[function, args] = self._analysts.submit(function, *args)
            return self._results[function, args]

    def watch(self) -> None:
        """Look for new, changed and vanished runs, unless that was done just now."""
        with self._guard:
            if time.monotonic() >= self._next_refresh:
                self._next_refresh = float("inf")
                self._watcher.submit(self._refresh)

    def close(self) -> None:
        for pool in (self._scorers, self._analysts, self._watcher):
            pool.shutdown(wait=False, cancel_futures=True)

    def _score(self, run: Run, scope: Scope, metrics: list[Metric]) -> None:
        try:
            run.prepare(metrics, scope)
        finally:
            with self._guard:
                del self._scoring[run, scope]

    def _refresh(self) -> None:
        started = time.thread_time()
        try:
            self._workspace.refresh()
        finally:
            pause = max(_REFRESH_SECONDS, (time.thread_time() - started) / _REFRESH_SHARE)
            self._next_refresh = time.monotonic() + min(pause, 30)


def _usual_metrics(runs: Sequence[Run]) -> list[Metric]:
    if runs[0].task == "classification":
        return [Metric(name) for name in CLASSIFICATION]
    depth = min(max(run.depth for run in runs), _CUTOFFS_PREPARED)
    return [Metric(name, k) for name in RETRIEVAL for k in range(1, depth + 1)]
