"""The per-run work of the ``metrics`` command, the same on a thread or on a Dask worker."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pathforge_core.project.atomic import write_atomically
from pathforge_core.project.cautions import cautions
from pathforge_core.project.retrieval_run import RetrievalRun, known_metrics
from pathforge_core.project.run import Status
from pathforge_core.readers.config import Config
from pathforge_core.readers.evaluation import Payload
from pathforge_core.types.metric import PATHFORGE_METRICS, Metric
from pathforge_core.types.problem import InputError, Problem, refuse

_USUAL_CUTOFFS = (1, 3, 5, 10)
_TILING = re.compile(r"([0-9]+)px_([0-9]+(?:\.[0-9]+)?)mpp")


@dataclass(frozen=True, slots=True)
class MetricsReport:
    """A metric that is undefined for the run is None."""

    status: Status
    metrics: dict[str, Payload | None]
    problems: list[Problem]
    #: The text of an ``evaluation_metrics.json``, if one was asked for and could be computed.
    document: str | None = None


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
    document = _document(run, payloads) if with_document and card.scored else None
    return MetricsReport(card.status, payloads, problems, document)


def save_document(run: RetrievalRun, document: str, *, overwrite: bool) -> bool:
    """Write the run's evaluation file, unless there is one to keep. Say whether it was written."""
    path = run.header.files.evaluation.path
    if path.exists() and not overwrite:
        return False
    try:
        write_atomically(path, document.encode())
    except OSError as error:
        cause = f"The file could not be written ({error.strerror})"
        problem = refuse(cause, "Check the folder's permissions and free space.", file=path).problem
        raise InputError(run.own(problem)) from error
    return True


def _document(run: RetrievalRun, payloads: dict[str, Payload | None]) -> str:
    evaluation = run.evaluate()
    manifest = run.raw_manifest()
    if not isinstance(evaluation.pool, Problem):
        manifest["reference_dataset_names"] = evaluation.cohort.datasets_of(evaluation.pool.members)
    document = {
        "task": "slide_retrieval",
        "run_dir": str(run.folder),
        "label_column": run.label_column(),
        "aggregation_level": run.manifest.aggregation_level,
        "combo_cfg": run.manifest.combo_cfg or _combination(run),
        "manifest": manifest,
        "metrics": {key: payload for key, payload in payloads.items() if payload},
    }
    return json.dumps(document, indent=2, sort_keys=True)


def _combination(run: RetrievalRun) -> dict[str, Any]:
    """Rebuild PathForge's ``combo_cfg`` from the manifest."""
    manifest = run.manifest
    tiling = _TILING.fullmatch(manifest.tiling_id)
    features, normalisation = manifest.extractor()
    entries: dict[str, tuple[Any, dict[str, Any] | None]] = {
        "tile_px": (int(tiling[1]) if tiling else None, {}),
        "tile_mpp": (float(tiling[2]) if tiling else None, {}),
        "feature_extraction": (features, {}),
        "color_norm": (normalisation, {}),
        "retrieval_representation": (
            manifest.slide_representation,
            manifest.slide_representation_params,
        ),
        "search_strategy": (manifest.search_method, manifest.search_params),
    }
    values = {key: value for key, (value, _) in entries.items()}
    return values | {f"{key}_params": params or {} for key, (_, params) in entries.items()}
