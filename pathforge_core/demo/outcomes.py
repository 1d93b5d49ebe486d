"""Cross-validate a linear probe on each encoder, for survival and for a measurement."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from pathforge_core.demo.cohort import Slide
from pathforge_core.demo.encoders import Features
from pathforge_core.demo.writing import write_csv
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
    ids = pd.DataFrame({"slide": s.id, "patient": s.patient, "center": s.centre} for s in slides)
    for name, encoder, fold in product(targets, bags, range(_FOLDS)):
        target, output, truth = targets[name]
        held = patients % _FOLDS == fold
        table = ids.assign(**truth)
        table[output] = _ridge(bags[encoder].mean(axis=1), target, ~held).round(4)
        path = folder / name / f"{encoder}_probe" / f"fold_{fold}" / "predictions.csv"
        write_csv(path, table[held].to_dict("records"))


def _ridge(features: Features, target: Floats, training: Flags) -> Floats:
    """Fit on the training rows, and predict for all."""
    inputs = (features - features[training].mean(axis=0)) / features[training].std(axis=0)
    known, mean = inputs[training].astype(float), target[training].mean()
    penalty = _RIDGE_PENALTY * np.eye(inputs.shape[1])
    return mean + inputs @ np.linalg.solve(known.T @ known + penalty, known.T @ target[training])
