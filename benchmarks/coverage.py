"""Do the intervals cover, and do the tests stay quiet, when slides come in patients?

Each scenario draws cohorts in which a patient's slides succeed and fail together, and compares
the product's answers with the known truth. The simulation error of a rate near 95% is about 0.7
points.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import ndtri

from benchmarks.timing import Line
from pathforge_core.metrics.outcomes import MeanOutcomes, Outcomes, VerdictOutcomes
from pathforge_core.metrics.resampling import Design, interval, paired_p, resampled, tied_with_best
from pathforge_core.types.arrays import Floats, Ints
from pathforge_core.types.metric import Average

REPEATS = 1000
#: The correlation of the latent difficulty between one patient's slides.
CORRELATION = 0.5
KINDS: dict[str, tuple[bool, Average]] = {
    "micro mean": (False, "micro"),
    "macro mean": (False, "macro"),
    "macro F1": (True, "macro"),
}


@dataclass(frozen=True)
class Scenario:
    name: str
    patients: tuple[int, ...]
    slides: int = 3
    #: The share of patients whose last slide has the next label.
    mixed: float = 0

    def cohort(self) -> tuple[Ints, Ints]:
        """Return each slide's label and patient."""
        labels = np.repeat(np.arange(len(self.patients)), self.patients)
        truth = np.repeat(labels[:, None], self.slides, axis=1)
        if self.mixed:
            chosen = slice(None, None, round(1 / self.mixed))
            truth[chosen, -1] = (truth[chosen, -1] + 1) % len(self.patients)
        return truth.ravel(), np.repeat(np.arange(len(labels)), self.slides)

    def run(self, rng: np.random.Generator, is_f1: bool, handicap: float = 0) -> Outcomes:
        """Labels are right at rates from 0.8 down to 0.55; a mistake is any other label."""
        truth, patient = self.cohort()
        shared, own = rng.normal(size=patient.max() + 1)[patient], rng.normal(size=len(truth))
        latent = np.sqrt(CORRELATION) * shared + np.sqrt(1 - CORRELATION) * own
        right = latent < ndtri(self.rates() - handicap)[truth]
        names = tuple(map(str, range(len(self.patients))))
        if not is_f1:
            return MeanOutcomes(names, truth, right.astype(float))
        shift = rng.integers(1, len(names), patient.max() + 1)[patient]
        return VerdictOutcomes(
            names, truth, np.where(right, truth, (truth + shift) % len(names)), over="queried"
        )

    def rates(self) -> Floats:
        return np.linspace(0.8, 0.55, len(self.patients))

    def true_value(self, is_f1: bool, average: Average) -> float:
        """The metric on an endless cohort with this mix of labels."""
        sizes = np.bincount(self.cohort()[0])
        right = sizes * self.rates()
        if not is_f1:
            return float(self.rates().mean() if average == "macro" else right.sum() / sizes.sum())
        wrong = sizes - right
        return float(
            np.mean(2 * right / (sizes + right + (wrong.sum() - wrong) / (len(sizes) - 1)))
        )


SCENARIOS = (
    Scenario("5 labels of 20 patients, 3 slides each", (20,) * 5),
    Scenario("The same, 6 slides each", (20,) * 5, slides=6),
    Scenario("Rare labels: 40, 25, 15, 8, 4, 2 patients", (40, 25, 15, 8, 4, 2)),
    Scenario("A quarter of the patients with two labels", (20,) * 5, mixed=0.25),
    Scenario("One-patient labels: 40, 25, 15, 8, 1, 1", (40, 25, 15, 8, 1, 1)),
    Scenario("A single one-patient label: 40, 25, 15, 8, 4, 1", (40, 25, 15, 8, 4, 1)),
)


def measure(scratch: Path) -> Iterator[Line]:
    rng = np.random.default_rng(0)
    for scenario in SCENARIOS:
        design = Design.of(*scenario.cohort())
        for kind, (is_f1, average) in KINDS.items():
            runs = [scenario.run(rng, is_f1) for _ in range(REPEATS)]
            low, high = interval(resampled(runs, design, average, rng))
            true = scenario.true_value(is_f1, average)
            rate = np.mean((low <= true) & (true <= high))
            yield _line(f"Coverage, {kind}. {scenario.name}", rate, "92–97%", 0.92 <= rate <= 0.97)
    for scenario in (SCENARIOS[0], SCENARIOS[2]):
        for kind in ("macro mean", "macro F1"):
            yield from _tests(scenario, kind, rng)


def _tests(scenario: Scenario, kind: str, rng: np.random.Generator) -> Iterator[Line]:
    (is_f1, average), design = KINDS[kind], Design.of(*scenario.cohort())
    where = f"{kind}. {scenario.name}"

    def ties(handicaps: list[float]) -> np.ndarray:
        runs = [scenario.run(rng, is_f1, handicap) for handicap in handicaps]
        values = np.array([run.value(average) for run in runs])
        return tied_with_best(values, resampled(runs, design, average, rng))

    pairs = ((scenario.run(rng, is_f1), scenario.run(rng, is_f1)) for _ in range(REPEATS))
    rate = np.mean([paired_p(*pair, design, average, rng) < 0.05 for pair in pairs])
    yield _line(f"Paired test, false positives, {where}", rate, "≤ 7%", rate <= 0.07)
    for count, repeats in ((2, REPEATS), (20, REPEATS), (200, REPEATS // 4)):
        rate = np.mean([not ties([0] * count).all() for _ in range(repeats)])
        yield _line(f"Any of {count} equal runs not tied, {where}", rate, "≤ 7%", rate <= 0.07)
    rate = np.mean([~ties([0] * 15 + [0.3] * 5)[15:] for _ in range(REPEATS // 4)])
    yield _line(f"Runs 0.3 worse that are excluded, {where}", rate, "≥ 90%", rate >= 0.9)


def _line(work: str, rate: np.floating, target: str, met: np.bool_) -> Line:
    return Line(work, f"{rate:.1%}", "simulated truth", "", target, bool(met))
