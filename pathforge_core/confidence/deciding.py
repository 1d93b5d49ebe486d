"""Verdicts under a plan's thresholds. Given ones decide by class first, and then group."""

from dataclasses import replace

import numpy as np

from pathforge_core.confidence.decision_rules import Decider
from pathforge_core.confidence.given import lined_up
from pathforge_core.confidence.plan import (
    Plan,
    is_by_class,
    planned_decision,
    planned_file,
    planned_temperature,
)
from pathforge_core.confidence.split import resolved, split_of
from pathforge_core.confidence.thresholds import thresholds_of
from pathforge_core.model.arrays import Ints
from pathforge_core.model.decisions import ABSTAIN, Decisions
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.workspace.scored_run import ScoredRun


def scored_after(scored: ScoredRun, k: int, plan: Plan) -> tuple[Ints, Decisions]:
    """Return the evaluation's rows that are scored, and their verdicts."""
    split = split_of(scored, k, plan.holdout)
    if is_by_class(scored, k, plan):
        return split.rows, decided(scored, k, plan, split.score)
    return split.rows, thresholds_of(scored, k, plan).after


def decided(scored: ScoredRun, k: int, plan: Plan, rows: ClassPredictions) -> Decisions:
    named, ungrouped = planned_file(scored, plan), rows.ungrouped
    if not (named and ungrouped is not None and is_by_class(scored, k, plan)):
        chosen = thresholds_of(scored, k, plan)
        return chosen.decider.after(rows, chosen.values)
    temperature = resolved(planned_temperature(scored, plan), scored, k, plan.holdout)
    decider, classes = (
        Decider(planned_decision(scored, plan), temperature),
        ungrouped.decisions.labels,
    )
    overrides = dict(plan.on(scored).overrides)
    values = lined_up(named[1], named[0], classes, decider, overrides)[0]
    own = decider.after(ungrouped, np.array(list(map(overrides.get, classes, values))))
    predicted = np.array([*rows.group_of, ABSTAIN])[own.predicted]
    return replace(rows.decisions, predicted=predicted, confidence=own.confidence)
