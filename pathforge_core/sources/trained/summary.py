"""Finding the ``training_artifacts`` folders that belong to no trained model."""

import math
from collections.abc import Iterator, Sequence

from pathforge_core.formats.training.artifacts import (
    CURVES_FILE,
    METRICS_FILE,
    ClassCurves,
    SurvivalCurves,
)
from pathforge_core.formats.training.attempts import Attempt
from pathforge_core.model.identity import Identity
from pathforge_core.model.problem import Problem, warn
from pathforge_core.model.run import Run
from pathforge_core.runtime.stamp import stamp_named
from pathforge_core.sources.identities import identity_of, settings_of
from pathforge_core.sources.source import Listing, Search, Source
from pathforge_core.sources.trained.artifacts import FOLDER, Artifacts
from pathforge_core.sources.trained.assembly import ExperimentMember, runs_of
from pathforge_core.sources.trained.experiment import Experiment
from pathforge_core.sources.trained.logs import LogMatch
from pathforge_core.sources.trained.run import TrainedRun
from pathforge_core.sources.trained.summary_run import SummaryRun

_UNMATCHED = warn(
    "stray-artifacts",
    "These artifacts could not be matched to a run beside them, and stand alone",
    "They are of the last run that succeeded there, which need not be the best.",
)


def _claims(listing: Listing) -> bool:
    if listing.only or listing.path.name == FOLDER:
        return listing.holds(CURVES_FILE, METRICS_FILE)
    return listing.holds(CURVES_FILE)


def _find(search: Search, listings: Sequence[Listing]) -> Iterator[Run]:
    trained = [run for run in search.runs if isinstance(run, TrainedRun)]
    owned = {run.artifacts.folder for run in trained if run.artifacts}
    studies = {run.project / "trials" for run in trained if run.part_of.form == "study"}
    roots = {root for run in trained for root in (run.project.parent, run.project / "runs")}
    for folder in (listing.path for listing in listings if listing.path not in owned):
        artifacts = Artifacts.of(folder)
        is_stray = folder.parent in roots or folder.parent.parent in studies
        identity = identity_of(search, folder, artifacts.curves_file.path)
        yield _standalone_run(search, identity, artifacts, (_UNMATCHED,) if is_stray else ())


def _standalone_run(
    search: Search, identity: Identity, artifacts: Artifacts, warnings: tuple[Problem, ...]
) -> Run:
    manifest = stamp_named(artifacts.folder, "manifest.json")
    (settings, problems), curves = settings_of(manifest), artifacts.readable_curves()
    if curves is None or isinstance(curves, ClassCurves):
        return SummaryRun(
            identity=identity,
            project=search.location.project_of(artifacts.folder),
            settings=settings,
            files=(*artifacts, manifest),
            thresholds=search.thresholds(),
            artifacts=artifacts,
            problems=(*problems, *warnings),
        )
    kind, usual = (
        ("survival", "c_index") if isinstance(curves, SurvivalCurves) else ("regression", "mae")
    )
    experiment = Experiment(
        name=search.shown(artifacts.folder),
        form="benchmark",
        file=artifacts.metrics_file.path,
        kind=kind,
        objective=usual,
        monitor="",
        problems=(*problems, *warnings),
    )
    attempt = Attempt("0", settings, "saved", artifacts.metrics().get(usual, math.nan))
    member = ExperimentMember(identity, attempt, LogMatch(), manifest, artifacts)
    return next(runs_of(search, experiment, [member]))


def _leaves(listing: Listing) -> list[str]:
    return [name for name in listing.files if name.lower() not in (CURVES_FILE, METRICS_FILE)]


TRAINING_SUMMARIES = Source(_claims, _find, leaves=_leaves)
