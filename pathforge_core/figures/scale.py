"""An axis for the bars and intervals that are drawn inside a table."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self

_MARGIN = 0.04
_MAX_TICKS = 5


class Scale(NamedTuple):
    low: float
    high: float

    @classmethod
    def around(cls, values: Iterable[float]) -> Self:
        finite = [value for value in values if math.isfinite(value)] or [0, 1]
        margin = _MARGIN * max(max(finite) - min(finite), 0.05)
        return cls(min(finite) - margin, max(finite) + margin)

    @classmethod
    def from_zero(cls, values: Iterable[float]) -> Self:
        """Include zero, so that a bar's length is proportional to its value."""
        ends = cls.around([0, *(finite := list(filter(math.isfinite, values)))])
        return ends._replace(low=min([0, *finite]))

    def place(self, value: float) -> float | None:
        """Return a value's distance from the left, in percent, or None if it is not finite."""
        share = (value - self.low) / (self.high - self.low)
        return round(100 * min(max(share, 0), 1), 2) if math.isfinite(share) else None

    def ticks(self) -> list[tuple[float | None, str]]:
        """Return the places and the texts of a few round values."""
        least = (self.high - self.low) / _MAX_TICKS
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * times for times in (1, 2, 5, 10) if power * times >= least)
        numbers = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(self.place(number * step), f"{number * step:zg}") for number in numbers]
