"""A cut-off for two classes, or the rule by which it is fitted."""

import math
import re
from typing import Literal, NamedTuple, Self

import numpy as np

from pathforge_core.model.arrays import Flags, Floats
from pathforge_core.model.problem import refuse

Rule = Literal["sensitivity", "specificity", "youden", "fixed"]

_SPELLING = re.compile(r"(?:(sensitivity|specificity) *[=:] *)?([0-9]*[.,]?[0-9]+) *(%?)")
#: 19 of 20 reach 0.95, whatever the rounding.
_ROUNDING = 1e-9


class OperatingPoint(NamedTuple):
    """A sample is positive if its score is at least the cut-off."""

    rule: Rule
    #: The sensitivity or specificity to reach, or the fixed cut-off.
    value: float = 0

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read ``sensitivity=0.95``, ``specificity=90%``, ``youden`` or ``0.2``."""
        if (text := text.strip().lower()) == "youden":
            return cls("youden")
        if match := _SPELLING.fullmatch(text):
            value = float(match[2].replace(",", ".") + ("e-2" if match[3] else ""))
            if value <= 1 and (value > 0 or not match[1]):
                return cls(match[1] or "fixed", value)  # type: ignore[arg-type]
        raise refuse(
            "bad-operating-point",
            f"{text!r} is no operating point",
            "Give sensitivity=X, specificity=X, youden or a cut-off, with a number from 0 to 1.",
        )

    def __str__(self) -> str:
        """Write what ``parse`` reads."""
        number = np.format_float_positional(self.value, trim="-")
        return {"youden": "youden", "fixed": number}.get(self.rule, f"{self.rule}={number}")

    @property
    def is_fitted(self) -> bool:
        return self.rule != "fixed"

    @property
    def phrase(self) -> str:
        """Say which cut-off this is, as in "The cut-off is ..."."""
        return {
            "sensitivity": f"the highest that reaches a sensitivity of {self.value:g}",
            "specificity": f"the lowest that reaches a specificity of {self.value:g}",
            "youden": "the one with the highest Youden index",
            "fixed": f"{self.value:g}",
        }[self.rule]

    def fit(self, risks: Floats, is_positive: Flags) -> float:
        """Return the cut-off, which is one of the scores or lies just above them all."""
        positives, negatives = np.sort(risks[is_positive]), np.sort(risks[~is_positive])
        if not (len(positives) and len(negatives)):
            cause = "A cut-off can only be fitted on samples of both classes"
            raise refuse("one-class", cause, "Fit it on another cohort, or combine the folds.")
        cuts = np.append(np.unique(risks), math.nextafter(risks.max(), math.inf))
        sensitivity = 1 - positives.searchsorted(cuts) / len(positives)
        specificity = negatives.searchsorted(cuts) / len(negatives)
        if self.rule == "sensitivity":
            return float(cuts[sensitivity >= self.value - _ROUNDING][-1])
        if self.rule == "specificity":
            return float(cuts[specificity >= self.value - _ROUNDING][0])
        youden = (sensitivity + specificity)[:-1]
        return float(cuts[:-1][youden >= youden.max() - _ROUNDING][-1])
