"""From an experiment's attempts, logs and artifacts to its runs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pathforge_core.formats.training.attempts import Attempt
from pathforge_core.model.identity import Identity
from pathforge_core.model.problem import Problem, Severity
from pathforge_core.model.run_summary import Status
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.tasks.classification.source import identity_of, named_apart
from pathforge_core.tasks.source import Search
from pathforge_core.tasks.trained.artifacts import FOLDER, Artifacts
from pathforge_core.tasks.trained.experiment import MEMBERS, Experiment
from pathforge_core.tasks.trained.logs import LogMatch, load_log
from pathforge_core.tasks.trained.run import TrainedRun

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
    tie: LogMatch
    #: The file that states its result.
    file: Stamped
    artifacts: Artifacts | None = None


def by_settings(folder: Identity, attempts: Sequence[Attempt]) -> Iterator[Identity]:
    """Identify combinations by what they are, as another grid gives them other numbers."""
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
    """Give the artifacts to the last success, unless its figures show them to be another's."""
    artifacts, members = Artifacts.of(root / FOLDER), list(members)
    successes = [at for at, member in enumerate(members) if member.attempt.status == "saved"]
    if successes and artifacts.exists:
        last = members[successes[-1]]
        if artifacts.agree_with({**last.tie.logged, objective: last.attempt.value}):
            members[successes[-1]] = last._replace(artifacts=artifacts)
    return members


def runs_of(
    search: Search, experiment: Experiment, members: Sequence[ExperimentMember]
) -> Iterator[TrainedRun]:
    traps = [*experiment.wrong_direction()]
    if artifacts := next(filter(None, (member.artifacts for member in members)), None):
        traps += experiment.absent_class(artifacts)
    experiment = replace(experiment, problems=(*experiment.problems, *traps))
    for identity, attempt, tie, file, artifacts in members:
        yield TrainedRun(
            identity=_standing_for(search, identity, artifacts, experiment),
            project=experiment.file.parent,
            settings=named_apart(attempt.settings),
            files=(file, *(tie.version or ()), *(artifacts or ())),
            thresholds=search.thresholds(),
            part_of=experiment,
            attempt=attempt,
            saved=tie.logged or (artifacts.metrics() if artifacts else {}),
            kept_epoch=attempt.epoch if tie.epoch is None else tie.epoch,
            log_file=tie.version.metrics if tie.version else None,
            artifacts=artifacts,
            problems=tuple(_problems(experiment, attempt, tie)),
        )


def _standing_for(
    search: Search, identity: Identity, artifacts: Artifacts | None, experiment: Experiment
) -> Identity:
    """Let the folder's id open its run. A classifier's folder has a facet under that id instead."""
    if artifacts and experiment.kind != "classification":
        folder, curves = artifacts.folder, artifacts.curves_file.path
        if folder.is_relative_to(search.location.root):
            return replace(identity, whole=identity_of(search, folder, curves).id)
    return identity


def _problems(experiment: Experiment, attempt: Attempt, tie: LogMatch) -> Iterator[Problem]:
    yield from filter(None, [attempt.fault])
    if attempt.status in _OUTCOMES:
        what, remedy, severity = _OUTCOMES[attempt.status]
        own = filter(None, map(attempt.settings.get, ("feature_extraction", "mil", "loss")))
        cause = f"{MEMBERS[experiment.form].title()} {attempt.key} ({' · '.join(own)}) {what}"
        yield Problem(cause.replace(" () ", " "), remedy, severity, detail=attempt.error)
    if attempt.status == "saved" and tie.problem:
        yield tie.problem
    if tie.version and tie.epoch is not None:
        yield from experiment.worst_epoch(load_log(tie.version.metrics), tie.epoch)
