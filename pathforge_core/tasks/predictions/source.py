"""Finding prediction files, in ``eval_classification`` or anywhere else in the folder."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from pathforge_core.formats.predictions import roles
from pathforge_core.formats.predictions.other_tables import NO_PREDICTIONS
from pathforge_core.formats.table_files import PICKLE_SUFFIXES
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.run import Run
from pathforge_core.runtime.stamp import stamp_given
from pathforge_core.tasks.classification.task import CLASSIFICATION
from pathforge_core.tasks.identities import identity_of, settings_of
from pathforge_core.tasks.location import CLASSIFIER_FOLDER
from pathforge_core.tasks.paths import has_repeat, matched
from pathforge_core.tasks.predictions.files import (
    RunFiles,
    is_named_as_results,
    runs_in,
    summaries_in,
    unread_formats_in,
)
from pathforge_core.tasks.predictions.joining import LabelSource
from pathforge_core.tasks.predictions.previews import FilePreview, previews_of
from pathforge_core.tasks.predictions.read_specs import Mappings, ReadSpec, read_specs
from pathforge_core.tasks.predictions.run import FileRun
from pathforge_core.tasks.source import Listing, Search, Source

#: Down to this depth every table is a run. Deeper folders often hold tiles and features, so a file
#: there must look like predictions.
_NEAR_THE_TOP = 2
_PREDICTIONS_IN_A_NAME = re.compile(r"(?<![a-z])pred(iction)?s?(?![a-z])", re.IGNORECASE)


def _claims(listing: Listing) -> bool:
    return bool(listing.only) or CLASSIFIER_FOLDER in listing.path.parts


def _find(search: Search, listings: Sequence[Listing]) -> Iterator[Run | Problem]:
    claimed = {files: listing for listing in listings for files in runs_in(listing)}
    loose = {files: listing for listing in search.loose for files in runs_in(listing)}
    for listing in (*listings, *(() if search.is_organised else search.loose)):
        search.summaries += summaries_in(listing)
        for path in unread_formats_in(listing):
            search.pass_over(path, f"in a format that is not read ({path.suffix.lower()})")
    mappings, labels = _mappings(search, are_needed=bool(claimed or loose))
    previews = previews_of({files: mappings.label_of(files) for files in (*claimed, *loose)})
    runs: dict[RunFiles, FilePreview] = {}
    doubtful: dict[RunFiles, FilePreview] = {}
    for files, preview in previews.items():
        listing, path = claimed.get(files) or loose[files], files.path
        if mappings.names_outputs(files, preview):
            runs[files] = preview
        elif preview.is_summary and (files in claimed or not search.is_organised):
            search.summaries.append(path)
        elif reason := _why_no_run(search, files, preview, listing, is_claimed=files in claimed):
            search.pass_over(path, *reason)
        else:
            (doubtful if preview.other_content and not listing.only else runs)[files] = preview
    if runs or search.summaries or search.runs:
        for files, preview in doubtful.items():
            search.pass_over(files.path, preview.other_content)
    else:  # Their errors then say best why there is no result.
        runs = doubtful
    yield from mappings.dashboard.problems
    yield from [mappings.error] if mappings.error and not runs else []
    yield from mappings.unused_patterns(list(previews)) if search.location.is_whole_folder else ()
    yield from _runs(search, read_specs(runs, mappings), labels)


def runs_from(
    search: Search, run_files: Sequence[RunFiles], *, are_plain: bool = False
) -> Iterator[Run]:
    """Yield the runs in files that are known to hold predictions.

    If ``are_plain``, each file is known to hold exactly one run and is not previewed.
    """
    mappings, labels = _mappings(search, are_needed=bool(run_files))
    previews = (
        dict.fromkeys(run_files, FilePreview())
        if are_plain
        else previews_of({files: mappings.label_of(files) for files in run_files})
    )
    return _runs(search, read_specs(previews, mappings), labels)


def _mappings(search: Search, *, are_needed: bool) -> tuple[Mappings, LabelSource | None]:
    options, labels = search.options, LabelSource.of(search.options) if are_needed else None
    with suppress(InputError):  # Each run reports unreadable labels itself.
        if labels and labels.column in labels.load().columns:
            options = replace(options, label_column=None)
    return Mappings(search.location, options), labels


def _runs(search: Search, specs: Sequence[ReadSpec], labels: LabelSource | None) -> Iterator[Run]:
    labels = labels and labels._replace(is_shared=len(specs) > 1)
    for spec in specs:
        files = spec.files
        identity = identity_of(search, files.path, files.data[0].path)
        if spec.settings:
            identity = identity.part(spec.part_name)
        settings, problems = settings_of(files.manifest, spec.settings)
        yield FileRun(
            identity=identity,
            project=search.location.project_of(files.path),
            settings=settings,
            cohort_settings=spec.cohort_settings,
            files=(*files.data, files.manifest),
            thresholds=search.thresholds(files.thresholds),
            task_name=spec.task_name or CLASSIFICATION.name,
            spec=spec,
            labels=labels,
            class_names=stamp_given(search.options.class_names),
            problems=(*spec.problems, *problems),
        )


def _why_no_run(
    search: Search,
    files: RunFiles,
    preview: FilePreview,
    listing: Listing,
    *,
    is_claimed: bool,
) -> tuple[str, str] | None:
    """Return what a file is if its name and place do not make it a run, and a remedy."""
    remedy = "To read one, give it as PATH, or name its columns in dashboard.yaml."
    is_pickle = files.path.suffix.lower() in PICKLE_SUFFIXES and not listing.only
    if is_pickle and not (preview.names_predictions or is_named_as_results(files.path)):
        return "a pickle with no predictions that can be read", remedy
    if is_claimed:
        return None
    if not search.is_organised:
        path = search.shown(files.path)
        is_near = listing.depth <= _NEAR_THE_TOP or preview.names_predictions
        if is_near or has_repeat(path) or (search.pattern and matched(search.pattern, path)):
            return None
    elif not preview.is_summary and _is_clearly_a_run(files, preview):
        return None
    elif preview.names_predictions and not preview.is_summary:
        return "a table with a score that may be no model's", remedy
    if preview.is_summary:
        return "a summary inside a project", remedy
    return (preview.other_content, "") if preview.other_content else (NO_PREDICTIONS, remedy)


def _is_clearly_a_run(files: RunFiles, preview: FilePreview) -> bool:
    """Return whether a file inside a project certainly holds predictions.

    The test is strict because projects also hold inputs, such as a clinical sheet with a
    ``gleason_score`` column.
    """
    return (
        preview.holds_values
        or _PREDICTIONS_IN_A_NAME.search(files.path.stem) is not None
        or any(map(roles.names_model_output, preview.columns))
        or (preview.names_predictions and not preview.columns.isdisjoint(roles.CLEARLY_TRUTH))
    )


PREDICTIONS = Source(_claims, _find)
