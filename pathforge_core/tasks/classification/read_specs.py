"""Turning discovered files into one read specification per run, with the user's column mapping."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pathforge_core.formats import dashboard_file
from pathforge_core.formats.dashboard_file import DashboardFile
from pathforge_core.formats.files import blaming
from pathforge_core.formats.large_tables import read_head, read_numeric_table
from pathforge_core.formats.predictions import roles, runs_in_table
from pathforge_core.formats.predictions.any_format import array_names, is_table
from pathforge_core.formats.predictions.headers import layout_for
from pathforge_core.formats.predictions.runs_in_table import RunSettings
from pathforge_core.formats.table import Table
from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.options import Options
from pathforge_core.model.problem import InputError, Problem, some, warn
from pathforge_core.model.text import count, folded
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.prefetch import for_many
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.tasks.classification.files import ClassifierFiles
from pathforge_core.tasks.location import Location


@dataclass(frozen=True, slots=True)
class ReadSpec:
    """How to read one run. If any of ``problems`` is an error, the run is not read."""

    files: ClassifierFiles
    #: The pattern that selects exactly these files in ``dashboard.yaml``.
    pattern: str
    mapping: ColumnMapping
    #: Picks the run's rows, where the table holds several runs.
    run_settings: RunSettings = ()
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True, slots=True)
class FilePreview:
    """What the first rows of a file reveal. ``columns`` is empty if the file cannot be read."""

    columns: frozenset[str] = frozenset()
    is_summary: bool = False
    runs: tuple[RunSettings, ...] = ()
    #: The number of rows that belong to none of the table's runs.
    unassigned_rows: int = 0

    def has(self, *names: str) -> bool:
        return self.columns.issuperset(folded(name.removesuffix(".npy")) for name in names)


def read_specs(
    discovered: Sequence[ClassifierFiles], location: Location, options: Options, *, are_plain: bool
) -> tuple[list[ReadSpec], list[Problem]]:
    """Return a spec for each run, and problems with skipped files or ``dashboard.yaml``."""
    dashboard, folder, dashboard_error = location.dashboard_file()
    paths = {files: _relative(files.path, folder) for files in discovered}
    configured = {files: dashboard.mapping_for(path) for files, path in paths.items()}
    calls = [(files.data, options.label_column or configured[files].label) for files in discovered]
    results = [FilePreview()] * len(discovered) if are_plain else for_many(_preview, calls)
    previews = dict(zip(discovered, results, strict=True))
    from_options = _mapping_from_options(options)
    # An option that names a column applies only to the files that have it, unless none has.
    known = {
        role
        for role, names in _columns_in(from_options)
        if any(s.has(*names) for s in previews.values())
    }
    specs, problems = (
        [],
        [*dashboard.problems, *([dashboard_error] if dashboard_error and not discovered else [])],
    )
    summaries = []
    for files, preview in previews.items():
        applicable, warnings = _applicable_mapping(preview, from_options, known)
        mapping = applicable.over(configured[files])
        is_mapped = bool(mapping.prediction or mapping.scores) and preview.has(mapping.label)
        if preview.is_summary and not is_mapped:
            summaries.append(files)
            continue
        if preview.unassigned_rows:
            rows = count(preview.unassigned_rows, "row")
            cause = f"{rows} left out: none of the table's runs has them"
            warnings += (warn(cause, "Give them the settings of a run, or remove them."),)
        run_problems = (dashboard_error,) if dashboard_error else warnings
        specs += [
            ReadSpec(files, paths[files], mapping, run_settings, run_problems)
            for run_settings in preview.runs or [()]
        ]
    problems += _skipped_notes(summaries, paths)
    if location.is_whole_folder:
        problems += _unused_patterns(dashboard, list(paths.values()), folder)
    return specs, problems


def column_names(files: ClassifierFiles) -> frozenset[str]:
    """Return the normalised names of the columns or arrays, or none if the file cannot be read."""
    return _preview(files.data, "").columns


def names_predictions(files: ClassifierFiles) -> bool:
    """Return whether the name of any column or array suggests a prediction or a score."""
    names = column_names(files)
    return any(roles.names_prediction(name) or roles.names_score(name) for name in names)


def table_of(file: Stamped, label: str, run_settings: RunSettings) -> Table:
    """Read a run's rows. A table of several runs is read once for all of them."""
    if run_settings:
        return runs_in_table.rows_of(_shared_table(file, label), run_settings)
    return read_numeric_table(file.path, layout_for(label))


def _skipped_notes(
    summaries: Sequence[ClassifierFiles], paths: Mapping[ClassifierFiles, str]
) -> Iterator[Problem]:
    """Yield one note per file name, because a tree often has such a file in every folder."""
    cause = (
        "This is a summary or a training log: it holds no per-sample predictions, "
        "and is passed over"
    )
    by_name: dict[str, list[ClassifierFiles]] = {}
    for files in summaries:
        by_name.setdefault(files.path.name, []).append(files)
    for first, *rest in by_name.values():
        more = f", like {count(len(rest), 'more file')} of its name" if rest else ""
        remedy = "A run needs a table with one row for each sample."
        yield Problem(
            cause + more, remedy, "note", str(first.path), examples=some(map(paths.get, rest))
        )


def _relative(path: Path, folder: Path) -> str:
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def _unused_patterns(dashboard: DashboardFile, paths: list[str], folder: Path) -> Iterator[Problem]:
    if unused := [
        p for p in dashboard.columns if not any(dashboard_file.matches(at, p) for at in paths)
    ]:
        yield warn(
            "Some patterns under columns match no file of predictions",
            "Write each as a path from this folder, with * for any text.",
            file=folder / dashboard.file_name,
            found=unused,
        )


def _mapping_from_options(options: Options) -> ColumnMapping:
    return ColumnMapping(
        label=options.label_column or "",
        prediction=options.prediction_column or "",
        confidence=options.confidence_column or "",
        scores=options.score_columns,
        score_kind=options.scores,
        positive_class=options.positive_class or "",
        ignore_label=options.ignore_labels,
    )


def _columns_in(mapping: ColumnMapping) -> Iterator[tuple[str, tuple[str, ...]]]:
    for role in ("label", "prediction", "confidence", "scores"):
        if names := getattr(mapping, role):
            yield role, (names,) if isinstance(names, str) else names


def _applicable_mapping(
    preview: FilePreview, from_options: ColumnMapping, known: set[str]
) -> tuple[ColumnMapping, tuple[Problem, ...]]:
    warnings = []
    for role, names in _columns_in(from_options):
        if role in known and preview.columns and not preview.has(*names):
            from_options = replace(from_options, **{role: getattr(ColumnMapping(), role)})
            cause = f"The file lacks {', '.join(names)}, so the option that names it is not applied"
            warnings.append(warn(cause, "Check that it was read as you meant."))
    return from_options, tuple(warnings)


@cached
def _shared_table(file: Stamped, label: str) -> Table:
    return read_numeric_table(file.path, layout_for(label))


@cached
def _preview(files: tuple[Stamped, ...], label: str) -> FilePreview:
    path = files[0].path
    # Errors in the file are reported later, when its run is scored.
    with suppress(InputError), blaming(path):
        if not is_table(path):
            return FilePreview(frozenset(map(folded, array_names([file.path for file in files]))))
        head = read_head(path, layout_for(label))
        preview = FilePreview(frozenset(head.folded_header))
        if head.lines and runs_in_table.is_summary(head):
            return replace(preview, is_summary=True)
        if head.lines and runs_in_table.may_hold_several_runs(head):
            table = read_numeric_table(path, layout_for(label))
            if sizes := runs_in_table.run_sizes(table):
                unassigned_rows = len(table.lines) - sum(sizes.values())
                return replace(preview, runs=tuple(sizes), unassigned_rows=unassigned_rows)
        return preview
    return FilePreview()
