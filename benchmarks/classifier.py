"""The temperature fit, the threshold sweep and peak memory, on 50,000 x 1,000 float32 logits."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp, softmax

from benchmarks.timing import Line, at_most, faster, medians, peak_bytes, seconds
from pathforge_core.confidence.decision_rules import Decider
from pathforge_core.confidence.fitting import fitter
from pathforge_core.confidence.sweeps import RULES, Sweep, choose_thresholds
from pathforge_core.confidence.temperature import fit_temperature
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.scores import ClassPredictions, Scores
from pathforge_core.stats.calibration import top_class, top_probability

ROWS, CLASSES = 50_000, 1_000


def measure(scratch: Path) -> Iterator[Line]:
    rng, rows = np.random.default_rng(0), np.arange(ROWS)
    truth = rng.integers(0, CLASSES, ROWS)
    logits = 2 * rng.standard_normal((ROWS, CLASSES), np.float32)
    logits[rows, truth] += 7
    scores, labels = Scores(logits, "logits", rows), tuple(map(str, range(CLASSES)))

    def decide() -> Decisions:
        return Decisions(labels, truth, top_class(scores), top_probability(scores))

    predictions, found = ClassPredictions(decide(), scores), []

    def nll(temperature: float) -> float:
        scaled = logits / np.float32(temperature)
        return float((logsumexp(scaled, axis=1) - scaled[rows, truth]).mean(dtype=float))

    ours, theirs = medians(
        lambda: seconds(lambda: found.append(fit_temperature(predictions).temperature)),
        lambda: seconds(lambda: found.append(minimize_scalar(nll, bounds=(0.05, 20)).x)),
        repeats=3,
    )
    assert np.ptp(found) < 1e-2
    yield faster("Temperature fit, 50,000 × 1,000", ours, "scipy's bounded search", theirs, 5)

    def sweep() -> None:
        counts = Sweep.of(decide())
        for rule in RULES:
            choose_thresholds(counts, rule)

    ours, theirs = medians(
        lambda: seconds(sweep), lambda: seconds(lambda: softmax(logits, axis=1)), repeats=5
    )
    yield at_most("From logits to all four rules' thresholds", ours, "one softmax", theirs, 3)

    def fit_jointly() -> None:
        fitter(predictions, Decider("cencoos"), "precision", 0.9, {})(np.ones(ROWS, bool))

    ours, theirs = medians(
        lambda: seconds(fit_jointly), lambda: seconds(lambda: softmax(logits, axis=1)), repeats=3
    )
    yield at_most("From logits to a joint fit under `cencoos`", ours, "one softmax", theirs, 20)

    (folder := scratch / "logits").mkdir()
    np.save(folder / "logits.npy", logits)
    np.save(folder / "labels.npy", truth)
    command = [sys.executable, "-m", "pathforge_dashboard", "classify", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        peak = peak_bytes(process.pid, until=lambda: process.poll() is not None)
    assert process.returncode == 0
    ratio = peak / logits.nbytes
    sizes = f"{peak / 1e6:.0f} MB", f"the array: {logits.nbytes / 1e6:.0f} MB"
    yield Line(
        "Peak memory of `classify`, whole process", *sizes, f"{ratio:.2f}×", "< 4×", ratio < 4
    )
