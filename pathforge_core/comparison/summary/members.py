"""What a cell averages: a run, or a part of a run whose file has a column of folds or cohorts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from pathforge_core.model.samples import MIXED
from pathforge_core.model.settings import COHORT_COLUMNS, KIND, describe_repeats, is_fold
from pathforge_core.model.text import normalize_name
from pathforge_core.workspace.columns import are_measurements, groupings
from pathforge_core.workspace.scored_run import ScoredRun


class CellMember(NamedTuple):
    scored: ScoredRun
    #: The run's settings, plus its fold, experiment and label column.
    settings: Mapping[str, str]

    @property
    def samples(self) -> str:
        return self.scored.sample_set

    @property
    def origin(self) -> str:
        """Its file, and the part of it if the file holds more."""
        identity, columns = self.scored.run.identity, self.scored.summary.groupings
        slices = (pair for pair in self.scored.scope.slices if pair in self.settings.items())
        parts = [identity.nickname] if identity.whole else []
        parts += (f"{name}={value}" for name, value in slices if name in columns)
        return f"{identity.path} [{', '.join(parts)}]" if parts else identity.path

    @property
    def repeat(self) -> str:
        """Write ``fold 2, seed 1``."""
        return describe_repeats(self.settings)


def members_of(
    scored_runs: Sequence[ScoredRun], axes: Collection[str] = ()
) -> Iterator[CellMember]:
    """Split the runs by their folds and cohorts, and by any other column that ``axes`` names."""
    wanted = set(map(normalize_name, axes))
    has_several_tasks = len({scored.task for scored in scored_runs}) > 1
    for scored in scored_runs:
        run, scope = scored.run, scored.scope
        measured = {
            "experiment": run.experiment,
            KIND: run.task.name if has_several_tasks else "",
            "labels": scored.summary.comparability.label_column,
        }
        settings = {**run.settings, **{key: value for key, value in measured.items() if value}}
        named = wanted.difference(map(normalize_name, settings))
        further = (name for name in (own_columns(scored) if named else ()) if name in named)
        if not (columns := list(dict.fromkeys([*splitting_columns(scored), *further]))):
            yield CellMember(scored, settings)
            continue
        samples = scored.evaluate().samples
        others = tuple(pair for pair in scope.slices if pair[0] not in columns)
        texts = (samples.texts_of(samples.table.columns[column]) for column in columns)
        for values in filter(all, dict.fromkeys(zip(*texts, strict=True))):
            if MIXED in values:  # A patient with slides from two centres is in neither column.
                continue
            pairs = tuple(zip(columns, values, strict=True))
            yield CellMember(scored.within(others + pairs), settings | dict(pairs))


def own_columns(scored: ScoredRun) -> Mapping[str, list[str]]:
    """Return the columns by which a run's samples can be split, with their values."""
    if not scored.summary.is_recomputed:
        return {}
    if scored.run.annotations():
        values = groupings([scored.run], scored.scope.label_column).values
        return {name: each for name, each in values.items() if not are_measurements(each)}
    return scored.summary.groupings


def varying_columns(scored: ScoredRun) -> list[str]:
    return [name for name, values in own_columns(scored).items() if len(values) > 1]


def splitting_columns(scored: ScoredRun) -> list[str]:
    """Name the columns that split a run's own samples into cohorts or folds."""
    of_its_file = scored.summary.groupings if scored.summary.is_recomputed else {}
    with_folds = not scored.summary.granularity.has_combined_folds
    return [
        name
        for name, values in of_its_file.items()
        if len(values) > 1
        if name in COHORT_COLUMNS or (with_folds and all(is_fold(name, x) for x in values))
    ]


def has_fold_column(scored: ScoredRun) -> bool:
    return any(name not in COHORT_COLUMNS for name in splitting_columns(scored))
