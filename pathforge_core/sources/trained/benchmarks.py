"""Finding benchmarks of trained models, whose logs lie in a shared folder beside the project."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pathforge_core.formats.training.results import BENCHMARK_FILE, Results, read_results
from pathforge_core.model.problem import InputError, Problem, warn
from pathforge_core.model.run import Run
from pathforge_core.runtime.cache import stored
from pathforge_core.runtime.stamp import Stamped, stamp, stamp_named
from pathforge_core.sources.source import Listing, Search, Source
from pathforge_core.sources.trained import logs
from pathforge_core.sources.trained.assembly import (
    ExperimentMember,
    by_settings,
    runs_of,
    with_shared_artifacts,
)
from pathforge_core.sources.trained.experiment import Experiment
from pathforge_core.tasks.trained.task import pathforge_ranks_lowest_first


@stored
def load_results(file: Stamped) -> Results:
    return read_results(file.path)


def _claims(listing: Listing) -> bool:
    """Claim a folder with a training benchmark. The retrieval source reports unreadable tables."""
    try:
        has_table = listing.holds(BENCHMARK_FILE)
        return has_table and bool(load_results(stamp_named(listing.path, BENCHMARK_FILE)).kind)
    except InputError:
        return False


def _find(search: Search, listings: Sequence[Listing]) -> Iterator[Run]:
    for listing in listings:
        folder, file = listing.path, stamp_named(listing.path, BENCHMARK_FILE)
        results, root = load_results(file), folder if logs.versions_in(folder) else folder.parent
        experiment = Experiment(
            name=search.shown(folder),
            form="benchmark",
            file=file.path,
            kind=results.kind,
            objective=results.objective,
            monitor=results.objective,
            ranked_lowest_first=_ranked_lowest_first(results),
            problems=tuple(_validated_on_training(listing, results, file)),
        )
        index, objective = logs.Index(logs.versions_in(root)), experiment.metric.name
        candidates = [index.matching(results.project, each.settings) for each in results.attempts]
        matches = logs.match_logs(results.attempts, candidates, objective, index.unidentified)
        identities = by_settings(search.identify(folder, file.path, "", ""), results.attempts)
        members = [
            ExperimentMember(*each, file)
            for each in zip(identities, results.attempts, matches, strict=True)
        ]
        yield from runs_of(search, experiment, with_shared_artifacts(members, root, objective))


def _ranked_lowest_first(results: Results) -> bool:
    if results.ranks_lowest_first is None:
        return pathforge_ranks_lowest_first(results.objective)
    return results.ranks_lowest_first


def _validated_on_training(listing: Listing, results: Results, file: Stamped) -> Iterator[Problem]:
    has_old_columns = any("slide_aggregation" in each.settings for each in results.attempts)
    if has_old_columns and not listing.holds("project.json"):
        yield warn(
            "validated-on-training",
            "This table looks like that of PathForge's older Python entry point, which validates "
            "on its training slides",
            "If so, its values are optimistic. Run the benchmark command, or a study.",
            file=file.path,
        )


def other_than_results(listing: Listing) -> list[str]:
    """List a folder's files, except PathForge's and Optuna's tables of attempts."""
    return [name for name in listing.files if not _lists_attempts(listing.path / name)]


def _lists_attempts(path: Path) -> bool:
    if not path.name.lower().endswith("_results.csv"):
        return False
    try:
        results = load_results(stamp(path))
    except InputError:
        return False
    return bool(results.kind) or all(each.key.isdecimal() for each in results.attempts)


BENCHMARKS = Source(_claims, _find, leaves=other_than_results)
