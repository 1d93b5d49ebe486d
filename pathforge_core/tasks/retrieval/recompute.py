"""The per-run work of the ``metrics`` command, the same on a thread or on a Dask worker."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from pathforge_core.formats.config import Config
from pathforge_core.formats.evaluation import Payload
from pathforge_core.model.metric import PATHFORGE_METRICS, Metric
from pathforge_core.model.problem import Problem
from pathforge_core.model.run import Status
from pathforge_core.tasks.retrieval.cautions import cautions
from pathforge_core.tasks.retrieval.evaluation_file import Draft, draft, save
from pathforge_core.tasks.retrieval.run import RetrievalRun, known_metrics

_USUAL_CUTOFFS = (1, 3, 5, 10)


@dataclass(frozen=True, slots=True)
class MetricsReport:
    """A metric that is undefined for the run is None."""

    status: Status
    metrics: dict[str, Payload | None]
    problems: list[Problem]
    #: The next ``evaluation_metrics.json``, if one was asked for and could be computed.
    document: Draft | None = None


def default_metrics(runs: Sequence[RetrievalRun], config: Config | None) -> list[Metric]:
    """Return PathForge's six metrics at every cutoff that the config or a saved file uses."""
    keys = {key for run in runs for key in run.header.saved or ()}
    named = known_metrics([*keys, *(config.evaluation.metrics if config else ())])
    cutoffs = sorted({metric.k for metric in named if metric.k}) or _USUAL_CUTOFFS
    return [Metric(name, k) for name in PATHFORGE_METRICS for k in cutoffs]


def report_metrics(
    run: RetrievalRun, metrics: Sequence[Metric], with_document: bool = False
) -> MetricsReport:
    card = run.scorecard()
    if card.status == "unreadable":
        return MetricsReport(card.status, {}, list(card.problems))
    payloads = run.payloads(metrics)
    problems = [*card.problems, *cautions(run, card, metrics)]
    defined = {key: payload for key, payload in payloads.items() if payload}
    document = draft(run, defined) if with_document and card.scored else None
    return MetricsReport(card.status, payloads, problems, document)


def save_document(run: RetrievalRun, document: Draft, *, overwrite: bool) -> list[Problem] | None:
    """Write the run's evaluation file and return its warnings, or None if there is one to keep."""
    if os.path.exists(run.header.files.evaluation.path) and not overwrite:
        return None
    return save(run, document)
