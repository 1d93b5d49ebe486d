"""Tying log folders to runs: by what ``hparams.yaml`` says, never by a folder's number."""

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
from pathforge_core.tasks.trained.artifacts import are_close

FOLDER = "lightning_logs"

_WITHOUT = "Its objective stands; its other metrics and its training curves are left out."


class Version(NamedTuple):
    """One ``version_N`` folder."""

    metrics: Stamped
    hparams: Stamped

    @property
    def name(self) -> str:
        return self.metrics.path.parent.name

    def said(self) -> Hparams | None:
        with suppress(InputError):
            return _hparams(self.hparams) if self.hparams.exists else None
        return None


@dataclass(frozen=True, slots=True)
class LogMatch:
    """A run's log, and what it holds at the kept epoch; or why it has neither."""

    version: Version | None = None
    epoch: int | None = None
    logged: Mapping[str, float] = field(default_factory=dict)
    problem: Problem | None = None


class Index:
    """The log folders that sibling projects share, by project and combination."""

    def __init__(self, versions: Sequence[Version]) -> None:
        self.nameless = [version.name for version in versions if not version.said()]
        self._by_project: dict[
            str, dict[tuple[str, ...], dict[tuple[str, ...], list[Version]]]
        ] = {}
        for version in versions:
            if said := version.said():
                by_values = self._by_project.setdefault(said.project, {})
                alike = by_values.setdefault(tuple(said.chosen), {})
                alike.setdefault(tuple(said.chosen.values()), []).append(version)

    def fitting(self, project: str, settings: Mapping[str, str]) -> list[Version]:
        return [
            version
            for names, by_values in self._by_project.get(project, {}).items()
            for version in by_values.get(tuple(settings.get(name, "") for name in names), ())
        ]

    def of_any_project(self, settings: Mapping[str, str]) -> list[Version]:
        return [each for project in self._by_project for each in self.fitting(project, settings)]


def versions_in(root: Path) -> list[Version]:
    try:
        names = sorted(os.listdir(root / FOLDER), key=natural_key)
    except OSError:
        return []
    folders = (root / FOLDER / name for name in names if name.startswith("version_"))
    return [
        Version(stamp_named(at, "metrics.csv"), stamp_named(at, "hparams.yaml")) for at in folders
    ]


def ties(
    attempts: Sequence[Attempt],
    candidates: Sequence[Sequence[Version]],
    objective: str,
    nameless: Sequence[str] = (),
) -> list[LogMatch]:
    """Of the folders that name a run, take the one that also logged its objective."""
    found = [
        _of_success(attempt, own, objective, nameless) if attempt.status == "saved" else LogMatch()
        for attempt, own in zip(attempts, candidates, strict=True)
    ]
    taken = {tie.version for tie in found}
    for at, (attempt, own) in enumerate(zip(attempts, candidates, strict=True)):
        if attempt.status != "saved" and len(free := [v for v in own if v not in taken]) == 1:
            found[at] = LogMatch(free[0])
    claims = Counter(tie.version for tie in found)
    return [
        _ambiguous([tie.version]) if tie.version and claims[tie.version] > 1 else tie
        for tie in found
    ]


@stored
def load_log(file: Stamped) -> Log:
    return read_log(file.path)


@stored
def _hparams(file: Stamped) -> Hparams:
    return read_hparams(file.path)


def _of_success(
    attempt: Attempt, candidates: Sequence[Version], objective: str, nameless: Sequence[str]
) -> LogMatch:
    checked = [_checked(attempt, version, objective) for version in candidates]
    if len(sound := [tie for tie in checked if not tie.problem]) > 1:
        return _ambiguous([tie.version for tie in sound if tie.version])
    if sound or len(checked) == 1:
        return (sound or checked)[0]
    if checked:
        cause, names = "No log of this run holds its objective", [v.name for v in candidates]
    else:
        lack = "; some have no hparams.yaml that can be read" * bool(nameless)
        cause, names = f"No folder in {FOLDER} is this run's log{lack}", list(nameless)
    return LogMatch(problem=warn(cause, _WITHOUT, found=names))


def _checked(attempt: Attempt, version: Version, objective: str) -> LogMatch:
    try:
        log = load_log(version.metrics)
    except InputError as error:
        return LogMatch(problem=replace(error.problem, severity="warning", remedy=_WITHOUT))
    for epoch in _epochs_with(log, objective, attempt.value):
        if attempt.epoch in (None, epoch):
            return LogMatch(version, epoch, log.validation[epoch])
    if log.is_cut or attempt.epoch not in (None, *log.validation):
        cause = "The log is unfinished, and lacks the kept epoch"
    else:
        cause = "The log has another objective than the results, so it is of another training"
    return LogMatch(problem=warn(cause, _WITHOUT, file=version.metrics.path))


def _epochs_with(log: Log, objective: str, value: float) -> Iterator[int]:
    rows = log.validation.items()
    return (epoch for epoch, row in rows if objective in row and are_close(row[objective], value))


def _ambiguous(versions: Sequence[Version]) -> LogMatch:
    cause = "It is ambiguous which log is this run's, as logs or runs are alike"
    return LogMatch(problem=warn(cause, _WITHOUT, found=(version.name for version in versions)))
