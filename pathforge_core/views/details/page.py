"""What exactly made this run?"""

from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pathforge_core.comparison.training import trained
from pathforge_core.formats.manifest import flat_settings
from pathforge_core.model.problem import InputError, note
from pathforge_core.model.run import Run
from pathforge_core.model.text import count, natural_key
from pathforge_core.sources.engines.run import EngineRun
from pathforge_core.sources.predictions.run import FileRun
from pathforge_core.sources.retrieval import artifacts
from pathforge_core.sources.retrieval.run import RetrievalRun
from pathforge_core.sources.saved.run import SavedRun
from pathforge_core.sources.trained.run import TrainedRun
from pathforge_core.sources.trained.summary_run import SummaryRun
from pathforge_core.tasks.retrieval.payload import pairs
from pathforge_core.views.blocks.gallery import Card, Cards, Sample
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Columns,
    Link,
    Tab,
    Table,
    TableStyle,
    Tabs,
    Text,
    caution,
    view,
)
from pathforge_core.views.details.validation_curves import validation
from pathforge_core.views.shared.gallery import TILES_NEED_SCALE, gallery_block
from pathforge_core.views.shared.ranking_table import STATUSES
from pathforge_core.views.shared.readings import read_as
from pathforge_core.views.shared.request import Request
from pathforge_core.views.shared.training import (
    link_to_artifacts,
    objective_rank,
    training_curves,
    warn_if_not_best,
)
from pathforge_core.workspace.scored_run import ScoredRun


@view
def details(request: Request) -> Iterator[Block]:
    """Show a run's files and settings, and whatever else its source provides."""
    scored = request.selected[0]
    yield Text(_status(scored), "answer")
    yield Text(f"Id {scored.id}, at {scored.run.path}")
    yield from scored.summary.problems
    match run := scored.run:
        case RetrievalRun():
            tabs = {
                "manifest": Tab(
                    "Files and manifest", lambda: _files_and_settings(run, _manifest(run))
                ),
                "saved": Tab("Saved and recomputed", partial(_saved, run)),
                "siblings": Tab("Sibling runs", partial(_siblings, request, run)),
                "representation": Tab("Representation", partial(_representation, request, run)),
            }
            yield Tabs.of(request.choices, tabs)
            return
        case SummaryRun():
            yield from validation(run.artifacts)
            yield _saved_metrics(run.saved_values())
        case EngineRun():
            yield Text("How it was read", "heading")
            yield _key_value_table("columns", run.columns(scored.scope))
        case FileRun():
            yield Text("How it was read", "heading")
            yield Text("\n".join(read_as(scored.summary.resolved_columns)))
            path = request.run_set.catalog.files.path_of(run)
            yield Link("files", {"path": path}, "Change how it is read")
        case SavedRun():
            yield _saved_metrics(run.saved_values())
    yield Text("Files and settings", "heading")
    yield from _files_and_settings(run, run.settings)


def _manifest(run: RetrievalRun) -> dict[str, str]:
    raw = run.raw_manifest()
    lists = {key: count(len(raw[key]), "id") for key in raw if key.endswith("_ids") and raw[key]}
    return flat_settings(raw | lists)


def _saved(run: RetrievalRun) -> Iterator[Block]:
    """List each saved average, and any other value that disagrees, disagreements first."""
    try:
        recomputed = run.recomputed_payloads()
    except InputError:
        recomputed = {}
    rows: list[tuple[Any, ...]] = []
    for key, saved in sorted(run.saved_payloads().items(), key=lambda item: natural_key(item[0])):
        if key not in recomputed:
            rows += [(key, "macro", saved["macro"], np.nan, "not checked")]
            rows += [(key, "micro", saved["micro"], np.nan, "not checked")]
            continue
        rows += [
            (key, *pair, "yes" if pair.agrees else "no")
            for position, pair in enumerate(pairs(saved, recomputed[key]))
            if position < 2 or not pair.agrees
        ]
    if not rows:
        yield caution("No metrics were saved for this run. Save them with metrics --write.", "note")
        return
    yield Text(
        f"On the labels in {run.header.saved_label_column}, for all queries. "
        "Each label's value is checked too, and listed if it differs."
    )
    table = pd.DataFrame(rows, columns=["metric", "figure", "saved", "recomputed", "agrees"])
    table = table.sort_values("agrees", kind="stable", ignore_index=True)
    yield Table(Sheet("saved_against_recomputed", table, decimals=6), rows=60)


def _siblings(request: Request, run: RetrievalRun) -> Iterator[Block]:
    """Compare manifests with the other ``run_*`` folders beside this one, a column for each."""
    runs = (each for each in (run, *request.run_set.runs) if isinstance(each, RetrievalRun))
    beside = [
        other
        for other in runs
        if other.folder.parent == run.folder.parent and other.header.manifest
    ]
    table = pd.DataFrame({each.folder.name: _manifest(each) for each in beside}).fillna("")
    if (table := table[table.nunique(axis=1) > 1]).empty:
        yield caution("No other run folder beside this one has a different manifest.", "note")
    else:
        yield Table(Sheet("siblings", table.rename_axis("key").reset_index()))


def _representation(request: Request, run: RetrievalRun) -> Iterator[Block]:
    folders = request.run_set.pictures(run).artifact_folders
    samples = artifacts.cached_samples(run, folders)
    usual = artifacts.first_represented(run, samples, folders)
    explanation = (
        f"PathForge caches {run.manifest.representation_id} at {run.manifest.tiling_id} in "
        "slide_retrieval/ of a dataset's artifacts folder."
    )
    if not samples:
        yield note(
            "no-representation",
            "No cached representation was found",
            f"{explanation} Give the config, or `artifacts_dir`.",
        )
        return
    yield (sample := request.choices.pick("Sample", "sample", samples, usual or None))
    if not (representation := artifacts.representation_of(run, sample.value, folders)):
        yield note(
            "no-representation",
            "This sample has no cached representation for this run",
            explanation,
        )
        if usual:
            yield Link("details", {"sample": usual, "view": "representation"}, "Show one that has")
        return
    properties = {
        "shape": " × ".join(map(str, representation.shape)),
        "selected patches": str(len(representation.corners)),
    }
    properties |= {
        "slides": ", ".join(representation.slides),
        **flat_settings(representation.parameters),
    }
    table = _key_value_table(
        "representation", {key: value for key, value in properties.items() if value}
    )
    slides = Cards([Card(Sample(row["slide"])) for row in run.slide_rows(sample.value)])
    yield Columns([[table], [gallery_block(request, "tiles", slides, layout="enlarged")]])
    yield Text(TILES_NEED_SCALE)


@view
def trained_details(request: Request) -> Iterator[Block]:
    ((scored, run),) = trained(request.selected[:1])
    yield Text(_trained_headline(request, scored, run), "answer")
    yield from scored.summary.problems
    if run.artifacts:
        yield from warn_if_not_best(request, scored, run)
        yield from view(validation)(run.artifacts).blocks
    if run.log_file:
        yield from training_curves(request, [scored])
    if not run.artifacts:
        yield from link_to_artifacts(request, "details")
    if run.saved:
        yield _saved_metrics(run.saved)
    yield Text("Files and settings", "heading")
    yield Text(f"Id {scored.id}, at {run.path}")
    yield from _files_and_settings(run, run.settings)


def _trained_headline(request: Request, scored: ScoredRun, run: TrainedRun) -> str:
    if scored.summary.status != "saved":
        return _status(scored)
    metric = run.objective()
    epoch = "" if run.kept_epoch is None else f" at epoch {run.kept_epoch}"
    place, total = objective_rank(request, scored, run)
    figure = f"{metric.title} of {scored.value(metric):.3f}{epoch}"
    return f"{scored.name} has {figure}, and ranks {place:,} of {total:,}."


def _status(scored: ScoredRun) -> str:
    return f"Status {scored.summary.status}: {STATUSES[scored.summary.status]}."


def _saved_metrics(values: Mapping[str, float]) -> Table:
    saved = pd.Series(values, name="saved", dtype=float).rename_axis("metric")
    return Table(Sheet("saved_metrics", saved.reset_index()))


def _key_value_table(name: str, values: Mapping[str, str]) -> Table:
    return Table(
        Sheet(name, pd.DataFrame(list(values.items()), columns=["key", "value"])),
        rows=60,
        style=TableStyle(styles={"key": "name", "value": "name"}),
    )


def _files_and_settings(run: Run, settings: Mapping[str, str]) -> Iterator[Block]:
    rows = [
        (file.path.name, file.size, f"{datetime.fromtimestamp(file.modified / 1e9):%Y-%m-%d %H:%M}")
        for file in run.files
        if file.exists
    ]
    yield Table(Sheet("files", pd.DataFrame(rows, columns=["file", "bytes", "modified"])))
    if settings:
        yield _key_value_table("manifest", settings)
