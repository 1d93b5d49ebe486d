"""The per-run work of the ``metrics`` command, the same on a thread or on a Dask worker."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pathforge_core.formats.config import Config
from pathforge_core.formats.evaluation import Payload
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import Problem
from pathforge_core.model.run_summary import Status
from pathforge_core.runtime.cache import peek, stored
from pathforge_core.sources.retrieval.evaluation_file import Draft, draft
from pathforge_core.sources.retrieval.run import RetrievalRun
from pathforge_core.tasks.retrieval.metrics.pathforge import PATHFORGE_METRICS
from pathforge_core.tasks.retrieval.ranked import RankedRun
from pathforge_core.tasks.retrieval.task import RETRIEVAL

_USUAL_K_VALUES = (1, 3, 5, 10)


@dataclass(frozen=True, slots=True)
class Recomputed:
    """One run's recomputed metrics. A metric that is undefined for the run is None."""

    status: Status
    metrics: dict[str, Payload | None]
    problems: list[Problem]
    #: The new ``evaluation_metrics.json``, if one was requested and could be computed.
    document: Draft | None = None

    @property
    def nbytes(self) -> int:
        labels = (each.get("per_label", ()) for each in self.metrics.values() if each)
        return sum(1000 + 150 * len(each) for each in labels)


Spread = Callable[[Callable[[RankedRun], Recomputed], Sequence[RankedRun]], Iterator[Recomputed]]


def default_metrics(runs: Sequence[RankedRun], config: Config | None) -> tuple[Metric, ...]:
    """Return PathForge's six metrics at every cutoff that the config or a saved file uses."""
    keys = {key for run in runs for key in run.saved_values()}
    named = RETRIEVAL.known([*keys, *(config.evaluation.metrics if config else ())])
    k_values = sorted({metric.k for metric in named}) or _USUAL_K_VALUES
    return tuple(metric.at(k) for metric in PATHFORGE_METRICS for k in k_values)


def recompute_all(
    runs: Sequence[RankedRun], metrics: tuple[Metric, ...], spread: Spread, with_document: bool
) -> Iterator[Recomputed]:
    """Yield each run's metrics, having ``spread`` compute those that are not in the cache."""
    cached_results = [None if with_document else peek(_recomputed, run, metrics) for run in runs]
    pending = [run for run, result in zip(runs, cached_results, strict=True) if not result]
    fresh = spread(partial(recompute, metrics=metrics, with_document=with_document), pending)
    return (result or next(fresh) for result in cached_results)


def recompute(
    run: RankedRun, metrics: tuple[Metric, ...], with_document: bool = False
) -> Recomputed:
    result = _recomputed(run, metrics)
    if not (with_document and isinstance(run, RetrievalRun) and run.summarize().is_recomputed):
        return result
    defined = {key: payload for key, payload in result.metrics.items() if payload}
    return replace(result, document=draft(run, defined))


@stored
def _recomputed(run: RankedRun, metrics: tuple[Metric, ...]) -> Recomputed:
    summary = run.summarize()
    payloads = {} if summary.status == "unreadable" else run.payloads(metrics)
    problems = [*summary.problems, *map(run.attribute, summary.length_problems(metrics))]
    return Recomputed(summary.status, payloads, problems)
