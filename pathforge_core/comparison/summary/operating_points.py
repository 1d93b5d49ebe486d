"""Giving each row of the table its own cut-off, which is fitted on one cohort."""

from dataclasses import replace

from pathforge_core.comparison.summary.arrangement import Arrangement, Place
from pathforge_core.comparison.summary.cohorts import (
    cohort_names,
    counterparts,
    has_cohorts,
    no_such_cohort,
    shared_patients,
)
from pathforge_core.comparison.summary.members import CellMember
from pathforge_core.confidence.cut_offs import AtCutOff
from pathforge_core.formats.predictions.roles import SPLIT_WORDS
from pathforge_core.model.operating_point import OperatingPoint
from pathforge_core.model.problem import InputError, refuse, warn
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.model.text import count, folded

_COMBINE = "Combine the folds, so that each row has one model in each cohort."


def with_cut_offs(
    grid: Arrangement, point: OperatingPoint, fit_on: str
) -> tuple[Arrangement, set[str]]:
    """Put the classifiers of two classes at their cut-offs. Also name the columns fitted on.

    A run that can get no cut-off is left out, as its own predictions would pass for those at one.
    """
    binary = {at for at, members in grid.cells.items() if any(map(_takes_a_cut_off, members))}
    if not binary:
        cause = "An operating point needs a classifier's predictions for two classes"
        remedy = "For more, see the Thresholds page. To go without, give --operating-point none."
        raise refuse(cause, remedy)
    columns = [name for name in grid.columns if any(name == column for _, column in binary)]
    fitted_on = _fitted_on(replace(grid, columns=columns), fit_on) if point.is_fitted else {}
    cells, errors = dict(grid.cells), dict[str, InputError]()
    for row, column in (place for place in grid.cells if place in binary):
        cells[row, column] = []
        for member in grid.cells[row, column]:
            try:
                cut_off = _cut_off(grid, member, (row, fitted_on.get(column)), point, fit_on)
                scored = member.scored
                at = AtCutOff(
                    scored.run, scored.name, scored.scope, scored.summary, cut_off=cut_off
                )
                cells[row, column].append(member._replace(scored=at))
            except InputError as error:
                errors[member.origin] = error
    if not any(cells[place] for place in binary):
        raise next(iter(errors.values()))
    problems = list(grid.problems)
    for problem in [error.problem for error in errors.values()][:1]:
        cause = f"The table leaves out {count(len(errors), 'run')} with no cut-off"
        problems.append(warn(cause, f"{problem.cause}. {problem.remedy}", found=errors))
    for pair in (pair for pair in fitted_on.items() if pair[0] != pair[1]):
        remedy = "The cut-off was fitted on them, so the first one's figures are optimistic too."
        problems += shared_patients(grid, pair, remedy)
    kept = {place: members for place, members in cells.items() if members}
    return replace(grid, cells=kept, problems=problems), set(fitted_on.values())


def _takes_a_cut_off(member: CellMember) -> bool:
    """Saved metrics and unclear positive classes count too, so that they are left out."""
    scored = member.scored
    if not scored.task.has_classes or scored.task.has_cutoff:
        return False
    return not scored.lists_samples or len(scored.samples().labels) == 2


def _fitted_on(grid: Arrangement, fit_on: str) -> dict[str, str]:
    """Map each column to the one that its cut-off is fitted on. None is, for validation rows."""
    if not _names_validation(fit_on) and not has_cohorts(grid):
        # Columns on the same samples are other models, and each needs a cut-off of its own.
        if fit_on and not counterparts(grid, fit_on):
            raise no_such_cohort(grid, fit_on, "--fit-on")
        return {column: column for column in grid.columns}
    if not fit_on:
        cause = "The cut-off has to be fitted on one of the cohorts"
        raise refuse(cause, f"Give --fit-on one of {', '.join(cohort_names(grid))}.")
    columns = counterparts(grid, fit_on)
    if not columns and not _names_validation(fit_on):
        raise no_such_cohort(grid, fit_on, "--fit-on")
    return columns


def _names_validation(fit_on: str) -> bool:
    return SPLIT_WORDS.get(folded(fit_on)) == "validation"


def _cut_off(
    grid: Arrangement,
    member: CellMember,
    fitted_on: tuple[str, str | None],
    point: OperatingPoint,
    fit_on: str,
) -> float:
    own = member.scored.evaluate().categorical().predict(0)
    own.risks()  # This refuses a run without scores, even for a fixed cut-off.
    if not point.is_fitted:
        return point.value
    row, column = fitted_on
    fit = (
        _validation_rows(member, fit_on)
        if column is None
        else _same_model(grid, member, (row, column))
    )
    names = [each.decisions.labels[each.positive_class()] for each in (own, fit)]
    if names[0] != names[1]:
        cause = "The positive class differs between the cohorts"
        raise refuse(cause, "Name it with --positive-class.", found=names)
    return point.fit(fit.risks(), fit.decisions.truth == fit.positive)


def _same_model(grid: Arrangement, member: CellMember, place: Place) -> ClassPredictions:
    """Return the predictions that the member's own model made in another cell of its row."""

    def model_of(each: CellMember) -> list[str | None]:
        return [each.settings.get(name) for name in grid.axes.over]

    alike = [each for each in grid.cells.get(place, ()) if model_of(each) == model_of(member)]
    if len(alike) != 1:
        raise refuse(f"It is unclear which run on {place[1]} is of the same model", _COMBINE)
    scored, settings = alike[0]
    # A cut-off is fixed in advance, so a subgroup that is being scored does not move it.
    whole = scored.within(tuple(pair for pair in scored.scope.slices if pair in settings.items()))
    return whole.evaluate().categorical().predict(0)


def _validation_rows(member: CellMember, fit_on: str) -> ClassPredictions:
    scored, settings = member
    if not _names_validation(fit_on):
        raise refuse(f"Its task has no column for the cohort {fit_on!r}", "Fit on another cohort.")
    if any(pair in settings.items() for pair in scored.scope.slices):
        cause = "The validation rows of a file with several folds or cohorts are not told apart"
        raise refuse(cause, "Save a file for each.")
    if (rows := scored.run.evaluate().categorical().validation) is None:
        cause = "The run has no validation rows"
        raise refuse(cause, "Add a column split with val and test, and keep the folds apart.")
    return rows
