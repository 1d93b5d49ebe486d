"""Choosing a run's class thresholds, applying them, and measuring their effect."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pathforge_core.confidence.decision_rules import Decider
from pathforge_core.confidence.fitting import fitter, overridden
from pathforge_core.confidence.split import Split, resolved, split_of
from pathforge_core.confidence.sweeps import GRID, RULES, Choice, Sweep
from pathforge_core.confidence.threshold_config import (
    ThresholdConfig,
    configured_decision,
    configured_file,
    configured_temperature,
    is_by_class,
)
from pathforge_core.confidence.threshold_files import (
    aligned_thresholds,
    ambiguous_file_problem,
    rival_files,
)
from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.model.decisions import ABSTAIN, UNCLASSIFIED, Decisions
from pathforge_core.model.problem import Problem, refuse, warn
from pathforge_core.model.ratio import ratio
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.model.text import count
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.confusion import Confusion
from pathforge_core.stats.sums import PrecisionRecallOutcomes
from pathforge_core.workspace.scored_run import ScoredRun

_IDLE_THRESHOLD = warn(
    "idle-threshold",
    "A threshold under 0.5 changes nothing here, as the top one of two classes always passes it",
    "To call a sample positive from a lower score on, set an operating point on the Thresholds "
    "page, or give table `operating_point`.",
)


@dataclass(frozen=True, eq=False)
class Thresholds:
    """A run's thresholds, with the scored rows' predictions ``before`` and ``after`` them."""

    scored: ScoredRun
    k: int
    threshold_config: ThresholdConfig
    decider: Decider
    #: NaN for a class that never passes.
    values: Floats
    remarks: list[str]
    split: Split
    before: Decisions
    after: Decisions
    #: One threshold for all classes, swept over the scored rows; None without true labels.
    sweep: Sweep | None
    cross_validated: Decisions | None
    problems: list[Problem]
    #: A retrieval run's majority vote, if the results are to be set beside that.
    majority: Decisions | None = None

    @property
    def baseline(self) -> Decisions:
        """The predictions without thresholds that the results are compared with."""
        return self.majority or self.before

    @property
    def labels(self) -> tuple[str, ...]:
        return self.before.labels

    @property
    def temperature(self) -> float:
        return self.decider.temperature

    @property
    def nbytes(self) -> int:
        return self.split.nbytes + 100 * len(self.before.truth) + 1600 * len(self.labels)

    @cached_property
    def short_temperature(self) -> float:
        """The temperature rounded to the fewest digits, at least six, that change no prediction."""
        for digits in range(6, 17):
            if (rounded := float(f"{self.temperature:.{digits}g}")) == self.temperature:
                break
            after_rounding = replace(self.decider, temperature=rounded).after(
                self.split.score, self.values
            )
            if np.array_equal(after_rounding.predicted, self.after.predicted):
                return rounded
        return self.temperature

    def by_name(self) -> dict[str, float]:
        return dict(zip(self.labels, self.values.tolist(), strict=True))

    def table(self) -> pd.DataFrame:
        """Return ``per_class()``, or ``counts()`` if there are no true labels."""
        return self.per_class() if self.sweep else self.counts()

    def counts(self) -> pd.DataFrame:
        """Columns: label, threshold, and the predictions before and after."""
        before, after = self.before.counts(), self.after.counts()
        return pd.DataFrame(
            {"label": self.labels, "threshold": self.values, "before": before, "after": after}
        )

    def per_class(self) -> pd.DataFrame:
        """Return one row per class, with its metrics on the scored rows after thresholds.

        Columns: label, threshold, support, precision, recall, f1, kept, ..., remark. Precision
        and F1 also appear with the suffix ``_before``, and with ``_cross_validated`` if the
        fitted rows were scored. ``kept`` is the share of the class's predictions that the
        thresholds leave unchanged.
        """
        has_prediction = self.before.predicted != ABSTAIN
        predicted, stays = (
            self.before.predicted[has_prediction],
            self.after.predicted == self.before.predicted,
        )
        table = Confusion.of(self.after, UNCLASSIFIED).per_class()
        table.insert(1, "threshold", self.values)
        table["kept"] = ratio(
            np.bincount(predicted, stays[has_prediction], len(self.labels)),
            np.bincount(predicted, minlength=len(self.labels)),
            np.nan,
        )
        for stage, decisions in (
            ("before", self.baseline),
            ("cross_validated", self.cross_validated),
        ):
            if decisions:
                other = Confusion.of(decisions, UNCLASSIFIED).per_class()
                table[[f"precision_{stage}", f"f1_{stage}"]] = other[["precision", "f1"]]
        return table.assign(remark=self.remarks)

    def against_majority(self) -> Self:
        """Make a retrieval run's majority vote the baseline.

        The thresholds themselves accept or reject the plurality winner, which ``before`` holds.
        """
        if not self.k:
            return self
        return replace(self, majority=self.scored.samples().decisions(self.k).take(self.split.rows))

    def totals(self) -> pd.DataFrame:
        """Return one row per stage.

        Columns: stage, kept, precision, accuracy, macro_precision, macro_f1.
        """
        stages = {
            "before": self.baseline,
            "after": self.after,
            "cross_validated": self.cross_validated,
        }
        over = self.scored.task.macro_over
        return pd.DataFrame(
            {
                "stage": stage,
                "kept": np.mean(each.predicted != ABSTAIN),
                "precision": each.precision,
                "accuracy": each.correct.mean(),
                **{
                    f"macro_{measure}": PrecisionRecallOutcomes.of(
                        each, measure=measure, over=over
                    ).value("macro")
                    for measure in ("precision", "f1")
                },
            }
            for stage, each in stages.items()
            if each
        )

    def fitted_support(self, label: str) -> int:
        return int(np.sum(self.split.fit.decisions.truth == self.labels.index(label)))

    def curves(self, label: str) -> pd.DataFrame:
        """Sweep one class's threshold on the fitted rows.

        Columns: threshold, precision, recall, f1, kept, chosen.
        """
        if self.sweep is None or label not in self.labels:
            return pd.DataFrame()
        position = self.labels.index(label)
        rows = self.split.fit
        its_predictions = rows.take(rows.decisions.predicted == position)
        sweep = self.decider.class_sweep(rows, self.values, position)
        kept = self.decider.class_sweep(its_predictions, self.values, position).accepted[0]
        return pd.DataFrame(
            {
                "threshold": GRID,
                "precision": np.where(sweep.accepted > 0, sweep.precision, np.nan)[0],
                "recall": sweep.recall[0],
                "f1": sweep.f1[0],
                "kept": ratio(kept, len(its_predictions)),
                "chosen": self.values[position],
            }
        )


def decider_of(scored: ScoredRun, k: int, config: ThresholdConfig) -> Decider:
    """Return the decision rule and the temperature that are in force for a run."""
    temperature = resolved(configured_temperature(scored, config), scored, k, config.holdout)
    return Decider(configured_decision(scored, config), temperature)


def thresholds_of(scored: ScoredRun, k: int, threshold_config: ThresholdConfig) -> Thresholds:
    """Return a run's thresholds. If a file gives them by class, class groups are not applied."""
    if not is_by_class(scored, k, threshold_config):
        return _thresholds(scored, k, threshold_config.on(scored))
    thresholds = _thresholds(ungrouped := scored.by_class(), k, threshold_config.on(scored))
    if not (lost := len(scored.samples().samples) - len(ungrouped.samples().samples)):
        return thresholds
    warning = warn(
        "outside-classes",
        f"Metrics by class leave out {count(lost, 'sample')} whose label is none of the "
        "model's own classes, and hold only for the others",
        "To score all samples by group, use Compare or Confusion with thresholds.",
    )
    return replace(thresholds, problems=[*thresholds.problems, warning])


@cached
def _thresholds(scored: ScoredRun, k: int, threshold_config: ThresholdConfig) -> Thresholds:
    split = split_of(scored, k, threshold_config.holdout)
    decider = decider_of(scored, k, threshold_config)
    before, labelled = decider.before(split.score), scored.samples().is_labelled
    overrides, labels = dict(threshold_config.overrides), before.labels
    fixed = {code: overrides[label] for code, label in enumerate(labels) if label in overrides}
    cross_validated, problems = None, []
    if threshold_config.rule in RULES:
        if not labelled:
            cause = f"The rule {threshold_config.rule} needs true labels, and this run has none"
            raise refuse("unlabelled", cause, "Give a file of thresholds with `thresholds`.")
        fit = fitter(split.fit, decider, threshold_config.rule, threshold_config.target, fixed)
        choice = fit(np.ones(len(split.fit), bool))
        cross_validated = _cross_validated(split, decider, fit)
        if candidates := rival_files(scored.run):
            problems = [replace(ambiguous_file_problem(candidates), severity="note")]
    else:
        values = np.full(len(labels), float(threshold_config.flat))
        if configured := configured_file(scored, threshold_config):
            values, problems = aligned_thresholds(
                configured[1], configured[0], labels, decider, overrides
            )
        choice = overridden(Choice(values, [""] * len(labels)), fixed)
    if len(labels) == 2 and decider.rule == "top":
        is_given = np.array([threshold_config.rule not in RULES or at in fixed for at in (0, 1)])
        if (is_given & (choice.thresholds > 0) & (choice.thresholds < 0.5)).any():
            problems = [*problems, _IDLE_THRESHOLD]
    after = decider.after(split.score, choice.thresholds)
    sweep = decider.flat_sweep(split.score) if labelled else None
    return Thresholds(
        scored,
        k,
        threshold_config,
        decider,
        *choice,
        split,
        before,
        after,
        sweep,
        cross_validated,
        problems,
    )


def coverage(chosen: Mapping[ScoredRun, Thresholds]) -> pd.DataFrame:
    """Sweep one threshold over all classes. Columns: run, name, threshold, kept, precision."""
    tables = []
    for scored, thresholds in chosen.items():
        if thresholds.sweep is None:
            continue
        sweep = thresholds.sweep.pooled(np.ones(len(thresholds.labels), bool))
        columns = {
            "threshold": GRID,
            "kept": sweep.accepted[0] / len(thresholds.before.truth),
            "precision": ratio(sweep.right[0], sweep.accepted[0], np.nan),
        }
        tables.append(pd.DataFrame({"run": scored.id, "name": scored.name, **columns}))
    return pd.concat(tables, ignore_index=True).dropna()


def _cross_validated(
    split: Split, decider: Decider, fit: Callable[[Flags], Choice]
) -> Decisions | None:
    """Predict each fold with the thresholds fitted on the others. Return None without folds."""
    if not (folds := [held for _, held in split.rounds()]):
        return None
    predicted = np.empty(len(split.score), np.intp)
    for held in folds:
        predicted[held] = decider.after(split.score.take(held), fit(~held).thresholds).predicted
    return replace(split.score.decisions, predicted=predicted)


def scored_after(
    scored: ScoredRun, k: int, threshold_config: ThresholdConfig
) -> tuple[Ints, Decisions]:
    """Return the evaluation's scored rows, and their predictions after thresholds."""
    split = split_of(scored, k, threshold_config.holdout)
    if is_by_class(scored, k, threshold_config):
        return split.rows, apply_thresholds(scored, k, threshold_config, split.score)
    return split.rows, thresholds_of(scored, k, threshold_config).after


def apply_thresholds(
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
    decider, classes = decider_of(scored, k, threshold_config), ungrouped.decisions.labels
    overrides = dict(threshold_config.on(scored).overrides)
    values = aligned_thresholds(configured[1], configured[0], classes, decider, overrides)[0]
    by_class = decider.after(ungrouped, np.array(list(map(overrides.get, classes, values))))
    predicted = np.array([*rows.group_of, ABSTAIN])[by_class.predicted]
    return replace(rows.decisions, predicted=predicted, confidence=by_class.confidence)
