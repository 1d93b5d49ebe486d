"""Turning a classifier's rows into its evaluation."""

from dataclasses import replace

import numpy as np

from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.model.arrays import Ints
from pathforge_core.model.decisions import ABSTAIN, Decisions
from pathforge_core.model.run_summary import PositiveClass
from pathforge_core.model.samples import Samples
from pathforge_core.model.scores import ClassPredictions, Scores
from pathforge_core.stats.calibration import top_class, top_probability
from pathforge_core.tasks.classification import sanity_checks
from pathforge_core.tasks.classification.evaluation import ClassifierEvaluation
from pathforge_core.tasks.rows import (
    OUTSIDE,
    granularity_of,
    id_problems,
    is_for_fitting,
    sample_table,
    stated_classes,
    true_classes,
    usable_rows,
)


def evaluation_of(raw: RawPredictions) -> ClassifierEvaluation:
    (table, row_id_prefix), problems = sample_table(raw), id_problems(raw)
    rows, row_problems = usable_rows(raw)
    problems += row_problems
    truth, stated = true_classes(raw), stated_classes(raw)
    truth, predictions = truth[rows], _predictions(raw, rows, truth[rows], stated[rows])
    known, fitted = truth != OUTSIDE, is_for_fitting(raw, rows)
    problems += sanity_checks.about_labels(raw, rows[~known & ~fitted])
    problems += sanity_checks.about_predictions(predictions.take(known))
    samples = Samples(table, rows)
    everything = ClassifierEvaluation(
        samples, tuple(problems), predictions, row_id_prefix=row_id_prefix
    )
    out_of_distribution = replace(everything.take(~known & ~fitted), outside_labels=raw.truth or ())
    embedded, model = raw.thresholds, raw.ungrouped or raw
    return replace(
        everything.take(known & ~fitted),
        resolved_columns=replace(
            raw.resolved_columns, score_kind=predictions.scores.kind if predictions.scores else None
        ),
        granularity=granularity_of(raw),
        positive_class=_positive_class(raw),
        knows_class_order=raw.knows_class_order,
        thresholds=None
        if embedded is None
        else dict(zip(model.classes, embedded.tolist(), strict=True)),
        validation=predictions.take(known & fitted) if fitted.any() else None,
        out_of_distribution=out_of_distribution if len(out_of_distribution.samples) else None,
    )


def _positive_class(raw: RawPredictions) -> PositiveClass | None:
    if len(raw.classes) != 2 or (positive := raw.positive) is None:
        return None
    return PositiveClass(raw.classes[positive], raw.classes[1 - positive], not raw.knows_positive)


def _predictions(raw: RawPredictions, rows: Ints, truth: Ints, stated: Ints) -> ClassPredictions:
    classes, scores = tuple(raw.classes), None
    if raw.scores is None or raw.kind is None:
        given, predicted = raw.confidence, stated
        confidence = np.full(len(rows), np.nan) if given is None else given[rows].clip(0, 1)
    else:
        scores = Scores(raw.scores, raw.kind, rows)
        top, confidence = top_class(scores), top_probability(scores)
        is_tied = scores.values[rows, stated.clip(0)] == scores.values[rows, top]
        follows = (stated >= 0) & (is_tied | raw.follows_predicted)
        predicted = np.where(follows | (stated == ABSTAIN), stated, top)
        for span, block in scores.take(other := np.flatnonzero(follows & ~is_tied)).blocks():
            probabilities = block.probabilities()
            confidence[other[span]] = probabilities[
                np.arange(len(probabilities)), stated[other[span]]
            ]
    if scores or raw.confidence is not None:
        confidence[predicted == ABSTAIN] = 0
    predictions = ClassPredictions(
        Decisions(classes, truth, predicted, confidence), scores, raw.positive
    )
    if (ungrouped := raw.ungrouped) is not None:
        by_class = _predictions(
            ungrouped, rows, true_classes(ungrouped)[rows], stated_classes(ungrouped)[rows]
        )
        return replace(predictions, ungrouped=by_class, group_of=raw.group_of)
    return predictions
