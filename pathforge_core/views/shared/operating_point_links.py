"""The URL's operating point, and the cohort on which it is fitted."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.comparison.summary.arrangement import Arrangement
from pathforge_core.comparison.summary.axes import Axes
from pathforge_core.comparison.summary.cohorts import cohort_names, has_cohorts
from pathforge_core.comparison.summary.operating_points import cohort_grid
from pathforge_core.confidence.cut_offs import AtCutOff
from pathforge_core.model.operating_point import OperatingPoint
from pathforge_core.model.options import Options
from pathforge_core.model.problem import InputError
from pathforge_core.model.rule import NONE
from pathforge_core.model.vocabulary import SPLIT_WORDS, words
from pathforge_core.views.blocks.choices import Choices, Pick
from pathforge_core.workspace.catalog import Catalog
from pathforge_core.workspace.scored_run import ScoredRun

_VALIDATION = "validation"
_POINTS = {
    "0.5": "Cut-off 0.5",
    "youden": "Youden index",
    **{
        f"{measure}={value}": f"{measure.title()} {value}"
        for measure in ("sensitivity", "specificity")
        for value in (0.9, 0.95)
    },
}


class OperatingPointPicks(NamedTuple):
    operating_point: Pick[str]
    fit_on: Pick[str] | None

    @classmethod
    def of(
        cls, choices: Choices, catalog: Catalog, all_runs: ScoredRuns, *, is_required: bool = False
    ) -> "OperatingPointPicks":
        """Read the URL, or else ``dashboard.yaml``. Only a fitted cut-off has a cohort."""
        usual = catalog.options
        titles = _POINTS if is_required else {NONE: "None"} | _POINTS
        default = usual.operating_point or next(iter(titles))
        if is_required and choices.text("operating_point") == NONE:
            choices = Choices({**choices.given, "operating_point": []}, choices.resolved)
        point = choices.typed("Operating point", "operating_point", titles, default)
        if point.value == NONE or not point.value[0].isalpha():
            return cls(point, None)
        cohorts = _fitting_cohorts(
            cohort_grid(all_runs, linked_axes(choices, catalog), catalog.aliases)
        )
        # A cohort that is asked for stays, even if it is missing: no other may stand in for it.
        if not (cohort := choices.text("fit_on") or usual.fit_on or next(iter(cohorts), "")):
            return cls(point, None)
        titles = {name: "All rows" if name == NONE else name for name in cohorts}
        return cls(point, choices.typed("Fit cut-off on", "fit_on", titles, cohort))

    @property
    def shown(self) -> list[Pick[str]]:
        return list(filter(None, self))

    def describe(self) -> str:
        """Say how samples are predicted, or nothing if what was typed is no operating point."""
        with suppress(InputError):
            point = OperatingPoint.parse(self.operating_point.value)
            return _describe(point, self.fit_on.value if self.fit_on else "")
        return ""

    def options(self) -> Options:
        """Raise ``InputError`` if what was typed is no operating point."""
        fit_on = self.fit_on.value if self.fit_on else None
        return Options().merged(operating_point=self.operating_point.value, fit_on=fit_on)


def saved_point_descriptions(options: Options, runs: Iterable[ScoredRun]) -> list[str]:
    """Describe the operating point of ``dashboard.yaml``, if any of these runs is at it."""
    if options.point and any(isinstance(scored, AtCutOff) for scored in runs):
        return [_describe(options.point, options.fit_on)]
    return []


def _describe(point: OperatingPoint, fit_on: str) -> str:
    cohort = "all samples" if fit_on in ("", NONE) else fit_on
    where = f" on {cohort}, where figures are therefore optimistic" * point.is_fitted
    return (
        "With two classes, a sample is predicted positive if its score is at least its "
        f"model's cut-off, {point.phrase}{where}."
    )


def linked_axes(choices: Choices, catalog: Catalog) -> Axes:
    return Axes.of(catalog.options.merged(**{x: choices.texts(x) for x in Axes._fields}))


def _fitting_cohorts(grid: Arrangement) -> list[str]:
    """Name what a cut-off can be fitted on: validation samples first, then internal test ones."""

    def preference(name: str) -> tuple[bool, bool]:
        splits = set(map(SPLIT_WORDS.get, words(name)))
        return _VALIDATION not in splits, "test" not in splits

    names = cohort_names(grid) if has_cohorts(grid) else []
    binary = (each.scored for each in grid.members() if each.scored.summary.positive_class)
    if (first := next(binary, None)) and first.run.evaluate().categorical().validation is not None:
        names = [_VALIDATION, *(names or [NONE])]
    return sorted(names, key=preference)
