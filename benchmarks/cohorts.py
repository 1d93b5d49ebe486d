"""Synthetic cohorts in which a patient's slides succeed and fail together, and runs on them.

The interval method's form and constants are chosen on ``TUNING``. ``HELD_OUT`` is only reported:
whoever tunes on it must write a new one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, ndtri

from pathforge_core.model.arrays import Floats, Ints

#: The correlation of a sample's difficulty between the two runs of a pair.
PAIRED = 0.7
#: How much harder the second run of a pair finds every sample, in standard deviations.
SETBACK = 0.3


@dataclass(frozen=True, eq=False)
class Cohort:
    name: str
    patients: Sequence[int]
    #: The chance that a sample is right: one for all labels, or one for each.
    recall: float | Sequence[float] | Floats
    #: How many slides the patients have, in turn.
    slides: tuple[int, ...] = (1,)
    #: The correlation of the difficulty between one patient's slides.
    correlation: float = 0.5
    #: The share of patients whose last slide has the next label.
    mixed: float = 0
    #: Whether a mistake favours the large labels, or is any other label alike.
    favours_large: bool = False
    #: Neither rare labels nor a near-perfect run, so that there is no excuse for extra width.
    ordinary: bool = False
    #: Whether ties are also tried among 200 runs, and have a target for their power.
    crowded: bool = False

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(map(str, range(len(self.patients))))

    @cached_property
    def units(self) -> Ints:
        patients = np.arange(sum(self.patients))
        return np.repeat(patients, np.resize(self.slides, len(patients)))

    @cached_property
    def truth(self) -> Ints:
        truth = np.repeat(np.arange(len(self.patients)), self.patients)[self.units]
        if self.mixed:
            last = (np.bincount(self.units).cumsum() - 1)[:: round(1 / self.mixed)]
            truth[last] = (truth[last] + 1) % len(self.patients)
        return truth

    def luck(self, rng: np.random.Generator) -> Floats:
        """Return a standard normal number for each sample, partly its patient's."""
        shared, own = rng.normal(size=sum(self.patients)), rng.normal(size=len(self.units))
        return np.sqrt(self.correlation) * shared[self.units] + np.sqrt(1 - self.correlation) * own

    def run(self, rng: np.random.Generator, handicap: float = 0) -> "Run":
        return self._run(self.luck(rng), rng, handicap=handicap)

    def pair(self, rng: np.random.Generator, setback: float = SETBACK) -> tuple["Run", "Run"]:
        """Return two runs that find much the same samples hard."""
        first = self.luck(rng)
        second = PAIRED * first + np.sqrt(1 - PAIRED**2) * self.luck(rng)
        return self._run(first, rng), self._run(second - setback, rng)

    def twins(self, rng: np.random.Generator) -> tuple["Run", "Run"]:
        """Return a run, and a copy whose margins say that it fails one more patient in 20."""
        run, spoilt = self.run(rng), rng.random(sum(self.patients))[self.units] < 0.05
        return run, replace(run, margin=np.where(spoilt, -1, run.margin))

    def _run(self, luck: Floats, rng: np.random.Generator, handicap: float = 0) -> "Run":
        labels = len(self.patients)
        bar = ndtri(np.broadcast_to(self.recall, labels) - handicap)[self.truth]
        hits = np.sqrt(0.6) * luck + np.sqrt(0.4) * rng.normal(size=(5, len(luck))) + bar > 0
        sizes = np.array(self.patients if self.favours_large else [1] * labels)
        # One number for each patient picks among the other labels, so its mistakes are alike.
        spot = rng.random(sum(self.patients))[self.units] * (sizes.sum() - sizes[self.truth])
        spot += sizes[self.truth] * (spot >= (sizes.cumsum() - sizes)[self.truth])
        mistake = sizes.cumsum().searchsorted(spot, "right")
        return Run(2.5 * (luck + bar), np.where(luck + bar > 0, self.truth, mistake), hits.T * 1.0)


@dataclass(frozen=True, eq=False)
class Run:
    """``margin`` is the true label's logit over its rival's; ``hits`` has shape (samples, 5)."""

    margin: Floats
    predicted: Ints
    hits: Floats

    def right(self) -> Floats:
        return (self.margin > 0).astype(float)

    def precision(self) -> Floats:
        return self.hits.mean(axis=1)

    def average_precision(self) -> Floats:
        precisions = self.hits * self.hits.cumsum(axis=1) / np.arange(1, 6)
        return precisions.sum(axis=1) / self.hits.sum(axis=1).clip(1)

    def nll(self) -> Floats:
        return np.logaddexp(0, -self.margin)

    def brier(self) -> Floats:
        return 2 * expit(-self.margin) ** 2


def _falling(labels: int) -> Floats:
    return np.linspace(0.8, 0.55, labels)


def _tail(labels: int, largest: int, smallest: int) -> list[int]:
    """Return sizes that fall as a power of the rank, so that most are near the smallest."""
    power = np.log(largest / smallest) / np.log(labels)
    return [round(largest / rank**power) for rank in range(1, labels + 1)]


TUNING = (
    Cohort("5 of 20; 0.7", [20] * 5, 0.7, ordinary=True),
    Cohort("5 of 20, 3 slides; 0.8–0.55", [20] * 5, _falling(5), (3,), ordinary=True, crowded=True),
    Cohort("5 of 20, 6 slides; 0.8–0.55", [20] * 5, _falling(5), (6,), ordinary=True),
    Cohort(
        "5 of 20, 3 slides, a quarter with two labels; 0.8–0.55",
        *([20] * 5, _falling(5), (3,)),
        mixed=0.25,
        ordinary=True,
    ),
    Cohort("200 of 15; 0.8", [15] * 200, 0.8, ordinary=True),
    Cohort("5 of 20; 0.98", [20] * 5, 0.98),
    Cohort("200 of 15; 0.97", [15] * 200, 0.97),
    Cohort(
        "200, 100, 50, 5, 3, 2, 2; 0.95, the last four 0.5",
        *([200, 100, 50, 5, 3, 2, 2], [0.95] * 3 + [0.5] * 4),
    ),
    Cohort(
        "100, 60, 4, 4, 3, 2; 0.97, the last four 0.9",
        *([100, 60, 4, 4, 3, 2], [0.97] * 2 + [0.9] * 4),
    ),
    Cohort("40, 25, 15, 8, 1, 1; 0.7", [40, 25, 15, 8, 1, 1], 0.7),
    Cohort(
        "40, 25, 15, 8, 4, 2, 3 slides; 0.8–0.55",
        [40, 25, 15, 8, 4, 2],
        _falling(6),
        (3,),
        crowded=True,
    ),
    Cohort("40, 25, 15, 8, 4, 1, 3 slides; 0.8–0.55", [40, 25, 15, 8, 4, 1], _falling(6), (3,)),
    Cohort("40, 25, 15, 8, 1, 1, 3 slides; 0.8–0.55", [40, 25, 15, 8, 1, 1], _falling(6), (3,)),
    Cohort("100 from 200 down to 2; 0.95–0.6", _tail(100, 200, 2), np.linspace(0.95, 0.6, 100)),
    Cohort("60 from 50 down to 1; 0.8", _tail(60, 50, 1), 0.8, favours_large=True),
    Cohort("120, 80; 0.85, 0.75", [120, 80], [0.85, 0.75], ordinary=True),
    Cohort(
        "60, 45, 30, 25, 1–5 slides; 0.85–0.6",
        *([60, 45, 30, 25], np.linspace(0.85, 0.6, 4), (1, 2, 5, 1, 3)),
        favours_large=True,
        ordinary=True,
    ),
    Cohort(
        "12 of 14, 2 slides, half with two labels; 0.9–0.4",
        *([14] * 12, np.linspace(0.9, 0.4, 12), (2,)),
        correlation=0.3,
        mixed=0.5,
        ordinary=True,
    ),
    Cohort("150 of 12; 0.95–0.6", [12] * 150, np.linspace(0.95, 0.6, 150), ordinary=True),
    Cohort("3 of 50; 0.99", [50] * 3, 0.99),
    Cohort("8 of 12, 4 slides; 0.96", [12] * 8, 0.96, (4,), correlation=0.8),
    Cohort("150, 6; 0.97, 0.8", [150, 6], [0.97, 0.8]),
    Cohort("3 of 6, 2 slides; 0.8", [6] * 3, 0.8, (2,)),
    Cohort(
        "300, 80, 20, 6, 3, 3, 2, 1; 0.98–0.7",
        *([300, 80, 20, 6, 3, 3, 2, 1], np.linspace(0.98, 0.7, 8)),
        favours_large=True,
    ),
    Cohort(
        "70, 30, 9, 5, 2, 1–4 slides, a fifth with two labels; 0.92",
        *([70, 30, 9, 5, 2], 0.92, (2, 4, 1)),
        mixed=0.2,
    ),
    Cohort("30 of 3; 0.9", [3] * 30, 0.9),
    Cohort(
        "200 from 400 down to 5; 0.97–0.7",
        *(_tail(200, 400, 5), np.linspace(0.97, 0.7, 200)),
        favours_large=True,
    ),
)

HELD_OUT = (
    Cohort("90, 60, 50; 0.8–0.65", [90, 60, 50], np.linspace(0.8, 0.65, 3), ordinary=True),
    Cohort(
        "6 of 18, 1–4 slides, a third with two labels; 0.75",
        *([18] * 6, 0.75, (1, 4, 2)),
        correlation=0.6,
        mixed=1 / 3,
        ordinary=True,
    ),
    Cohort("40 of 25; 0.9–0.5", [25] * 40, np.linspace(0.9, 0.5, 40), ordinary=True),
    Cohort("4 of 30, 2 slides; 0.985", [30] * 4, 0.985, (2,)),
    Cohort("80 of 10; 0.96", [10] * 80, 0.96),
    Cohort("220, 9; 0.98, 0.7", [220, 9], [0.98, 0.7]),
    Cohort(
        "150, 40, 12, 4, 2, 2, 2 slides; 0.96–0.55",
        *([150, 40, 12, 4, 2, 2], np.linspace(0.96, 0.55, 6), (2,)),
        favours_large=True,
    ),
    Cohort("50, 35, 7, 3, 1; 0.85", [50, 35, 7, 3, 1], 0.85),
    Cohort("50 from 150 down to 2; 0.97–0.65", _tail(50, 150, 2), np.linspace(0.97, 0.65, 50)),
)
#: Each set's cohorts, and the seed of its simulations.
SETS = {"tuning": (TUNING, 1), "held out": (HELD_OUT, 3)}
