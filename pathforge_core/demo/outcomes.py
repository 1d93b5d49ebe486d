"""Cross-validate a linear probe on each encoder, for survival and for a measurement."""

import csv
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from pathforge_core.demo.cohort import Slide
from pathforge_core.demo.encoders import Features
from pathforge_core.model.arrays import Flags, Floats

_FOLDS = 5
_RIDGE_PENALTY = 10
#: The log hazard ratio of each kind of tissue, and of a high grade.
_LOG_HAZARDS = {"tumour": 2.0, "necrosis": 2.0, "lymphoid": -1.0, "high": 0.7}


def write_outcomes(
    folder: Path, slides: Sequence[Slide], bags: Mapping[str, Features], rng: np.random.Generator
) -> None:
    """Write ``<target>/<method>/fold_<n>/predictions.csv``. A patient is in one fold."""
    _, first, patients = np.unique(
        [slide.patient for slide in slides], return_index=True, return_inverse=True
    )
    log_hazards = [_LOG_HAZARDS.get(s.label, 0) + _LOG_HAZARDS.get(s.grade, 0) for s in slides]
    to_event = rng.exponential(150 / np.exp(log_hazards)[first])
    to_censoring = rng.uniform(12, 120, len(first))
    months = (np.minimum(to_event, to_censoring)[patients] + 0.1).round(1)
    events = (to_event <= to_censoring)[patients].astype(int)
    # The percentage of a slide's tissue that is darker than mid-grey.
    dark = np.array([100 * (s.picture[s.mask > 0.9].mean(axis=1) < 128).mean() for s in slides])
    # A linear model of the martingale residual approximates a Cox score.
    martingale = events - months * events.sum() / months.sum()
    targets = {
        "survival": (martingale, "risk", {"months": months, "event": events}),
        "dark_area": (dark, "y_pred", {"y_true": dark.round(2)}),
    }
    for (name, (target, output, truth)), encoder, fold in product(
        targets.items(), bags, range(_FOLDS)
    ):
        held = patients % _FOLDS == fold
        predicted = _ridge(bags[encoder].mean(axis=1), target, ~held).round(4)
        columns = {
            "slide": np.array([slide.id for slide in slides]),
            "patient": np.array([slide.patient for slide in slides]),
            "center": np.array([slide.centre for slide in slides]),
            **truth,
            output: predicted,
        }
        (path := folder / name / f"{encoder}_probe" / f"fold_{fold}").mkdir(parents=True)
        with (path / "predictions.csv").open("w", newline="", encoding="utf-8") as file:
            rows = zip(*(values[held].tolist() for values in columns.values()), strict=True)
            csv.writer(file).writerows([list(columns), *rows])


def _ridge(features: Features, target: Floats, training: Flags) -> Floats:
    """Fit on the training rows, and predict for all."""
    inputs = (features - features[training].mean(axis=0)) / features[training].std(axis=0)
    known, mean = inputs[training].astype(float), target[training].mean()
    penalty = _RIDGE_PENALTY * np.eye(inputs.shape[1])
    return mean + inputs @ np.linalg.solve(known.T @ known + penalty, known.T @ target[training])
