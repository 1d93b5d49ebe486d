"""Runs made from a ``training_artifacts`` folder alone.

A classifier's folder is a classification run, whose samples are rebuilt from its confusion
matrix. If the folder belongs to a trained model, the run is derived from that model. Links,
``classify`` and the Python API can still reach it by its own id.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pathforge_core.formats.training.artifacts import (
    CURVES_FILE,
    METRICS_FILE,
    ClassCurves,
    SurvivalCurves,
)
from pathforge_core.formats.training.attempts import Attempt
from pathforge_core.model.evaluation import fingerprint
from pathforge_core.model.identity import Identity
from pathforge_core.model.problem import Problem, warn
from pathforge_core.model.run import Run
from pathforge_core.model.run_summary import ComparabilityKey, RunSummary
from pathforge_core.model.scope import Scope
from pathforge_core.runtime.stamp import stamp_named
from pathforge_core.sources.identities import identity_of, settings_of
from pathforge_core.sources.source import Listing, Search, Source
from pathforge_core.sources.trained.artifacts import FOLDER, Artifacts
from pathforge_core.sources.trained.assembly import ExperimentMember, runs_of
from pathforge_core.sources.trained.experiment import MEMBERS, Experiment
from pathforge_core.sources.trained.logs import LogMatch
from pathforge_core.sources.trained.matrix import ExpandedMatrix, expanded_matrix, sample_count
from pathforge_core.sources.trained.run import TrainedRun
from pathforge_core.tasks.classification.task import CLASSIFICATION

_UNMATCHED = warn(
    "These artifacts could not be matched to a run beside them, and stand alone",
    "They are of the last run that succeeded there, which need not be the best.",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class SummaryRun(Run):
    task = CLASSIFICATION
    lists_samples = False

    artifacts: Artifacts
    problems: tuple[Problem, ...]

    def saved_values(self) -> Mapping[str, float]:
        return self.artifacts.metrics()

    def preliminary_summary(self, scope: Scope) -> RunSummary:
        return RunSummary(
            "saved", problems=tuple(map(self.attribute, self.problems)), is_final=False
        )

    def _read(self, label_column: str) -> ExpandedMatrix:
        return expanded_matrix(self.artifacts, self.id, self.groups)

    def _score(self, scope: Scope) -> RunSummary:
        evaluation = self.load().categorical()
        problems = (*self.problems, *evaluation.problems)
        if not evaluation.problems:
            # The samples have no ids, so equal class sizes are the only evidence of a common test
            # set.
            sizes = fingerprint([str(np.bincount(evaluation.truth))])
            comparability = ComparabilityKey(sample_count=len(evaluation.truth), samples=sizes)
            return RunSummary("saved", comparability, problems, is_recomputed=True)
        saved = {} if self.has_altered_labels else self.artifacts.metrics()
        accuracies = (saved.get(name, math.nan) for name in ("balanced_accuracy", "accuracy"))
        values = {"accuracy": (next(accuracies), next(accuracies))}
        if len(evaluation.labels) > 1:  # With two classes in all, PathForge's F1 is of class 1.
            values["macro_f1"] = saved.get("f1", math.nan), math.nan
        return RunSummary(
            "saved",
            ComparabilityKey(sample_count=sample_count(self.artifacts)),
            problems,
            saved=values,
        )


def _claims(listing: Listing) -> bool:
    if listing.only or listing.path.name == FOLDER:
        return listing.holds(CURVES_FILE, METRICS_FILE)
    return listing.holds(CURVES_FILE)


def _find(search: Search, listings: Sequence[Listing]) -> Iterator[Run]:
    trained = [run for run in search.runs if isinstance(run, TrainedRun)]
    owners = {run.artifacts.folder: run for run in trained if run.artifacts}
    studies = {run.project / "trials" for run in trained if run.part_of.form == "study"}
    roots = {root for run in trained for root in (run.project.parent, run.project / "runs")}
    for folder in (listing.path for listing in listings):
        artifacts, owner = Artifacts.of(folder), owners.get(folder)
        identity = identity_of(search, folder, artifacts.curves_file.path)
        if owner and owner.part_of.kind == "classification":
            yield _derived_run(identity, artifacts, owner, trained)
        elif not owner:
            is_stray = folder.parent in roots or folder.parent.parent in studies
            yield _standalone_run(search, identity, artifacts, (_UNMATCHED,) if is_stray else ())


def _derived_run(
    identity: Identity, artifacts: Artifacts, owner: TrainedRun, all_runs: Sequence[TrainedRun]
) -> Run:
    experiment, names = owner.part_of, filter(None, map(owner.settings.get, owner.task.named_by))
    name = owner.identity.nickname if owner.identity.goes_by_nickname else " · ".join(names)
    remedy = "The command runs, and the task Trained models, rank them all."
    problems = []
    if experiment.form != "study":
        signed_value = experiment.metric.sign * owner.attempt.value
        values = (run.attempt.value for run in all_runs if run.experiment == owner.experiment)
        if better := sum(experiment.metric.sign * value > signed_value for value in values):
            cause = (
                f"This is the last {MEMBERS[experiment.form]} that succeeded ({name}), and not the "
                f"winner: it is number {better + 1} by {experiment.objective}"
            )
            problems.append(warn(cause, remedy))
    return SummaryRun(
        identity=replace(identity, derived_from=owner.id, goes_by_nickname=True),
        project=owner.project,
        settings=owner.settings,
        files=tuple(artifacts),
        thresholds=owner.thresholds,
        artifacts=artifacts,
        problems=tuple(problems),
    )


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
