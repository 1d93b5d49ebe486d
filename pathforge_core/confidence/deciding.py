"""Verdicts under a plan's thresholds. Given ones decide by class first, and then group."""

from dataclasses import replace

import numpy as np

from pathforge_core.confidence.decision_rules import Decider
from pathforge_core.confidence.given import lined_up
from pathforge_core.confidence.split import resolved, split_of
from pathforge_core.confidence.threshold_config import (
    ThresholdConfig,
    configured_decision,
    configured_file,
    configured_temperature,
    is_by_class,
)
from pathforge_core.confidence.thresholds import thresholds_of
from pathforge_core.model.arrays import Ints
from pathforge_core.model.decisions import ABSTAIN, Decisions
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.workspace.scored_run import ScoredRun


def scored_after(
    scored: ScoredRun, k: int, threshold_config: ThresholdConfig
) -> tuple[Ints, Decisions]:
    """Return the indices of the evaluation's scored rows, and their predictions after thresholds."""
    split = split_of(scored, k, threshold_config.holdout)
    if is_by_class(scored, k, threshold_config):
        return split.rows, decided(scored, k, threshold_config, split.score)
    return split.rows, thresholds_of(scored, k, threshold_config).after


def decided(
    scored: ScoredRun, k: int, threshold_config: ThresholdConfig, rows: ClassPredictions
) -> Decisions:
    """Apply the configured thresholds to ``rows``.

    If the labels are groups and the thresholds are for classes, a class is chosen first and then
    mapped to its group.
    """
    configured, ungrouped = configured_file(scored, threshold_config), rows.ungrouped
    if not (configured and ungrouped is not None and is_by_class(scored, k, threshold_config)):
        thresholds = thresholds_of(scored, k, threshold_config)
        return thresholds.decider.after(rows, thresholds.values)
    temperature = resolved(
        configured_temperature(scored, threshold_config), scored, k, threshold_config.holdout
    )
    decider, classes = (
        Decider(configured_decision(scored, threshold_config), temperature),
        ungrouped.decisions.labels,
    )
    overrides = dict(threshold_config.on(scored).overrides)
    values = lined_up(configured[1], configured[0], classes, decider, overrides)[0]
    by_class = decider.after(ungrouped, np.array(list(map(overrides.get, classes, values))))
    predicted = np.array([*rows.group_of, ABSTAIN])[by_class.predicted]
    return replace(rows.decisions, predicted=predicted, confidence=by_class.confidence)
