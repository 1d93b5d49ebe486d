"""The runs under a location at one moment, reusing those whose files have not changed."""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pathforge_core.formats.project_files import ProjectInfo, read_project_info
from pathforge_core.model.options import Options
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.run import Identity, Run, run_id
from pathforge_core.runtime.cache import remembered
from pathforge_core.runtime.stamp import Stamped, stamp, stamp_named
from pathforge_core.tasks.classification.briefs import Brief, briefs_of
from pathforge_core.tasks.classification.run import ClassifierRun
from pathforge_core.tasks.retrieval.header import Header, RunFiles, read_header
from pathforge_core.tasks.retrieval.run import Context, RetrievalRun
from pathforge_core.workspace.location import CLASSIFIER_FOLDER, EXPECTED, Location
from pathforge_core.workspace.sources import discover, project_of

DEFAULT_LABEL_COLUMN = "category"
#: File names that say less about a run than its folder's name does.
_GENERIC_NAMES = ("predictions", "preds", "results", "scores", "training_artifacts")


@dataclass(frozen=True, slots=True)
class Catalog:
    """Two catalogs are equal when nothing changed between them."""

    runs: tuple[Run, ...] = ()
    #: Each project's ``benchmark_results.csv``.
    logs: tuple[Stamped, ...] = ()
    problems: tuple[Problem, ...] = ()
    synthetic: bool = False


def scan(location: Location, options: Options, before: Catalog) -> Catalog:
    found = discover(location)
    known = {run.id: run for run in before.runs}

    @cache
    def site(project: Path) -> _Site:
        return _Site(location, options, project, known)

    by_project: dict[Path, list[Path]] = {}
    for folder in found.retrieval:
        by_project.setdefault(project_of(folder, location.root), []).append(folder)
    runs: list[Run] = []
    for project, folders in by_project.items():
        name = os.path.relpath(project, location.root) if len(by_project) > 1 else ""
        runs += _retrieval_runs(site(project), folders, name)
    briefs, notes = briefs_of(found.classifiers, location, options)
    for brief in briefs:
        runs.append(_classifier_run(site(project_of(brief.files.path, location.root)), brief))
    problems = found.problems + notes
    if not runs:
        problems.append(Problem("No run was found here", EXPECTED, file=location.root.name))
    projects = {*found.projects, *(run.project for run in runs)}
    logs = [stamp_named(project, "benchmark_results.csv") for project in sorted(found.projects)]
    return Catalog(
        runs=tuple(sorted(runs, key=lambda run: run.path)),
        logs=tuple(log for log in logs if log.exists),
        problems=tuple(problem.placed(location.base) for problem in problems),
        synthetic=any(site(project).info.synthetic for project in projects),
    )


class _Site:
    """What the runs of one project share while they are being listed."""

    def __init__(
        self, location: Location, options: Options, project: Path, known: dict[str, Run]
    ) -> None:
        self.location, self.options, self.project, self.known = location, options, project, known
        self.info = _info(stamp_named(project, "project.json"))

    def identify(self, path: Path, name: str, nickname: str) -> Identity:
        from_root = path.relative_to(self.location.root).as_posix()
        origin = f"{self.info.project_name}\n{self.info.created_at}"
        shown = Path(os.path.relpath(path, self.location.base)).as_posix()
        return Identity(run_id(name, from_root, origin), shown, self.location.base, nickname)

    def annotations(self) -> Stamped:
        """Prefer the project's own copy to the config's source file, as PathForge does."""
        if self.options.annotations:
            return stamp(self.options.annotations.absolute())
        names = ("annotations.csv", "annotations.xlsx", "annotations.tsv")
        candidates = [stamp_named(self.project, *names)]
        config = self.location.config
        if config and (source := self.location.configured(config.experiment.annotation_file)):
            candidates.append(stamp(source))
        return next((file for file in candidates if file.exists), candidates[0])


def _retrieval_runs(site: _Site, folders: list[Path], project_name: str) -> list[Run]:
    config, annotations = site.location.config, site.annotations()
    headers: dict[Identity, Header] = {}
    for folder in folders:
        files = RunFiles.of(folder)
        name = "" if folder == site.location.root else folder.name.removeprefix("run_")
        identity = site.identify(folder, name, folder.name)
        old = site.known.get(identity.id)
        if isinstance(old, RetrievalRun) and old.header.files == files:
            headers[identity] = old.header
        else:
            headers[identity] = read_header(files)
    stated = site.options.label_column or (config.evaluation.label_column if config else "")
    saved = Counter(header.saved_label_column for header in headers.values() if header.saved)
    usual = saved.most_common(1)[0][0] if saved else DEFAULT_LABEL_COLUMN
    datasets = config.reference_datasets() if config else ()
    relabelled = site.options.annotations is not None
    runs: list[Run] = []
    for identity, header in headers.items():
        column = stated or header.saved_label_column or usual
        context = Context(site.project, annotations, column, datasets, project_name, relabelled)
        old = site.known.get(identity.id)
        if isinstance(old, RetrievalRun) and (old.header, old.context) == (header, context):
            runs.append(old)
        else:
            runs.append(RetrievalRun(identity, header, context, site.options))
    return runs


def _classifier_run(site: _Site, brief: Brief) -> Run:
    files = brief.files
    parts = files.path.relative_to(site.location.root).parts
    names = [part for part in parts if part != CLASSIFIER_FOLDER] or [files.data[0].path.name]
    if names[-1] == files.data[0].path.name:
        names[-1] = files.data[0].path.stem
    if len(names) > 1 and names[-1].lower() in _GENERIC_NAMES:
        names.pop()
    identity = site.identify(files.path, "-".join(names) if parts else "", "/".join(names))
    if brief.tuning:
        identity = identity.part(", ".join(map("=".join, brief.tuning)))
    old = site.known.get(identity.id)
    if isinstance(old, ClassifierRun) and old.brief == brief:
        return old
    return ClassifierRun(identity, site.project, brief, site.options)


@remembered
def _info(file: Stamped) -> ProjectInfo:
    with suppress(InputError):
        return read_project_info(file.path)
    return ProjectInfo()
