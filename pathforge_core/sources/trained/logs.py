"""Matching log folders to runs by the contents of ``hparams.yaml``, never by a folder's number."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from pathforge_core.formats.training.attempts import Attempt
from pathforge_core.formats.training.logs import Hparams, Log, read_hparams, read_log
from pathforge_core.model.problem import InputError, Problem, warn
from pathforge_core.model.text import natural_key
from pathforge_core.runtime.cache import stored
from pathforge_core.runtime.stamp import Stamped, stamp_named
from pathforge_core.sources.trained.artifacts import are_close

FOLDER = "lightning_logs"

_NO_LOG_REMEDY = "Its objective stands; its other metrics and its training curves are left out."


class Version(NamedTuple):
    """One ``version_N`` folder."""

    metrics: Stamped
    hparams: Stamped

    @property
    def name(self) -> str:
        return self.metrics.path.parent.name

    def parsed_hparams(self) -> Hparams | None:
        with suppress(InputError):
            return _hparams(self.hparams) if self.hparams.exists else None
        return None


@dataclass(frozen=True, slots=True)
class LogMatch:
    """A run's log and its metrics at the kept epoch, or the problem that prevented a match."""

    version: Version | None = None
    epoch: int | None = None
    logged: Mapping[str, float] = field(default_factory=dict)
    problem: Problem | None = None


class Index:
    """The log folders that sibling projects share, by project and combination."""

    def __init__(self, versions: Sequence[Version]) -> None:
        self.unidentified = [version.name for version in versions if not version.parsed_hparams()]
        self._by_project: dict[
            str, dict[tuple[str, ...], dict[tuple[str, ...], list[Version]]]
        ] = {}
        for version in versions:
            if hparams := version.parsed_hparams():
                by_values = self._by_project.setdefault(hparams.project, {})
                alike = by_values.setdefault(tuple(hparams.chosen), {})
                alike.setdefault(tuple(hparams.chosen.values()), []).append(version)

    def matching(self, project: str, settings: Mapping[str, str]) -> list[Version]:
        return [
            version
            for names, by_values in self._by_project.get(project, {}).items()
            for version in by_values.get(tuple(settings.get(name, "") for name in names), ())
        ]

    def of_any_project(self, settings: Mapping[str, str]) -> list[Version]:
        return [each for project in self._by_project for each in self.matching(project, settings)]


def versions_in(root: Path) -> list[Version]:
    try:
        names = sorted(os.listdir(root / FOLDER), key=natural_key)
    except OSError:
        return []
    folders = (root / FOLDER / name for name in names if name.startswith("version_"))
    return [
        Version(stamp_named(at, "metrics.csv"), stamp_named(at, "hparams.yaml")) for at in folders
    ]


def match_logs(
    attempts: Sequence[Attempt],
    candidates: Sequence[Sequence[Version]],
    objective: str,
    unidentified: Sequence[str] = (),
) -> list[LogMatch]:
    """Match each attempt to the one candidate log folder that also recorded its objective value."""
    matches = [
        _match_successful(attempt, versions, objective, unidentified)
        if attempt.status == "saved"
        else LogMatch()
        for attempt, versions in zip(attempts, candidates, strict=True)
    ]
    taken = {log_match.version for log_match in matches}
    for at, (attempt, versions) in enumerate(zip(attempts, candidates, strict=True)):
        if attempt.status != "saved" and len(free := [v for v in versions if v not in taken]) == 1:
            matches[at] = LogMatch(free[0])
    claims = Counter(log_match.version for log_match in matches)
    return [
        _ambiguous([log_match.version])
        if log_match.version and claims[log_match.version] > 1
        else log_match
        for log_match in matches
    ]


@stored
def load_log(file: Stamped) -> Log:
    return read_log(file.path)


@stored
def _hparams(file: Stamped) -> Hparams:
    return read_hparams(file.path)


def _match_successful(
    attempt: Attempt, candidates: Sequence[Version], objective: str, unidentified: Sequence[str]
) -> LogMatch:
    checked = [_match_version(attempt, version, objective) for version in candidates]
    if len(consistent := [log_match for log_match in checked if not log_match.problem]) > 1:
        return _ambiguous([log_match.version for log_match in consistent if log_match.version])
    if consistent or len(checked) == 1:
        return (consistent or checked)[0]
    if checked:
        cause, names = "No log of this run holds its objective", [v.name for v in candidates]
    else:
        hint = "; some have no hparams.yaml that can be read" if unidentified else ""
        cause, names = f"No folder in {FOLDER} is this run's log{hint}", list(unidentified)
    return LogMatch(problem=warn("no-log", cause, _NO_LOG_REMEDY, found=names))


def _match_version(attempt: Attempt, version: Version, objective: str) -> LogMatch:
    try:
        log = load_log(version.metrics)
    except InputError as error:
        return LogMatch(problem=replace(error.problem, severity="warning", remedy=_NO_LOG_REMEDY))
    for epoch in _epochs_with(log, objective, attempt.value):
        if attempt.epoch in (None, epoch):
            return LogMatch(version, epoch, log.validation[epoch])
    if log.is_cut or attempt.epoch not in (None, *log.validation):
        cause = "The log is unfinished, and lacks the kept epoch"
    else:
        cause = "The log has another objective than the results, so it is of another training"
    return LogMatch(problem=warn("unusable-log", cause, _NO_LOG_REMEDY, file=version.metrics.path))


def _epochs_with(log: Log, objective: str, value: float) -> Iterator[int]:
    rows = log.validation.items()
    return (epoch for epoch, row in rows if objective in row and are_close(row[objective], value))


def _ambiguous(versions: Sequence[Version]) -> LogMatch:
    cause = "It is ambiguous which log is this run's, as logs or runs are alike"
    return LogMatch(
        problem=warn(
            "ambiguous-log", cause, _NO_LOG_REMEDY, found=(version.name for version in versions)
        )
    )
