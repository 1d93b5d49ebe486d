"""From the files that were found to the runs in them, each with what the user said about it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pathforge_core.formats import dashboard_file
from pathforge_core.formats.dashboard_file import DashboardFile
from pathforge_core.formats.files import blaming
from pathforge_core.formats.large_tables import read_head, read_numeric_table
from pathforge_core.formats.predictions import roles, survey
from pathforge_core.formats.predictions.any_format import array_names, is_table
from pathforge_core.formats.predictions.headers import layout_for
from pathforge_core.formats.predictions.survey import Tuning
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
    """How to read one run. A problem that is an error keeps it from being read."""

    files: ClassifierFiles
    #: What stands for just these files in ``dashboard.yaml``.
    pattern: str
    mapping: ColumnMapping
    #: Picks the run's rows, where the table holds several runs.
    tuning: Tuning = ()
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True, slots=True)
class FilePreview:
    """What a quick look shows. The columns of a file that cannot be read are unknown."""

    columns: frozenset[str] = frozenset()
    is_summary: bool = False
    tunings: tuple[Tuning, ...] = ()
    #: The number of rows that belong to none of the tunings.
    strays: int = 0

    def has(self, *names: str) -> bool:
        return self.columns.issuperset(folded(name.removesuffix(".npy")) for name in names)


def read_specs(
    found: Sequence[ClassifierFiles], location: Location, options: Options, *, are_plain: bool
) -> tuple[list[ReadSpec], list[Problem]]:
    """Also return the notes on what was passed over, and the faults of ``dashboard.yaml``."""
    said, folder, fault = location.dashboard_file()
    paths = {files: _relative(files.path, folder) for files in found}
    stated = {files: said.mapping_for(path) for files, path in paths.items()}
    calls = [(files.data, options.label_column or stated[files].label) for files in found]
    looks = [FilePreview()] * len(found) if are_plain else for_many(_preview, calls)
    previews = dict(zip(found, looks, strict=True))
    flags = _flags(options)
    # A flag that names a column is for the files that have one, if any does.
    known = {
        role for role, names in _columns_in(flags) if any(s.has(*names) for s in previews.values())
    }
    specs, problems = [], [*said.problems, *([fault] if fault and not found else [])]
    summaries = []
    for files, seen in previews.items():
        own, doubts = _flags_for(seen, flags, known)
        mapping = own.over(stated[files])
        is_cast = bool(mapping.prediction or mapping.scores) and seen.has(mapping.label)
        if seen.is_summary and not is_cast:
            summaries.append(files)
            continue
        if seen.strays:
            cause = f"{count(seen.strays, 'row')} left out: none of the table's runs has them"
            doubts += (warn(cause, "Give them the settings of a run, or remove them."),)
        faults = (fault,) if fault else doubts
        specs += [
            ReadSpec(files, paths[files], mapping, tuning, faults)
            for tuning in seen.tunings or [()]
        ]
    problems += _passed_over(summaries, paths)
    if location.is_whole_folder:
        problems += _unused_patterns(said, list(paths.values()), folder)
    return specs, problems


def column_names(files: ClassifierFiles) -> frozenset[str]:
    """Return the folded names of the columns or arrays; none if the file cannot be read."""
    return _preview(files.data, "").columns


def names_predictions(files: ClassifierFiles) -> bool:
    """Say whether some column or array is called a prediction or a score."""
    names = column_names(files)
    return any(roles.names_prediction(name) or roles.names_score(name) for name in names)


def table_of(file: Stamped, label: str, tuning: Tuning) -> Table:
    """Read a run's rows. A table of several runs is read once for all of them."""
    if tuning:
        return survey.rows_of(_shared_table(file, label), tuning)
    return read_numeric_table(file.path, layout_for(label))


def _passed_over(
    summaries: Sequence[ClassifierFiles], paths: Mapping[ClassifierFiles, str]
) -> Iterator[Problem]:
    """Give one note for the files of one name, as a tree has one in every folder."""
    cause = (
        "This is a summary or a training log: it holds no per-sample predictions, "
        "and is passed over"
    )
    alike: dict[str, list[ClassifierFiles]] = {}
    for files in summaries:
        alike.setdefault(files.path.name, []).append(files)
    for first, *rest in alike.values():
        more = f", like {count(len(rest), 'more file')} of its name" * bool(rest)
        remedy = "A run needs a table with one row for each sample."
        yield Problem(
            cause + more, remedy, "note", str(first.path), examples=some(map(paths.get, rest))
        )


def _relative(path: Path, folder: Path) -> str:
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def _unused_patterns(said: DashboardFile, paths: list[str], folder: Path) -> Iterator[Problem]:
    if unused := [
        p for p in said.columns if not any(dashboard_file.matches(at, p) for at in paths)
    ]:
        yield warn(
            "Some patterns under columns match no file of predictions",
            "Write each as a path from this folder, with * for any text.",
            file=folder / said.file_name,
            found=unused,
        )


def _flags(options: Options) -> ColumnMapping:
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


def _flags_for(
    seen: FilePreview, flags: ColumnMapping, known: set[str]
) -> tuple[ColumnMapping, tuple[Problem, ...]]:
    doubts = []
    for role, names in _columns_in(flags):
        if role in known and seen.columns and not seen.has(*names):
            flags = replace(flags, **{role: getattr(ColumnMapping(), role)})
            cause = f"The file lacks {', '.join(names)}, so the option that names it is not applied"
            doubts.append(warn(cause, "Check that it was read as you meant."))
    return flags, tuple(doubts)


@cached
def _shared_table(file: Stamped, label: str) -> Table:
    return read_numeric_table(file.path, layout_for(label))


@cached
def _preview(files: tuple[Stamped, ...], label: str) -> FilePreview:
    path = files[0].path
    # Whatever is wrong with the file is said when its run is scored.
    with suppress(InputError), blaming(path):
        if not is_table(path):
            return FilePreview(frozenset(map(folded, array_names([file.path for file in files]))))
        head = read_head(path, layout_for(label))
        seen = FilePreview(frozenset(head.folded_header))
        if head.lines and survey.is_summary(head):
            return replace(seen, is_summary=True)
        if head.lines and survey.may_hold_tunings(head):
            table = read_numeric_table(path, layout_for(label))
            if sizes := survey.tunings(table):
                strays = len(table.lines) - sum(sizes.values())
                return replace(seen, tunings=tuple(sizes), strays=strays)
        return seen
    return FilePreview()
