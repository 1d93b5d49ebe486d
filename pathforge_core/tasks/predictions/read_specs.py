"""Turning discovered files into one read specification per run, with the user's column mapping."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pathforge_core.formats import dashboard_file
from pathforge_core.formats.files import blaming
from pathforge_core.formats.large_tables import read_numeric_table
from pathforge_core.formats.predictions import roles
from pathforge_core.formats.predictions.headers import layout_for
from pathforge_core.formats.predictions.runs_in_columns import (
    TARGET,
    ColumnGroup,
    with_one_hot_labels,
)
from pathforge_core.formats.predictions.runs_in_table import RunSettings, RunsInTable, rows_by_run
from pathforge_core.formats.predictions.shared_roles import SharedRoles
from pathforge_core.formats.table import Table
from pathforge_core.model.column_mapping import SURVIVAL_KEYS, ColumnMapping, flag_text
from pathforge_core.model.options import Options
from pathforge_core.model.problem import InputError, Problem, warn
from pathforge_core.model.settings import FOLD, REPEAT, is_fold
from pathforge_core.model.text import count, folded
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.prefetch import for_many
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.tasks.classification.task import CLASSIFICATION
from pathforge_core.tasks.location import Location
from pathforge_core.tasks.predictions.files import RunFiles
from pathforge_core.tasks.predictions.previews import (
    FilePreview,
    groups_of,
    runs_by_rows,
    task_of,
    task_of_file,
)

#: With fewer files of one header than this, each file's own values decide its roles.
_MIN_SHARING_FILES = 3


@dataclass(frozen=True, slots=True)
class ReadSpec:
    """How to read one run. If any of ``problems`` is an error, the run is not read."""

    files: RunFiles
    #: The pattern that selects exactly these files in ``dashboard.yaml``.
    pattern: str
    mapping: ColumnMapping
    #: The name of the run's task. It is blank if the file leaves that open.
    task_name: str = CLASSIFICATION.name
    #: The names of the file's columns or arrays.
    header: tuple[str, ...] = ()
    #: Where the table holds several runs: the values that pick this one's rows, the columns of
    #: the others, and the settings that tell it from them.
    row_values: RunSettings = ()
    hidden: tuple[str, ...] = ()
    settings: RunSettings = ()
    cohort_settings: tuple[str, ...] = ()
    #: Such as ``mtry=2``. The run's id is made from it.
    part_name: str = ""
    one_hot: tuple[tuple[str, str], ...] = ()
    shared_roles: SharedRoles | None = None
    #: The columns that all of a task's files have, by which rows without ids are matched.
    common_columns: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()

    @property
    def header_id(self) -> str:
        """What a link calls all the files that have this header."""
        return _header_id(self.header)

    def inferred_task(self) -> str:
        if self.row_values or self.one_hot:
            with suppress(InputError), blaming(self.files.path):
                return task_of(self.table(), self.mapping)
        return task_of_file(self.files.data[0], self.mapping, self.hidden)

    def table(self) -> Table:
        """Read the run's rows and columns. A table of several runs is read once for them all."""
        # The label's name only helps to find the header, so several targets share one reading.
        file, label = (
            self.files.data[0],
            "" if TARGET in dict(self.settings) else self.mapping.label,
        )
        if self.settings:
            table = _shared_table(file, label)
        else:
            table = read_numeric_table(file.path, layout_for(label))
        if self.row_values:
            names, values = zip(*self.row_values, strict=True)
            table = table.take(_shared_rows(file, label, names)[values])
        table = with_one_hot_labels(table, self.one_hot) if self.one_hot else table
        return table.without(self.hidden)


class Mappings:
    """The column mapping of each file, from the options and from ``dashboard.yaml``."""

    def __init__(self, location: Location, options: Options) -> None:
        self.dashboard, self.folder, self.error = location.dashboard_file()
        self.from_options = _mapping_from_options(options)

    def path_of(self, files: RunFiles) -> str:
        path, folder = files.path, self.folder
        return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()

    def configured(self, files: RunFiles) -> ColumnMapping:
        has_any = bool(self.dashboard.columns)
        return self.dashboard.mapping_for(self.path_of(files)) if has_any else ColumnMapping()

    def label_of(self, files: RunFiles) -> str:
        return self.from_options.label or self.configured(files).label

    def names_outputs(self, files: RunFiles, preview: FilePreview) -> bool:
        """Return whether the user has named columns of this file as predictions or scores."""
        mapping = self.from_options.over(self.configured(files))
        named = list(
            filter(None, (mapping.prediction, mapping.risk, *mapping.scores, *mapping.models))
        )
        return bool(named) and preview.has(*filter(None, (*named, mapping.label)))

    def unused_patterns(self, discovered: Sequence[RunFiles]) -> Iterator[Problem]:
        paths = list(map(self.path_of, discovered))
        if unused := [
            pattern
            for pattern in self.dashboard.columns
            if not any(dashboard_file.matches(path, pattern) for path in paths)
        ]:
            yield warn(
                "Some patterns under columns match no file of predictions",
                "Write each as a path from this folder, with * for any text.",
                file=self.folder / self.dashboard.file_name,
                found=unused,
            )


def read_specs(previews: Mapping[RunFiles, FilePreview], mappings: Mappings) -> list[ReadSpec]:
    """Return a spec for each run in some files."""
    sharing = Counter(previews.values())
    # An option that names a column applies only to the files that have it, unless none has.
    known = {
        role
        for role, names in mappings.from_options.columns()
        if any(preview.has(*names) for preview in sharing)
    }
    long_tables = [files for files, preview in previews.items() if preview.may_hold_several_runs]
    calls = [(files.data[0], mappings.label_of(files)) for files in long_tables]
    by_rows = dict(zip(long_tables, for_many(runs_by_rows, calls), strict=True))
    specs: list[ReadSpec] = []
    for files, preview in previews.items():
        applicable, warnings = _applicable_mapping(preview, mappings.from_options, known)
        mapping, runs = applicable.over(mappings.configured(files)), by_rows.get(files)
        if runs and runs.unassigned_rows and runs.sizes:
            rows = count(runs.unassigned_rows, "row")
            cause = f"{rows} left out: none of the table's runs has them"
            warnings += (warn(cause, "Give them the settings of a run, or remove them."),)
        spec = ReadSpec(
            files,
            mappings.path_of(files),
            mapping,
            header=preview.header,
            problems=(mappings.error,) if mappings.error else warnings,
        )
        groups = groups_of(preview.example, mapping) if preview.example else []
        for group, shared_roles in groups or [(ColumnGroup(mapping=mapping), None)]:
            shared = shared_roles if sharing[preview] >= _MIN_SHARING_FILES else None
            specs += _split(replace(spec, shared_roles=shared), group, runs or RunsInTable({}))
    return _with_tasks(specs, previews)


def _with_tasks(
    specs: Sequence[ReadSpec], previews: Mapping[RunFiles, FilePreview]
) -> list[ReadSpec]:
    """Give each spec its task, and the columns that all files of that task have."""

    def deciding_file(spec: ReadSpec) -> Stamped:
        """Columns of scores settle the task for all files with one header. Predictions do not."""
        preview = previews[spec.files]
        has_scores = any(roles.words(name) & roles.SCORE_WORDS for name in preview.header)
        return preview.example if has_scores and preview.example else spec.files.data[0]

    plain = [spec for spec in specs if spec.header and not (spec.row_values or spec.one_hot)]
    calls = {spec: (deciding_file(spec), spec.mapping, spec.hidden) for spec in plain}
    distinct = list(dict.fromkeys(calls.values()))
    by_call = dict(zip(distinct, for_many(task_of_file, distinct), strict=True))

    def own_task(spec: ReadSpec) -> str:
        if not spec.header:
            return spec.mapping.task or CLASSIFICATION.name
        return by_call[calls[spec]] if spec in calls else spec.inferred_task()

    tasks = list(map(own_task, specs))
    # A small fold may leave open what the other folds show.
    series = [(spec.header, re.sub("[0-9]+", "", spec.pattern + spec.part_name)) for spec in specs]
    settled: dict[object, set[str]] = {}
    for key, task in zip(series, tasks, strict=True):
        settled.setdefault(key, set()).update(filter(None, [task]))
    tasks = [
        task or (min(settled[key]) if len(settled[key]) == 1 else "")
        for key, task in zip(series, tasks, strict=True)
    ]
    common: dict[str, frozenset[str]] = {}
    for task, header in dict.fromkeys(zip(tasks, (spec.header for spec in specs), strict=True)):
        if columns := frozenset(map(folded, header)):
            common[task] = common.get(task, columns) & columns
    return [
        replace(spec, task_name=task, common_columns=tuple(sorted(common.get(task, ()))))
        for spec, task in zip(specs, tasks, strict=True)
    ]


def _split(spec: ReadSpec, group: ColumnGroup, runs: RunsInTable) -> Iterator[ReadSpec]:
    for row_values in runs.sizes or [()]:
        settings = dict(row_values)
        for name in runs.fold_settings[:1]:
            has_fold = any(is_fold(*pair) for pair in row_values)
            settings[REPEAT if has_fold else FOLD] = settings.pop(name)
        for name, value in group.settings:
            settings[f"{name} (column)" if name in settings else name] = value
        yield replace(
            spec,
            mapping=group.mapping,
            row_values=row_values,
            hidden=(*sorted(group.hidden), *runs.row_numbers),
            one_hot=group.one_hot,
            settings=tuple(settings.items()),
            part_name=", ".join(map("=".join, (*row_values, *group.settings))),
            cohort_settings=(*runs.cohort_settings, *group.cohort_settings),
        )


@cached
def _header_id(header: tuple[str, ...]) -> str:
    return f"header-{hashlib.sha256(ascii(header).encode()).hexdigest()[:8]}" if header else ""


def _mapping_from_options(options: Options) -> ColumnMapping:
    predictions = options.prediction_columns
    return ColumnMapping(
        label=options.label_column or "",
        prediction=predictions[0] if len(predictions) == 1 else "",
        models=predictions if len(predictions) > 1 else (),
        confidence=options.confidence_column or "",
        scores=options.score_columns,
        score_kind=options.scores,
        ignore_label=options.ignore_labels,
        task=options.task,
        time=options.time_column or "",
        event=options.event_column or "",
        censored=options.censored_column or "",
        risk=options.risk_column or "",
        higher_is_longer=flag_text(options.higher_is_longer),
    )


def _applicable_mapping(
    preview: FilePreview, from_options: ColumnMapping, known: set[str]
) -> tuple[ColumnMapping, tuple[Problem, ...]]:
    warnings = []
    for role, names in from_options.columns():
        if role in known and preview.header and not preview.has(*names):
            from_options = replace(from_options, **{role: getattr(ColumnMapping(), role)})
            cause = f"The file lacks {', '.join(names)}, so the option that names it is not applied"
            # In a study of several tasks, most files have no reason to have a time or a risk.
            if role not in SURVIVAL_KEYS or preview.holds_values:
                warnings.append(warn(cause, "Check that it was read as you meant."))
    return from_options, tuple(warnings)


@cached
def _shared_table(file: Stamped, label: str) -> Table:
    return read_numeric_table(file.path, layout_for(label))


@cached
def _shared_rows(
    file: Stamped, label: str, names: tuple[str, ...]
) -> dict[tuple[str, ...], list[int]]:
    return rows_by_run(_shared_table(file, label), names)
