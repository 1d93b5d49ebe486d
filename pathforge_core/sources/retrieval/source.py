"""Finding PathForge's retrieval runs, and the configured combinations that have no run."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pathforge_core.formats.training.results import BENCHMARK_FILE, read_results
from pathforge_core.model.problem import InputError, Problem, warn
from pathforge_core.model.run import Run
from pathforge_core.model.run_summary import RunSummary
from pathforge_core.model.text import normalize_name
from pathforge_core.runtime.stamp import Stamped, stamp, stamp_given, stamp_named
from pathforge_core.sources.location import RETRIEVAL_FOLDER, Location
from pathforge_core.sources.retrieval.header import RESULTS_FILES, RunFiles, read_header
from pathforge_core.sources.retrieval.recompute import default_metrics
from pathforge_core.sources.retrieval.run import RetrievalRun
from pathforge_core.sources.source import Listing, Search, Source
from pathforge_core.tasks.retrieval.cohort import ANNOTATIONS_FILES

_USUAL_LABEL_COLUMN = "category"
_GRID = (
    *("tile_px", "tile_mpp", "feature_extraction", "color_norm"),
    *("retrieval_representation", "search_strategy", "mil"),
)


def _claims(listing: Listing) -> bool:
    """Claim a ``run_*`` folder even if its files are missing, so that it can be reported."""
    is_run_folder = listing.path.name.startswith("run_") and RETRIEVAL_FOLDER in listing.path.parts
    return listing.holds(*RESULTS_FILES) or (is_run_folder and not listing.only)


def _find(search: Search, listings: Sequence[Listing]) -> Iterator[Run]:
    by_project: dict[Path, list[Path]] = {}
    for listing in listings:
        by_project.setdefault(search.location.project_of(listing.path), []).append(listing.path)
    for project, folders in by_project.items():
        name = os.path.relpath(project, search.location.root) if len(by_project) > 1 else ""
        yield from _runs(search, project, folders, {"project": name} if name else {})


def _runs(
    search: Search, project: Path, folders: list[Path], shared_settings: dict[str, str]
) -> Iterator[Run]:
    config, annotations = search.location.config, _annotations(search, project)
    headers = {folder: read_header(RunFiles.of(folder)) for folder in folders}
    given = search.options.label_column or (config.evaluation.label_column if config else "")
    saved = Counter(header.saved_label_column for header in headers.values() if header.saved)
    usual = saved.most_common(1)[0][0] if saved else _USUAL_LABEL_COLUMN
    for folder, header in headers.items():
        name = "" if folder == search.location.root else folder.name.removeprefix("run_")
        yield RetrievalRun(
            identity=search.identify(project, folder, name, folder.name),
            project=project,
            settings=(header.manifest.settings() if header.manifest else {}) | shared_settings,
            files=tuple(header.files),
            thresholds=search.thresholds(),
            problems=header.problems,
            results=header.files.results,
            header=header,
            annotations_file=annotations,
            own_label_column=given or header.saved_label_column or usual,
            reference_datasets=config.reference_datasets() if config else (),
            is_relabelled=search.options.annotations is not None,
        )


def _annotations(search: Search, project: Path) -> Stamped:
    """Prefer the project's own copy to the config's source file, as PathForge does."""
    if given := stamp_given(search.options.annotations):
        return given
    project_copy = stamp_named(project, *ANNOTATIONS_FILES)
    config = search.location.config
    source = config and search.location.configured(config.experiment.annotation_file)
    return stamp(source) if source and not project_copy.exists else project_copy


def benchmark_logs(search: Search) -> tuple[Stamped, ...]:
    """Return the projects' tables of attempts, which belong to no run."""
    logs = (stamp_named(project, BENCHMARK_FILE) for project in sorted(search.projects))
    return tuple(log for log in logs if log.exists)


def audit_benchmarks(
    location: Location,
    all_runs: Sequence[Run],
    logs: Sequence[Stamped],
    summaries: Mapping[Run, RunSummary],
) -> Iterator[Problem]:
    """Name the combinations that are missing or failed, and the runs whose lists are too short."""
    runs = [run for run in all_runs if isinstance(run, RetrievalRun)]
    yield from _missing_combinations(location, runs)
    for log in logs:
        yield from _failures(log)
    metrics = default_metrics(runs, location.config)
    for run in filter(summaries.__contains__, runs):
        yield from map(run.attribute, summaries[run].length_problems(metrics))


def _failures(log: Stamped) -> Iterator[Problem]:
    try:
        results = read_results(log.path)
    except InputError as error:
        cause = f"Failed combinations cannot be listed. {error.problem.cause}"
        yield warn("failures-unread", cause, error.problem.remedy, file=log.path)
        return
    for attempt in () if results.kind else results.attempts:
        if attempt.fault:
            yield replace(attempt.fault, severity="warning")
        elif attempt.status in ("failed", "skipped"):
            combination = " · ".join(filter(None, map(attempt.settings.get, _GRID)))
            failed = attempt.status == "failed"
            yield Problem(
                "combination-failed",
                f"The combination {combination} {'failed' if failed else 'was skipped'}",
                "Mend the cause and run the benchmark again, or take it out of the config.",
                "error" if failed else "note",
                str(log.path),
                detail=attempt.error,
            )


def _missing_combinations(location: Location, runs: Sequence[RetrievalRun]) -> Iterator[Problem]:
    if not (location.config and location.config_file):
        return
    file = str(location.config_file.path)
    try:
        combinations = location.config.combinations()
    except InputError as error:
        yield warn("bad-grid", error.problem.cause, error.problem.remedy, file=file)
        return
    # Each set of keys is indexed once, so a large grid is not compared with every run.
    done: dict[tuple[str, ...], set[tuple[str, ...]]] = {}
    for wanted in combinations:
        keys = tuple(wanted)
        if keys not in done:
            done[keys] = {
                tuple(normalize_name(run.settings.get(key, "")) for key in keys) for run in runs
            }
        if tuple(map(normalize_name, wanted.values())) not in done[keys]:
            terms = (
                f"{key.partition('.')[2]}={value}" if "." in key else value
                for key, value in wanted.items()
                if value != "none"
            )
            cause = f"The config lists {' · '.join(terms)}, which no run has"
            yield warn(
                "combination-missing",
                cause,
                "Run the benchmark for it, or see why it failed.",
                file=file,
            )


PATHFORGE_RETRIEVAL = Source(_claims, _find, descends=False)
