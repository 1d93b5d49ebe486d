"""Finding Optuna studies. Each trial has a folder of its own logs and artifacts."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pathforge_core.formats.training.attempts import Attempt
from pathforge_core.formats.training.logs import Hparams
from pathforge_core.formats.training.results import STUDY_FILE, Results
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.run import Run
from pathforge_core.runtime.stamp import Stamped, stamp_named
from pathforge_core.sources.source import Listing, Search, Source
from pathforge_core.sources.trained import logs
from pathforge_core.sources.trained.artifacts import FOLDER, Artifacts
from pathforge_core.sources.trained.assembly import ExperimentMember, runs_of
from pathforge_core.sources.trained.benchmarks import load_results, other_than_results
from pathforge_core.sources.trained.experiment import Experiment

_TRIAL = re.compile(r"trial_([0-9]{6,9})")
_NO_RESULTS = Results("", "", "", (), None)
_NO_HPARAMS = Hparams("", "", {}, "", "", "")


def _claims(listing: Listing) -> bool:
    """Claim a study's folder. One that is still running has trials but no table yet."""
    if not listing.holds(STUDY_FILE) and "trials" not in listing.folders:
        return False
    trials = _trial_folders(listing.path).values()
    has_logs = any(os.path.isdir(trial / logs.FOLDER) for trial in trials)
    try:
        return has_logs or bool(load_results(stamp_named(listing.path, STUDY_FILE)).kind)
    except InputError:
        return False


def _find(search: Search, listings: Sequence[Listing]) -> Iterator[Run | Problem]:
    for listing in listings:
        file, results = _table(listing), _NO_RESULTS
        try:
            results = load_results(file) if file.exists else results
        except InputError as error:
            yield error.problem
        yield from _trials(search, listing.path, file, results)


def _table(listing: Listing) -> Stamped:
    """Return PathForge's table of trials, or else Optuna's briefer ``<study>_results.csv``."""
    others = [name.lower() for name in listing.files if name.lower().endswith("_results.csv")]
    return stamp_named(listing.path, STUDY_FILE, *others)


def _trials(search: Search, folder: Path, file: Stamped, results: Results) -> Iterator[Run]:
    folders = _trial_folders(folder)
    versions = {key: logs.versions_in(trial) for key, trial in folders.items()}
    newest = (each[-1].parsed_hparams() for each in versions.values() if each)
    hparams = next(filter(None, newest), _NO_HPARAMS)
    by_mode = {"min": True, "max": False}.get(hparams.mode)
    experiment = Experiment(
        name=search.shown(folder),
        form="study",
        file=file.path,
        kind=results.kind or hparams.kind,
        objective=results.objective or hparams.objective,
        monitor=hparams.monitor,
        ranked_lowest_first=by_mode
        if results.ranks_lowest_first is None
        else results.ranks_lowest_first,
    )
    known_keys = {attempt.key for attempt in results.attempts}
    attempts = [
        *results.attempts,
        *(_unlisted(k, versions[k]) for k in folders if k not in known_keys),
    ]
    candidates = [_candidate_logs(attempt, versions.get(attempt.key, [])) for attempt in attempts]
    members = []
    for attempt, log_match in zip(
        attempts, logs.match_logs(attempts, candidates, experiment.metric.name), strict=True
    ):
        trial = folders.get(attempt.key) or folder / "trials" / f"trial_{attempt.key:0>6}"
        identity = search.identify(folder, trial, name := f"trial {attempt.key}", name)
        artifacts = Artifacts.of(trial / FOLDER)
        values = {**log_match.logged, experiment.metric.name: attempt.value}
        belongs_to_trial = attempt.status == "saved" and artifacts.agree_with(values) is not False
        trial_artifacts = artifacts if belongs_to_trial and artifacts.exists else None
        members.append(
            ExperimentMember(
                replace(identity, goes_by_nickname=True), attempt, log_match, file, trial_artifacts
            )
        )
    return runs_of(search, experiment, members)


def _trial_folders(study: Path) -> dict[str, Path]:
    try:
        matches = map(_TRIAL.fullmatch, sorted(os.listdir(study / "trials")))
    except OSError:
        return {}
    return {str(int(match[1])): study / "trials" / match[0] for match in matches if match}


def _unlisted(key: str, versions: Sequence[logs.Version]) -> Attempt:
    hparams = versions[-1].parsed_hparams() if versions else None
    return Attempt(key, hparams.chosen if hparams else {}, "running")


def _candidate_logs(attempt: Attempt, versions: Sequence[logs.Version]) -> Sequence[logs.Version]:
    """Select a trial's logs by their settings, because a repeated study leaves several in one
    folder.
    """
    return logs.Index(versions).of_any_project(attempt.settings) if len(versions) > 1 else versions


STUDIES = Source(_claims, _find, leaves=other_than_results)
