"""Signs that a classifier's file was not read as its author meant, or flatters the model."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pathforge_core.project.label_doubts import name_doubts
from pathforge_core.readers.predictions.model import Predictions
from pathforge_core.types.arrays import Ints
from pathforge_core.types.decisions import Decisions
from pathforge_core.types.problem import Problem, warn
from pathforge_core.types.scores import Forecast, Scores
from pathforge_core.types.text import count, match_names

#: Fewer rows than this can look odd by chance.
_TELLING_ROWS = 20


def split_leaks(patients: list[str], splits: NDArray[np.str_]) -> Iterator[Problem]:
    sides = set(zip(patients, splits.tolist(), strict=False))
    times = Counter(patient for patient, split in sides if patient and split)
    if shared := sorted(patient for patient in times if times[patient] > 1):
        cause = f"Leakage: {count(len(shared), 'patient')} in more than one split"
        yield warn(cause, "Split by patient, or the scores flatter the model.", found=shared)


def about_labels(predictions: Predictions, outsiders: Ints) -> Iterator[Problem]:
    labels = predictions.truth or []
    if len(outsiders):
        yield warn(
            f"{count(len(outsiders), 'row')} left out of the scores as out-of-distribution: "
            "the true label is none of the model's classes",
            "See them under Calibration, or correct the labels if they are misspelled.",
            found=dict.fromkeys(labels[row] for row in outsiders.tolist()),
        )
    yield from name_doubts(dict.fromkeys(filter(None, [*predictions.classes, *labels])), "label")


def about_answers(predictions: Predictions, answers: Forecast) -> Iterator[Problem]:
    if answers.scores:
        yield from _about_scores(predictions, answers.scores, answers.decisions.predicted)
    if len(answers) >= _TELLING_ROWS and answers.decisions.truth[0] >= 0:
        yield from _about_agreement(answers.decisions)


def _about_scores(predictions: Predictions, scores: Scores, top: Ints) -> Iterator[Problem]:
    values, rows = scores.values, scores.rows
    if predictions.predicted:
        stated = np.array(match_names(predictions.predicted, predictions.classes))[rows]
        if differing := int(((stated >= 0) & (values[rows, stated] != values[rows, top])).sum()):
            cause = f"In {count(differing, 'row')} the file's prediction is not the top score"
            yield warn(cause, "The top score is used. Drop the scores to use the prediction.")
    if scores.kind == "probabilities":
        totals = values.sum(axis=1, dtype=float, where=np.isfinite(values))[rows]
        if uneven := int(((abs(totals - 1) > 0.05) & (abs(totals - 100) > 5)).sum()):
            cause = f"In {count(uneven, 'row')} the probabilities do not sum to 1"
            yield warn(cause, "Each is divided by its sum. Check that no class is missing.")
    elif len(rows) >= _TELLING_ROWS and (values.min(axis=1)[rows] >= 0).all():
        cause = "The scores are read as logits, though none is negative"
        yield warn(cause, "If they are votes or percentages, give --scores probabilities.")


def _about_agreement(decisions: Decisions) -> Iterator[Problem]:
    if decisions.correct.all():
        cause = "Every prediction is right"
        yield warn(cause, "Check that the true labels are no copy of them; see --label-column.")
    unfounded = ~np.isin(decisions.predicted, decisions.truth)
    if unfounded.mean() > 0.05:
        yield warn(
            f"{unfounded.mean():.0%} of the predictions are for classes that no sample has",
            "Check that each score column is a class, and that both sides name the classes alike.",
            found=(decisions.labels[code] for code in np.unique(decisions.predicted[unfounded])),
        )
