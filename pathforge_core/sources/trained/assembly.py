"""Building an experiment's runs from its attempts, logs and artifacts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pathforge_core.formats.training.attempts import Attempt
from pathforge_core.model.identity import Identity
from pathforge_core.model.problem import Problem, Severity, warn
from pathforge_core.model.run_summary import Status
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.sources.identities import identity_of, named_apart
from pathforge_core.sources.source import Search
from pathforge_core.sources.trained.artifacts import FOLDER, Artifacts
from pathforge_core.sources.trained.experiment import MEMBERS, Experiment
from pathforge_core.sources.trained.logs import LogMatch, load_log
from pathforge_core.sources.trained.run import TrainedRun
from pathforge_core.sources.trained.summary_run import SummaryRun

_OUTCOMES: dict[Status, tuple[str, str, Severity]] = {
    "failed": ("failed", "Mend the cause and run it again, or take it out of the config.", "error"),
    "no result": (
        "has no result, as its value is infinite or missing",
        "PathForge saves a trial so when it is pruned or crashes; its console output says which.",
        "warning",
    ),
    "skipped": ("was skipped", "Mend the cause and run it again.", "note"),
}


class ExperimentMember(NamedTuple):
    identity: Identity
    attempt: Attempt
    log_match: LogMatch
    #: The file that states its result.
    file: Stamped
    artifacts: Artifacts | None = None


def by_settings(folder: Identity, attempts: Sequence[Attempt]) -> Iterator[Identity]:
    """Derive identities from the settings, because combination numbers change with the grid."""
    seen: Counter[str] = Counter()
    for attempt in attempts:
        seen[settings := ascii(sorted(attempt.settings.items()))] += 1
        name = f"{attempt.settings.get('mil', '')} {attempt.settings.get('feature_extraction', '')}"
        yield replace(
            folder.part(name, f"{settings}{seen[settings]}"),
            nickname=f"combination {attempt.key}",
            whole="",
        )


def with_shared_artifacts(
    members: Sequence[ExperimentMember], root: Path, objective: str
) -> list[ExperimentMember]:
    """Assign the artifacts to the last successful run, unless their metrics contradict its own."""
    artifacts, members = Artifacts.of(root / FOLDER), list(members)
    successes = [at for at, member in enumerate(members) if member.attempt.status == "saved"]
    if successes and artifacts.exists:
        last = members[successes[-1]]
        if artifacts.agree_with({**last.log_match.logged, objective: last.attempt.value}):
            members[successes[-1]] = last._replace(artifacts=artifacts)
    return members


def runs_of(
    search: Search, experiment: Experiment, members: Sequence[ExperimentMember]
) -> Iterator[TrainedRun]:
    problems = [*experiment.wrong_direction()]
    if artifacts := next(filter(None, (member.artifacts for member in members)), None):
        problems += experiment.absent_class(artifacts)
    experiment = replace(experiment, problems=(*experiment.problems, *problems))
    for identity, attempt, log_match, file, artifacts in members:
        run = TrainedRun(
            identity=identity,
            project=experiment.file.parent,
            settings=named_apart(attempt.settings),
            files=(file, *(log_match.version or ()), *(artifacts or ())),
            thresholds=search.thresholds(),
            part_of=experiment,
            attempt=attempt,
            saved=log_match.logged or (artifacts.metrics() if artifacts else {}),
            kept_epoch=attempt.epoch if log_match.epoch is None else log_match.epoch,
            log_file=log_match.version.metrics if log_match.version else None,
            artifacts=artifacts,
            problems=tuple(_problems(experiment, attempt, log_match)),
        )
        yield _with_folder_id(search, run, members)


def _with_folder_id(
    search: Search, run: TrainedRun, members: Sequence[ExperimentMember]
) -> TrainedRun:
    """Let the id of a run's artifacts folder open the run or, for a classifier, its matrix."""
    artifacts, experiment = run.artifacts, run.part_of
    if not artifacts or not artifacts.folder.is_relative_to(search.location.root):
        return run
    identity = identity_of(search, artifacts.folder, artifacts.curves_file.path)
    if experiment.kind != "classification":
        return replace(run, identity=replace(run.identity, whole=identity.id))
    sign = experiment.metric.sign
    better = sum(sign * each.attempt.value > sign * run.attempt.value for each in members)
    name = " · ".join(filter(None, map(run.settings.get, run.task.named_by)))
    not_best = warn(
        "not-the-winner",
        f"This is the last {MEMBERS[experiment.form]} that succeeded ({name}), and not the "
        f"winner: it is number {better + 1} by {experiment.objective}",
        "For the ranking of all, choose Trained models, or use pathforge-dashboard runs.",
    )
    matrix = SummaryRun(
        identity=replace(identity, goes_by_nickname=True),
        project=run.project,
        settings=run.settings,
        files=tuple(artifacts),
        thresholds=run.thresholds,
        artifacts=artifacts,
        problems=(not_best,) if better and experiment.form != "study" else (),
    )
    return replace(run, matrix=matrix)


def _problems(experiment: Experiment, attempt: Attempt, log_match: LogMatch) -> Iterator[Problem]:
    yield from filter(None, [attempt.fault])
    if attempt.status in _OUTCOMES:
        what, remedy, severity = _OUTCOMES[attempt.status]
        names = filter(None, map(attempt.settings.get, ("feature_extraction", "mil", "loss")))
        cause = f"{MEMBERS[experiment.form].title()} {attempt.key} ({' · '.join(names)}) {what}"
        yield Problem(
            "attempt-failed", cause.replace(" () ", " "), remedy, severity, detail=attempt.error
        )
    if attempt.status == "saved" and log_match.problem:
        yield log_match.problem
    if log_match.version and log_match.epoch is not None:
        yield from experiment.worst_epoch(load_log(log_match.version.metrics), log_match.epoch)
