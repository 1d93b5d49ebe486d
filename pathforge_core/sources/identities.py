"""The id and the settings of a run that is known by its file."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pathforge_core.formats.documents import check_extent, read_json_object
from pathforge_core.formats.files import blaming
from pathforge_core.formats.manifest import flat_settings
from pathforge_core.model.identity import Identity
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.scope import Pairs
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.sources.location import CLASSIFIER_FOLDER
from pathforge_core.sources.source import Search

#: File names that say less about a run than its folder's name does.
_GENERIC_NAMES = ("predictions", "preds", "results", "scores", "training_artifacts")
#: A setting with one of these names gets a suffix. The suffixed names appear in links, so this list
#: must not change.
_RESERVED = {
    *("run", "name", "group", "rank", "value", "low", "high", "tied_with_best", "status"),
    *("macro_f1", "accuracy", "weighted_f1", "macro_precision", "macro_recall"),
    *("ece", "nll", "brier"),
}


def identity_of(search: Search, path: Path, first_file: Path) -> Identity:
    """Name a run by the path to its file, or to the folder of its files."""
    parts = path.relative_to(search.location.root).parts
    names = [part for part in parts if part != CLASSIFIER_FOLDER] or [first_file.name]
    if names[-1] == first_file.name:
        names[-1] = first_file.stem
    if len(names) > 1 and names[-1].lower() in _GENERIC_NAMES:
        names.pop()
    project = search.location.project_of(path)
    return search.identify(project, path, "-".join(names) if parts else "", "/".join(names))


def settings_of(
    manifest: Stamped, run_settings: Pairs = ()
) -> tuple[dict[str, str], tuple[Problem, ...]]:
    """Return a run's settings, and a warning if its manifest cannot be read."""
    settings, problems = dict(run_settings), []
    try:
        settings = (_manifest(manifest) if manifest.exists else {}) | settings
    except InputError as error:
        problems.append(replace(error.problem, severity="warning"))
    return named_apart(settings), tuple(problems)


def named_apart(settings: Mapping[str, str]) -> dict[str, str]:
    return {f"{key} (setting)" if key in _RESERVED else key: settings[key] for key in settings}


@cached
def _manifest(manifest: Stamped) -> dict[str, str]:
    document = read_json_object(manifest.path)
    with blaming(manifest.path):
        check_extent(document)
    return flat_settings(document)
