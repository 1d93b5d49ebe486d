"""Finding prediction files, in ``eval_classification`` or anywhere else in the folder."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import RootModel

from pathforge_core.formats.documents import check_extent, read_json
from pathforge_core.formats.files import blaming
from pathforge_core.formats.manifest import flat_settings
from pathforge_core.formats.predictions import roles
from pathforge_core.formats.predictions.runs_in_table import RunSettings
from pathforge_core.model.identity import Identity
from pathforge_core.model.problem import InputError, Problem, note
from pathforge_core.model.run import Run
from pathforge_core.model.text import count, folded
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped, stamp_given
from pathforge_core.tasks.classification.files import ClassifierFiles, runs_in
from pathforge_core.tasks.classification.joining import LabelSource
from pathforge_core.tasks.classification.read_specs import (
    column_names,
    names_predictions,
    read_specs,
)
from pathforge_core.tasks.classification.run import ClassifierRun
from pathforge_core.tasks.location import CLASSIFIER_FOLDER
from pathforge_core.tasks.paths import has_repeat, matched
from pathforge_core.tasks.source import Listing, Search, Source

#: Down to this depth every table is a run. Deeper folders often hold tiles and features, so a file
#: there must look like predictions.
_NEAR_THE_TOP = 2
#: File names that say less about a run than its folder's name does.
_GENERIC_NAMES = ("predictions", "preds", "results", "scores", "training_artifacts")
_PREDICTIONS_IN_A_NAME = re.compile(r"(?<![a-z])pred(iction)?s?(?![a-z])", re.IGNORECASE)
#: A setting with one of these names gets a suffix. The suffixed names appear in links, so this list
#: must not change.
_RESERVED = {
    *("run", "name", "group", "rank", "value", "low", "high", "tied_with_best", "status"),
    *("macro_f1", "accuracy", "weighted_f1", "macro_precision", "macro_recall"),
    *("ece", "nll", "brier"),
}


def identity_of(search: Search, path: Path, first_file: Path) -> Identity:
    """Name a classifier by the path to its file, or to the folder of its files."""
    parts = path.relative_to(search.location.root).parts
    names = [part for part in parts if part != CLASSIFIER_FOLDER] or [first_file.name]
    if names[-1] == first_file.name:
        names[-1] = first_file.stem
    if len(names) > 1 and names[-1].lower() in _GENERIC_NAMES:
        names.pop()
    project = search.location.project_of(path)
    return search.identify(project, path, "-".join(names) if parts else "", "/".join(names))


def settings_of(
    manifest: Stamped, run_settings: RunSettings = ()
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


def _claims(listing: Listing) -> bool:
    return bool(listing.only) or CLASSIFIER_FOLDER in listing.path.parts


def _find(search: Search, listings: Sequence[Listing]) -> Iterator[Run | Problem]:
    run_files, uncertain = [files for listing in listings for files in runs_in(listing)], []
    for listing in search.loose:
        for files in runs_in(listing):
            if not search.is_organised:
                if listing.depth <= _NEAR_THE_TOP or _looks_like_a_run(search, files):
                    run_files.append(files)
            elif _is_clearly_a_run(search, files):
                run_files.append(files)
            elif names_predictions(files):
                uncertain.append(search.shown(files.path))
    yield from runs_from(search, run_files)
    if uncertain:
        cause = f"Passed over: {count(len(uncertain), 'file')} with a score that may be no model's"
        remedy = "To read one, give it as PATH, or name its columns in dashboard.yaml."
        yield note(cause, remedy, found=uncertain)


def runs_from(
    search: Search, run_files: Sequence[ClassifierFiles], *, are_plain: bool = False
) -> Iterator[Run | Problem]:
    """Yield the runs in the given files, and notes about files that are skipped.

    If ``are_plain``, each file is known to hold exactly one run and is not previewed.
    """
    options, labels = search.options, LabelSource.of(search.options) if run_files else None
    with suppress(InputError):  # Each run reports unreadable labels itself.
        if labels and labels.column in labels.load().columns:
            options = replace(options, label_column=None)
    specs, notes = read_specs(run_files, search.location, options, are_plain=are_plain)
    yield from notes
    for spec in specs:
        files = spec.files
        identity = identity_of(search, files.path, files.data[0].path)
        if spec.run_settings:
            identity = identity.part(", ".join(map("=".join, spec.run_settings)))
        settings, problems = settings_of(files.manifest, spec.run_settings)
        yield ClassifierRun(
            identity=identity,
            project=search.location.project_of(files.path),
            settings=settings,
            files=(*files.data, files.manifest),
            thresholds=search.thresholds(files.thresholds),
            spec=spec,
            labels=labels,
            class_names=stamp_given(search.options.class_names),
            problems=(*spec.problems, *problems),
        )


def _looks_like_a_run(search: Search, files: ClassifierFiles) -> bool:
    path = search.shown(files.path)
    is_named = has_repeat(path) or (search.pattern and matched(search.pattern, path))
    return bool(is_named) or names_predictions(files)


def _is_clearly_a_run(search: Search, files: ClassifierFiles) -> bool:
    """Return whether a file inside a project certainly holds predictions.

    The test is strict because projects also hold inputs, such as a clinical sheet with a
    ``gleason_score`` column.
    """
    dashboard, folder, _ = search.location.dashboard_file()
    mapping = dashboard.mapping_for(Path(os.path.relpath(files.path, folder)).as_posix())
    names = column_names(files)
    return (
        any(name and folded(name) in names for name in (mapping.prediction, *mapping.scores))
        or _PREDICTIONS_IN_A_NAME.search(files.path.stem) is not None
        or any(map(roles.names_model_output, names))
        or (names_predictions(files) and not names.isdisjoint(roles.CLEARLY_TRUTH))
    )


@cached
def _manifest(manifest: Stamped) -> dict[str, str]:
    document = read_json(manifest.path, RootModel[dict[str, Any]]).root
    with blaming(manifest.path):
        check_extent(document)
    return flat_settings(document)


PREDICTIONS = Source(_claims, _find)
