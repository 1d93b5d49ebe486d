"""The URL's operating point, and the cohort on which it is fitted."""

from typing import NamedTuple

from pathforge_core.comparison.summary.arrangement import Arrangement
from pathforge_core.comparison.summary.cohorts import cohort_names, has_cohorts
from pathforge_core.formats.predictions.roles import SPLIT_WORDS, words
from pathforge_core.model.options import NONE, TableOptions
from pathforge_core.views.blocks.choices import Choices, Pick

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


class CutOffPicks(NamedTuple):
    operating_point: Pick[str]
    fit_on: Pick[str] | None

    @classmethod
    def of(
        cls, choices: Choices, usual: TableOptions, grid: Arrangement, *, is_required: bool = False
    ) -> "CutOffPicks":
        """``usual`` is what ``dashboard.yaml`` asks for. Only a fitted cut-off has a cohort."""
        titles = _POINTS if is_required else {NONE: "None"} | _POINTS
        default = str(usual.operating_point or next(iter(titles)))
        if is_required and choices.text("operating_point") == NONE:
            choices = Choices({**choices.given, "operating_point": []}, choices.resolved)
        point = choices.typed("Operating point", "operating_point", titles, default)
        cohorts = _fitting_cohorts(grid) if point.value[0].isalpha() else []
        if point.value == NONE or not cohorts:
            return cls(point, None)
        titles = {name: "All rows" if name == NONE else name for name in cohorts}
        return cls(point, choices.typed("Fit on", "fit_on", titles, usual.fit_on or cohorts[0]))

    @property
    def shown(self) -> list[Pick[str]]:
        return list(filter(None, self))

    def options(self) -> TableOptions:
        """Raise ``InputError`` if what was typed is no operating point."""
        fit_on = self.fit_on.value if self.fit_on else None
        return TableOptions().overridden(self.operating_point.value, fit_on, None, ())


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
