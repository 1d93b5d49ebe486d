"""Sparing ``metrics`` the runs that it has reported on before."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import Problem
from pathforge_core.runtime import disk as disk_cache
from pathforge_core.runtime.stamp import Stamped, stamp
from pathforge_core.tasks.retrieval.recompute import MetricsReport, report_metrics
from pathforge_core.tasks.retrieval.run import RetrievalRun

Work = Callable[[RetrievalRun], MetricsReport]
Spread = Callable[[Work, Sequence[RetrievalRun]], Iterator[MetricsReport]]


def report_all(
    runs: Sequence[RetrievalRun], metrics: Sequence[Metric], spread: Spread, with_document: bool
) -> Iterator[MetricsReport]:
    """Yield each run's report, having ``spread`` compute those that are not in the cache."""
    shared = _code(), [metric.key for metric in metrics]
    digest = hashlib.sha256(ascii(shared).encode()).hexdigest()
    keys = [("report", digest, run.identity, run.header.files, run.context) for run in runs]
    known = [None if with_document else disk_cache.load(key) for key in keys]
    due = [run for run, data in zip(runs, known, strict=True) if not data]
    fresh = spread(partial(report_metrics, metrics=metrics, with_document=with_document), due)
    for key, data in zip(keys, known, strict=True):
        if data:
            yield _unpacked(data)
            continue
        # A run that was not scored may have failed by chance, such as on a busy network drive.
        if (report := next(fresh)).status in ("verified", "differs", "computed"):
            parts = report.status, report.metrics, list(map(asdict, report.problems))
            disk_cache.store(key, json.dumps(parts).encode())
        yield report


def _unpacked(data: bytes) -> MetricsReport:
    status, metrics, problems = json.loads(data)
    rebuilt = [Problem(**each | {"examples": tuple(each["examples"])}) for each in problems]
    return MetricsReport(status, metrics, rebuilt)


def _code() -> list[Stamped]:
    """Stand for this package's source, so that no number outlives the code that computed it."""
    return sorted(map(stamp, Path(__file__).parents[1].rglob("*.py")))
