"""Finding distributed execution plans.

For a retrieval plan only the failures are reported here. The retrieval source finds its runs.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pathforge_core.formats.config import Config, read_config
from pathforge_core.formats.training import plans
from pathforge_core.formats.training.attempts import Attempt, attempt, kind_of, plain_settings
from pathforge_core.formats.training.plans import PLAN_FILE, Item, Progress
from pathforge_core.model.problem import InputError, Problem, note, some
from pathforge_core.model.run import Run
from pathforge_core.model.text import count
from pathforge_core.runtime.cache import read_cached
from pathforge_core.runtime.stamp import Stamped, stamp, stamp_named
from pathforge_core.sources.location import relocate
from pathforge_core.sources.source import Listing, Search, Source
from pathforge_core.sources.trained import logs
from pathforge_core.sources.trained.assembly import ExperimentMember, runs_of, with_shared_artifacts
from pathforge_core.sources.trained.experiment import Experiment

SNAPSHOT = "config.snapshot.yaml"


class _Job(NamedTuple):
    attempt: Attempt
    file: Stamped
    finished: str = ""


def _claims(listing: Listing) -> bool:
    return listing.holds(PLAN_FILE) and listing.holds("benchmark.jsonl", "features.jsonl")


def _find(search: Search, listings: Sequence[Listing]) -> Iterator[Run | Problem]:
    for listing in listings:
        try:
            yield from _plan(search, listing.path)
        except InputError as error:
            yield error.problem


def _plan(search: Search, folder: Path) -> Iterator[Run | Problem]:
    read_cached(plans.check_plan, file := stamp_named(folder, PLAN_FILE))
    features, jobs = (list(_jobs(folder, f"{stage}.jsonl")) for stage in ("features", "benchmark"))
    yield from _failures(features, "feature job", file.path)
    try:
        config = read_cached(read_config, stamp_named(folder, SNAPSHOT))
    except InputError:
        yield from _failures(jobs, "benchmark job", file.path)
        raise
    if not (kind := kind_of(config.experiment.task)):
        yield from _failures(jobs, "benchmark job", file.path)
        if unfinished := sum(job.attempt.status in ("waiting", "running") for job in jobs):
            cause = f"{unfinished:,} of the plan's {count(len(jobs), 'job')} have not ended"
            yield note("jobs-pending", cause, "Their runs appear when they do.", file=file.path)
        return
    experiment = Experiment(
        name=search.shown(folder),
        form="plan",
        file=file.path,
        kind=kind,
        objective=config.mil.best_epoch_based_on,
        monitor=config.mil.best_epoch_based_on,
        feature_jobs=tuple(Counter(_as_job(job.attempt).status for job in features).items()),
    )
    yield from _runs(search, experiment, config, sorted(jobs, key=lambda job: job.finished))


def _runs(
    search: Search, experiment: Experiment, config: Config, jobs: Sequence[_Job]
) -> Iterator[Run]:
    folder, configured_root = experiment.file.parent, config.experiment.project_root
    root = (
        configured_root
        and (relocate(configured_root, folder) or relocate(configured_root, folder.parent))
    ) or folder / "runs"
    index, objective = logs.Index(logs.versions_in(root)), experiment.metric.name
    attempts, project = [job.attempt for job in jobs], config.experiment.project_name
    candidates = [index.matching(f"{project}__{each.key}", each.settings) for each in attempts]
    members = []
    for job, log_match in zip(
        jobs, logs.match_logs(attempts, candidates, objective, index.unidentified), strict=True
    ):
        key = job.attempt.key
        identity = search.identify(folder, _status_path(folder, key), key[-16:], key)
        members.append(ExperimentMember(identity, job.attempt, log_match, job.file))
    return runs_of(search, experiment, with_shared_artifacts(members, root, objective))


def _jobs(folder: Path, listing: str) -> Iterator[_Job]:
    table = stamp(folder / "results" / "distributed_results.csv")
    is_collected = table.exists and not (folder / "status").is_dir()
    collected = read_cached(plans.read_collected, table) if is_collected else {}
    for item in read_cached(plans.read_items, stamp_named(folder, listing)):
        file = table if is_collected else stamp(_status_path(folder, item.work_id))
        try:
            if item.fault:
                raise InputError(item.fault)
            if file.exists and not is_collected:
                yield _job(item, read_cached(plans.read_progress, file), file)
            else:
                yield _job(item, collected.get(item.work_id), file)
        except InputError as error:
            settings = plain_settings(item.combination)
            yield _Job(Attempt(item.work_id, settings, "unreadable", fault=error.problem), file)


def _job(item: Item, progress: Progress | None, file: Stamped) -> _Job:
    progress = progress or Progress(state="waiting")
    output = progress.output
    parsed = attempt(
        item.work_id,
        item.combination,
        (progress.state == "success" and output.status) or progress.state,
        math.nan if output.objective_value is None else output.objective_value,
        output.checkpoint_path or "",
        progress.error or output.error or "",
    )
    return _Job(parsed, file, progress.finished_at or "")


def _as_job(done: Attempt) -> Attempt:
    """Count a job that trains nothing as successful, although it has no objective value."""
    return replace(done, status="saved") if done.status == "no result" else done


def _status_path(folder: Path, work_id: str) -> Path:
    return folder / "status" / Path(f"{work_id}.json").name


def _failures(jobs: Sequence[_Job], noun: str, file: Path) -> Iterator[Problem]:
    yield from filter(None, (job.attempt.fault for job in jobs))
    by_error: dict[str, list[str]] = {}
    for job in jobs:
        if job.attempt.status == "failed":
            by_error.setdefault(job.attempt.error, []).append(job.attempt.key)
    for error, keys in by_error.items():
        cause = f"{count(len(keys), noun)} of the plan failed"
        remedy = "Mend the cause and start them again; what depends on them cannot run."
        yield Problem(
            "jobs-failed", cause, remedy, file=str(file), examples=some(keys), detail=error
        )


PLANS = Source(_claims, _find, leaves=lambda listing: listing.files)
