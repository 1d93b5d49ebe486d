"""Warnings that a classifier's file may have been misread, or may overstate performance."""

from collections.abc import Iterator

import numpy as np

from pathforge_core.formats.predictions.evidence import MIN_EVIDENCE_ROWS, disagree_beyond_chance
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.model.arrays import Ints
from pathforge_core.model.decisions import ABSTAIN, Decisions
from pathforge_core.model.labels import name_doubts
from pathforge_core.model.problem import Problem, warn
from pathforge_core.model.scores import ClassPredictions, Scores
from pathforge_core.model.text import as_number, count


def about_labels(raw: RawPredictions, out_of_distribution: Ints) -> Iterator[Problem]:
    labels = raw.truth or []
    if len(out_of_distribution):
        yield warn(
            "out-of-distribution",
            f"{count(len(out_of_distribution), 'row')} left out of the scores as "
            "out-of-distribution: the true label is none of the model's classes",
            "See them under Calibration, or correct the labels if they are misspelled.",
            found=dict.fromkeys(labels[row] for row in out_of_distribution.tolist()),
        )
    predicted = set(filter(None, raw.predicted or ()))
    if raw.scores is None and all(map(as_number, predicted)):
        words = [name for name in raw.classes if as_number(name) is None]
        if words and not raw.knows_class_order:
            cause = "Among numbered classes, some true labels are no number, and count as a class"
            yield warn(
                "words-as-classes",
                cause,
                "If they mark rows to leave out, give `ignore_label`.",
                found=words,
            )
    yield from name_doubts(dict.fromkeys(filter(None, [*raw.classes, *labels])), "label")


def about_predictions(predictions: ClassPredictions) -> Iterator[Problem]:
    """Warn of suspicious predictions."""
    decisions = predictions.decisions
    if abstentions := int((decisions.predicted == ABSTAIN).sum()):
        yield warn(
            "abstentions",
            f"The model gave no prediction in {count(abstentions, 'row')}; each counts as a miss",
            "They take no part in ECE. Remove any that it never processed.",
        )
    if predictions.scores:
        yield from _about_scores(predictions.scores, decisions)
    if len(predictions) >= MIN_EVIDENCE_ROWS and decisions.truth[0] >= 0:
        yield from _about_agreement(decisions, 0.05 if predictions.scores else 0)


def _about_scores(scores: Scores, decisions: Decisions) -> Iterator[Problem]:
    values, rows = scores.values, scores.rows
    if scores.kind == "probabilities" and (decisions.confidence % 1 == 0).all():
        cause = "The scores are only 0 and 1: they are decisions, not probabilities"
        yield warn(
            "hard-scores", cause, "ECE, NLL and thresholds say little; save the probabilities."
        )
    if scores.kind == "probabilities":
        totals = values.sum(axis=1, dtype=float, where=np.isfinite(values))[rows]
        if uneven := int(((abs(totals - 1) > 0.05) & (abs(totals - 100) > 5)).sum()):
            cause = f"In {count(uneven, 'row')} the probabilities do not sum to 1"
            yield warn(
                "uneven-sums", cause, "Each is divided by its sum. Check that no class is missing."
            )
    elif len(rows) >= MIN_EVIDENCE_ROWS and (values.min(axis=1)[rows] >= 0).all():
        cause = "The scores are read as logits, though none is negative"
        yield warn(
            "positive-logits",
            cause,
            "If they are votes or percentages, give `scores` probabilities.",
        )


def _about_agreement(decisions: Decisions, max_unseen_share: float) -> Iterator[Problem]:
    """Warn if the predictions agree implausibly well or badly with the true labels.

    ``max_unseen_share`` is the tolerated share of predictions for classes that no sample has.
    Without scores to define the classes, even one misspelled prediction creates a new class.
    """
    if decisions.correct.all():
        cause = "Every prediction is right"
        yield warn(
            "all-correct",
            cause,
            "If the true labels are the model's own, name them with `prediction_column`.",
        )
    if not np.ptp(decisions.predicted) and np.ptp(decisions.truth):
        cause = "Every prediction is the same"
        yield warn("constant-prediction", cause, "Check that the file was read as you meant.")
    if disagree_beyond_chance(decisions.truth, decisions.predicted):
        yield warn(
            "worse-than-chance",
            "The predictions are clearly worse than chance",
            "Check that scores are no distances, and both sides number the classes alike. If one "
            "score is for the other class, name its column after that class.",
        )
    is_unseen = ~np.isin(decisions.predicted, decisions.truth) & (decisions.predicted != ABSTAIN)
    if is_unseen.mean() > max_unseen_share:
        yield warn(
            "unseen-classes",
            f"{count(int(is_unseen.sum()), 'prediction')} for classes that no sample has",
            "Check that each is a class, and that both sides name the classes alike.",
            found=(decisions.labels[code] for code in np.unique(decisions.predicted[is_unseen])),
        )
