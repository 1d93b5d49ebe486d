"""Giving each classifier of two classes its cut-off, which is fitted on one cohort.

A filter or a subgroup chooses what is shown, never what a cut-off is fitted on. Cut-offs are
therefore found among all the runs, on all their samples, and then looked up for those shown.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.comparison.summary.arrangement import Arrangement, Place
from pathforge_core.comparison.summary.axes import Axes
from pathforge_core.comparison.summary.cohorts import (
    cohort_names,
    counterparts,
    has_cohorts,
    no_such_cohort,
    patients_in,
    shared_patients,
)
from pathforge_core.comparison.summary.members import CellMember
from pathforge_core.confidence.cut_offs import AtCutOff, WithoutCutOff
from pathforge_core.model.metric import Metric
from pathforge_core.model.operating_point import OperatingPoint
from pathforge_core.model.problem import InputError, Problem, refuse, warn
from pathforge_core.model.rule import NONE
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.model.text import count, name_key, normalize_name
from pathforge_core.model.vocabulary import SPLIT_WORDS
from pathforge_core.runtime.cache import cached
from pathforge_core.workspace.catalog import Catalog
from pathforge_core.workspace.naming import Aliases
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.scored_run import ScoredRun

_COMBINE = "Combine the folds, so that each row has one model in each cohort."


@cached
def cohort_grid(all_runs: ScoredRuns, axes: Axes, aliases: Aliases) -> Arrangement:
    """Arrange the classifiers on all their samples, with any cohorts as the columns.

    ``axes`` are followed unless they hide the cohorts, as by making them the rows.
    """
    runs = [scored.within(()) for scored in all_runs if scored.task.takes_cut_off]
    grids = []
    for each in dict.fromkeys((axes, Axes(over=axes.over), Axes())) if runs else ():
        with suppress(InputError):  # The axes may name a setting of another task.
            grids.append(Arrangement.of(runs, each, dict(aliases)))
            if grids[-1].axes.columns and has_cohorts(grids[-1]):
                return grids[-1]
    if not grids:
        raise _needs_two_classes()
    return grids[0]


@dataclass(frozen=True, eq=False)
class CutOffs:
    """The cut-offs of all runs at one operating point. Each is fitted when it is asked for."""

    grid: Arrangement
    point: OperatingPoint
    fit_on: str
    #: For each column, the one that its cut-off is fitted on. None is, for validation rows.
    sources: Mapping[str, str]

    @classmethod
    def of(cls, grid: Arrangement, point: OperatingPoint, fit_on: str) -> "CutOffs":
        """Raise ``InputError`` if ``fit_on`` is no cohort of this ``cohort_grid``."""
        binary = [
            column
            for column in grid.columns
            if any(_takes_a_cut_off(member.scored) for member in grid.of_column(column))
        ]
        if not binary:
            raise _needs_two_classes()
        sources = _fitted_on(replace(grid, columns=binary), fit_on) if point.is_fitted else {}
        return cls(grid, point, fit_on, sources)

    def applied(self, scored: ScoredRun) -> ScoredRun:
        """Return the run at its cut-off, or with the reason why it has none.

        A run that has not two classes is unchanged.
        """
        if not _takes_a_cut_off(scored):
            return scored
        try:
            scored.evaluate().categorical().predict(0).risks()  # Refuses a run without scores.
            cut_off = self._fitted(scored) if self.point.is_fitted else self.point.value
        except InputError as error:
            return WithoutCutOff.of(scored, error.problem)
        columns = self.columns_of(scored).keys()
        fitted_to = self.point.rule if columns and columns <= self.optimistic else ""
        fields = scored.run, scored.name, scored.scope, scored.summary
        return AtCutOff(*fields, cut_off=cut_off, fitted_to=fitted_to)

    def columns_of(self, scored: ScoredRun) -> dict[str, str]:
        """Return the part of ``sources`` for the columns that hold the run's samples."""
        columns = (column for (_, column), _ in self._places_of(scored))
        return {column: self.sources[column] for column in columns if column in self.sources}

    @cached_property
    def optimistic(self) -> set[str]:
        """The columns that were fitted on, and those that hold mostly the same patients."""
        patients = {column: patients_in(self.grid, column).keys() for column in self.sources}
        return {
            column
            for column, source in self.sources.items()
            if column == source
            or len(patients[column] & patients[source]) > len(patients[column]) / 2
        }

    @cached_property
    def _places(self) -> dict[str, list[tuple[Place, CellMember]]]:
        places: dict[str, list[tuple[Place, CellMember]]] = {}
        for place, members in self.grid.cells.items():
            for member in members:
                places.setdefault(member.scored.id, []).append((place, member))
        return places

    def _places_of(self, scored: ScoredRun) -> Iterator[tuple[Place, CellMember]]:
        """Find a run in the grid, or those of its folds and cohorts that its subgroup keeps."""
        kept, columns = scored.scope.slices, dict(scored.scope.slices)
        for place, member in self._places.get(scored.id, ()):
            if all(pair in kept or pair[0] not in columns for pair in member.scored.scope.slices):
                yield place, member

    def _fitted(self, scored: ScoredRun) -> float:
        cut_offs = {self._fit(place, member) for place, member in self._places_of(scored)}
        if not cut_offs:
            raise refuse(
                "outside-cohorts", "The run is in none of the cohorts", "Give a fixed cut-off."
            )
        if len(cut_offs) > 1:
            raise refuse(
                "cut-off-per-fold", "The file's folds each have a cut-off of their own", _COMBINE
            )
        return cut_offs.pop()

    def _fit(self, place: Place, member: CellMember) -> float:
        row, column = place
        if column in self.sources:
            fit = _same_model(self.grid, member, (row, self.sources[column]))
        else:
            fit = _validation_rows(member, self.fit_on)
        own = member.scored.evaluate().categorical().predict(0)
        names = [each.decisions.labels[each.positive_class()] for each in (own, fit)]
        if name_key(names[0]) != name_key(names[1]):
            cause = "The positive class differs between the cohorts"
            raise refuse("positives-differ", cause, "Name it with `positive_class`.", found=names)
        return self.point.fit(fit.risks(), fit.decisions.truth == fit.positive)


@cached
def at_operating_point(
    all_runs: ScoredRuns, axes: Axes, aliases: Aliases, point: str, fit_on: str
) -> ScoredRuns:
    """Put the classifiers of two classes at their cut-offs, or give them the reason why not."""
    try:
        grid = cohort_grid(all_runs, axes, aliases)
        cut_offs = CutOffs.of(grid, OperatingPoint.parse(point), "" if fit_on == NONE else fit_on)
    except InputError as error:
        return tuple(WithoutCutOff.of(scored, error.problem) for scored in all_runs)
    return tuple(map(cut_offs.applied, all_runs))


def scored_by(run_set: RunSet, metric: Metric) -> ScoredRuns:
    """Score runs as the pages do: at the operating point of ``dashboard.yaml``, if it has one."""
    runs = run_set.scored_runs(metric)
    return at_saved_operating_point(runs, run_set.catalog) if metric.uses_only_labels else runs


def at_saved_operating_point(runs: ScoredRuns, catalog: Catalog) -> ScoredRuns:
    """Apply the operating point of ``dashboard.yaml``, if it has one."""
    point, fit_on = catalog.options.operating_point, catalog.options.fit_on
    if point and any(each.summary.positive_class for each in runs):
        return at_operating_point(runs, Axes.of(catalog.options), catalog.aliases, point, fit_on)
    return runs


def with_cut_offs(shown: Arrangement, cut_offs: CutOffs) -> Arrangement:
    """Put a table's classifiers of two classes at their cut-offs.

    A run that can get no cut-off is left out, as its own predictions would pass for those at one.
    """
    cells: dict[Place, list[CellMember]] = {}
    errors: dict[str, Problem] = {}
    for place, members in shown.cells.items():
        for member in members:
            if isinstance(scored := cut_offs.applied(member.scored), WithoutCutOff):
                errors[member.origin] = scored.problem
            else:
                cells.setdefault(place, []).append(member._replace(scored=scored))
    fitted = [m.scored for each in cells.values() for m in each if isinstance(m.scored, AtCutOff)]
    if not fitted:
        raise InputError(next(iter(errors.values()))) if errors else _needs_two_classes()
    problems = list(shown.problems)
    for problem in list(errors.values())[:1]:
        cause = f"The table leaves out {count(len(errors), 'run')} with no cut-off"
        problems.append(
            warn("runs-without-cut-off", cause, f"{problem.cause}. {problem.remedy}", found=errors)
        )
    pairs = dict.fromkeys(pair for each in fitted for pair in cut_offs.columns_of(each).items())
    for pair in (pair for pair in pairs if pair[0] not in cut_offs.optimistic):
        remedy = "The cut-off was fitted on them, so keep each patient in one cohort."
        problems += shared_patients(cut_offs.grid, pair, remedy)
    return replace(shown, cells=cells, problems=problems)


def _needs_two_classes() -> InputError:
    cause = "An operating point needs a classifier's predictions for two classes"
    remedy = "For more, see the Thresholds page. To go without, give `operating_point` none."
    return refuse("not-binary", cause, remedy)


def _takes_a_cut_off(scored: ScoredRun) -> bool:
    """Saved metrics and unclear positive classes count too, so that they are left out."""
    if not scored.task.takes_cut_off:
        return False
    if scored.summary.positive_class or not scored.lists_samples:
        return True
    return len(scored.samples().labels) == 2


def _fitted_on(grid: Arrangement, fit_on: str) -> dict[str, str]:
    """Map each column to the one that its cut-off is fitted on. None is, for validation rows."""
    if not _names_validation(fit_on) and not has_cohorts(grid):
        # Columns on the same samples are other models, and each needs a cut-off of its own.
        if fit_on and not counterparts(grid, fit_on):
            raise no_such_cohort(grid, fit_on, "`fit_on`")
        return {column: column for column in grid.columns}
    if not fit_on:
        cause = "The cut-off has to be fitted on one of the cohorts"
        raise refuse(
            "fit-on-needed", cause, f"Give `fit_on` one of {', '.join(cohort_names(grid))}."
        )
    columns = counterparts(grid, fit_on)
    if not columns and not _names_validation(fit_on):
        raise no_such_cohort(grid, fit_on, "`fit_on`")
    return columns


def _names_validation(fit_on: str) -> bool:
    return SPLIT_WORDS.get(normalize_name(fit_on)) == "validation"


def _same_model(grid: Arrangement, member: CellMember, place: Place) -> ClassPredictions:
    """Return the predictions that the member's own model made in another cell of its row."""

    def model_of(each: CellMember) -> list[str | None]:
        return [each.settings.get(name) for name in grid.axes.over]

    alike = [each for each in grid.cells.get(place, ()) if model_of(each) == model_of(member)]
    if len(alike) != 1:
        raise refuse(
            "unclear-model", f"It is unclear which run on {place[1]} is of the same model", _COMBINE
        )
    return alike[0].scored.evaluate().categorical().predict(0)


def _validation_rows(member: CellMember, fit_on: str) -> ClassPredictions:
    scored, settings = member
    if not _names_validation(fit_on):
        raise refuse(
            "unknown-cohort",
            f"Its task has no column for the cohort {fit_on!r}",
            "Fit on another cohort.",
        )
    if any(pair in settings.items() for pair in scored.scope.slices):
        cause = "The validation rows of a file with several folds or cohorts are not told apart"
        raise refuse("mixed-validation", cause, "Save a file for each.")
    if (rows := scored.run.evaluate().categorical().validation) is None:
        cause = "The run has no validation rows"
        raise refuse(
            "no-validation",
            cause,
            "Add a column split with val and test, and keep the folds apart.",
        )
    return rows
