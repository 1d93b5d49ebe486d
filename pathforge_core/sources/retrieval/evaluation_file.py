"""Writing a run's ``evaluation_metrics.json`` without losing anything from the existing file."""

import itertools
import json
import os
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pathforge_core.formats.documents import read_json_object
from pathforge_core.formats.evaluation import Payload, read_evaluation
from pathforge_core.formats.manifest import Manifest
from pathforge_core.model.problem import InputError, Problem, refuse, warn
from pathforge_core.model.text import count, normalize_name
from pathforge_core.runtime.atomic import write_atomically
from pathforge_core.sources.retrieval.run import RetrievalRun
from pathforge_core.tasks.retrieval.payload import agree
from pathforge_core.tasks.retrieval.task import RETRIEVAL

_TILING = re.compile(r"([0-9]+)px_([0-9]+(?:\.[0-9]+)?)mpp")

Document = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Draft:
    """The text to save, and any warning to show once it is saved."""

    text: str
    caution: Problem | None = None
    #: Whether the old file must be backed up, because it holds something that ``text`` lacks.
    needs_backup: bool = False


def draft(run: RetrievalRun, payloads: dict[str, Payload]) -> Draft:
    """Add ``payloads`` to what the run's file holds, and bring its other metrics up to date."""
    new, path = _document(run, payloads), run.header.files.evaluation.path
    if not path.exists():
        return Draft(_text(new))
    try:
        saved, old = read_evaluation(path), read_json_object(path)
    except InputError:
        return Draft(
            _text(new),
            warn("old-file-unread", "The old file could not be read", ""),
            needs_backup=True,
        )
    fresh = run.evaluate().payloads(RETRIEVAL.known(saved.metrics)) | payloads
    others = [key for key in old["metrics"] if key not in fresh]
    if normalize_name(saved.label_column) != normalize_name(run.label_column()):
        cause = f"The old file was for the labels in {saved.label_column}, not {run.label_column()}"
        if others:
            cause += f"; the new one lacks {count(len(others), 'metric')} that cannot be recomputed"
        text = _text(_merged(old, new, fresh))
        return Draft(text, warn("old-file-relabelled", cause, "", found=others), needs_backup=True)
    unchanged = {
        key for key in fresh if key in saved.metrics and agree(saved.metrics[key], fresh[key])
    }
    metrics = old["metrics"] | {key: fresh[key] for key in fresh if key not in unchanged}
    caution = None
    if others and (saved.metrics.keys() & fresh.keys()) - unchanged:
        cause = f"The file was out of date, and keeps {count(len(others), 'metric')} as saved"
        caution = warn(
            "old-file-stale", cause, "Evaluate again in PathForge to recompute all.", found=others
        )
    return Draft(_text(_merged(old, new, metrics)), caution)


def save(run: RetrievalRun, new: Draft, *, overwrite: bool) -> list[Problem] | None:
    """Write the run's evaluation file. Return its warnings, or None if the old one is kept."""
    path, caution = run.header.files.evaluation.path, new.caution
    if os.path.exists(path) and not overwrite:
        return None
    try:
        if caution and new.needs_backup:
            caution = replace(caution, remedy=f"It is kept as {_back_up(path).name}.")
        write_atomically(path, new.text.encode())
    except OSError as error:
        cause = f"The file could not be written ({error.strerror or error})"
        problem = refuse(
            "not-written", cause, "Check the folder's permissions and free space.", file=path
        ).problem
        raise InputError(run.attribute(problem)) from error
    return [run.attribute(replace(caution, file=str(path)))] if caution else []


def _back_up(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
    return Path(shutil.copy(path, next(name for name in names if not os.path.lexists(name))))


def _merged(old: Document, new: Document, metrics: Document) -> Document:
    """Merge two documents, keeping old keys that ``new`` lacks, also in the manifest and
    combination.
    """
    nested = {
        key: old[key] | new[key]
        for key in ("manifest", "combo_cfg")
        if isinstance(old.get(key), dict)
    }
    return old | new | nested | {"metrics": metrics}


def _text(document: Document) -> str:
    return json.dumps(document, indent=2, sort_keys=True)


def _document(run: RetrievalRun, payloads: dict[str, Payload]) -> Document:
    evaluation = run.evaluate()
    manifest = run.raw_manifest()
    if not isinstance(evaluation.pool, Problem):
        manifest["reference_dataset_names"] = evaluation.cohort.datasets_of(evaluation.pool.members)
    return {
        "task": "slide_retrieval",
        "run_dir": str(run.folder),
        "label_column": run.label_column(),
        "aggregation_level": run.manifest.aggregation_level,
        "combo_cfg": run.manifest.combo_cfg or _combination(run.manifest),
        "manifest": manifest,
        "metrics": payloads,
    }


def _combination(manifest: Manifest) -> dict[str, Any]:
    """Rebuild PathForge's ``combo_cfg`` from the manifest."""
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
