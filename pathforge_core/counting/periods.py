"""Pooling bins by hour, day or week. A concentration is summed counts over summed volume."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pathforge_core.counting.season import CountSeries
from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.model.ratio import ratio

Per = Literal["bin", "hour", "day", "week"]
PERS: tuple[Per, ...] = get_args(Per)

_SECONDS = {"hour": 3600, "day": 86_400, "week": 7 * 86_400}
#: 1970 began on a Thursday, and weeks begin on Monday.
_MONDAY = 4 * 86_400
#: A pause of more than this many times the median interval between bins is a gap.
_GAP = 3


@dataclass(frozen=True, slots=True, eq=False)
class Periods:
    """The periods that contain at least one bin, with their counts and volumes."""

    season: CountSeries
    per: Per
    starts: NDArray[np.datetime64]
    #: The index of each period's first bin, followed by the number of bins.
    edges: Ints
    #: Counts of shape (periods, classes), in all bins and in the bins with a usable volume.
    counts: Ints
    counts_with_volume: Ints
    #: NaN where no bin has a usable volume.
    ml: Floats

    @classmethod
    def of(cls, season: CountSeries, per: Per) -> Self:
        seconds, firsts = season.times.astype(np.int64), np.arange(len(season.bins))
        if per != "bin":
            floors = seconds - (seconds - _MONDAY) % _SECONDS[per]
            seconds, firsts = np.unique(floors, return_index=True)
        is_usable = np.isfinite(ml := season.ml)
        counts, counts_with_volume, total_ml = (
            np.add.reduceat(each, firsts)
            for each in (season.after, season.after * is_usable[:, None], np.nan_to_num(ml))
        )
        starts, edges = seconds.astype("datetime64[s]"), np.append(firsts, len(ml))
        total_ml[total_ml == 0] = np.nan
        return cls(season, per, starts, edges, counts, counts_with_volume, total_ml)

    def name(self, period: int) -> str:
        return self.season.bins[period] if self.per == "bin" else f"{self.starts[period]}Z"

    @property
    def per_ml(self) -> Floats:
        return self.counts_with_volume / self.ml[:, None]

    @property
    def has_volume(self) -> bool:
        return bool(np.isfinite(self.ml).any())

    @property
    def sampled(self) -> Ints:
        """The counts in bins with a usable volume, or in all bins if none has one."""
        return self.counts_with_volume if self.has_volume else self.counts

    def bins_of(self, period: int) -> range:
        return range(self.edges[period], self.edges[period + 1])

    def drawn(self, code: int) -> tuple[Floats, Floats, Floats]:
        """Return a class's concentration, or count if no volume is known, with its exact Poisson
        CI.
        """
        from scipy.special import gammaincinv

        counts = self.sampled[:, code]
        low, high = np.nan_to_num(gammaincinv(counts, 0.025)), gammaincinv(counts + 1, 0.975)
        scale = self.ml if self.has_volume else 1.0
        return counts / scale, low / scale, high / scale

    def shares(self) -> Floats:
        """Return each class's share of a period's ``sampled`` particles."""
        counts = self.sampled
        return ratio(counts, counts.sum(axis=1, keepdims=True), np.nan)

    def follows_gap(self) -> Flags:
        """Mark the periods that follow a gap in sampling."""
        steps = np.diff(self.starts).astype(np.int64)
        usual = _SECONDS.get(self.per) or _GAP * np.median(steps if len(steps) else 0)
        return np.append(False, steps > usual)


def usual_per(season: CountSeries, most: int) -> Per:
    """Return the finest of bin, day and week that keeps the number of points near ``most``."""
    days = len(np.unique(season.times.astype("datetime64[D]")))
    return "bin" if len(season.bins) <= most else "day" if days <= 2 * most else "week"


def series_table(periods: Periods, labels: Sequence[str]) -> pd.DataFrame:
    """Columns: label, period, time, value, low, high. A row without a period marks a gap."""
    after = np.flatnonzero(periods.follows_gap())
    positions = np.insert(np.arange(len(periods.starts)), after, -1)
    names = [periods.name(at) if at >= 0 else "" for at in positions.tolist()]
    times = np.insert(periods.starts, after, periods.starts[after])
    tables = []
    for label in labels:
        values = np.insert(
            periods.drawn(periods.season.classes.index(label)), after, np.nan, axis=1
        )
        columns = dict(zip(("value", "low", "high"), values, strict=True))
        tables.append(pd.DataFrame({"label": label, "period": names, "time": times, **columns}))
    return pd.concat(tables, ignore_index=True)


def commonest(season: CountSeries) -> list[str]:
    """List the classes that occur, by descending count in bins with a volume (if any)."""
    rows = np.isfinite(season.ml) | np.isnan(season.ml).all()
    totals = season.after[rows, :-1].sum(axis=0)
    return [season.classes[code] for code in np.argsort(-totals, kind="stable") if totals[code]]


def composition_table(periods: Periods, labels: Sequence[str], rest: str) -> pd.DataFrame:
    """Return each period's shares of ``labels``, and in a last column that of all others."""
    shares = pd.DataFrame(periods.shares(), columns=list(periods.season.classes))
    others = shares.drop(columns=list(labels)).sum(axis=1, min_count=1)
    return pd.concat([shares[list(labels)], others.rename(rest)], axis=1)


def threshold_effects(season: CountSeries) -> pd.DataFrame:
    """Columns: label, before, after, change, kept. The largest changes come first."""
    before, after = season.before.sum(axis=0), season.after.sum(axis=0)
    table = pd.DataFrame({"label": season.classes, "before": before, "after": after})
    table = table.assign(change=after - before, kept=ratio(after, before, np.nan))
    table = table[(before > 0) | (after > 0)]
    return table.sort_values("change", key=abs, ascending=False, kind="stable", ignore_index=True)
