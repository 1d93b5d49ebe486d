"""Class thresholds for a run: choosing them, and what they do."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from pathforge_core.analysis.confusion import UNCLASSIFIED, Confusion
from pathforge_core.analysis.entry import Entry
from pathforge_core.analysis.fitting import (
    Split,
    resolved,
    split_of,
    with_or_without_truth,
)
from pathforge_core.analysis.threshold_plan import MEANINGS, Plan, from_own_file
from pathforge_core.metrics.calibration import tempered
from pathforge_core.metrics.outcomes import VerdictOutcomes
from pathforge_core.metrics.ratio import ratio
from pathforge_core.metrics.thresholds import (
    GRID,
    RULES,
    Choice,
    Sweep,
    choose_thresholds,
)
from pathforge_core.project.memory import remembered
from pathforge_core.types.arrays import Floats
from pathforge_core.types.decisions import ABSTAIN, Decisions
from pathforge_core.types.problem import Problem, refuse, some
from pathforge_core.types.text import count


@dataclass(frozen=True, slots=True, eq=False)
class Thresholds:
    """``before`` holds the scored rows at the ``temperature`` that the thresholds belong to."""

    plan: Plan
    k: int | None
    temperature: float
    values: Floats
    remarks: list[str]
    split: Split
    before: Decisions
    #: The sweep over the rows that were fitted on; None without true labels.
    sweep: Sweep | None
    cross_validated: Decisions | None
    problems: list[Problem]

    @property
    def labels(self) -> tuple[str, ...]:
        return self.before.labels

    @property
    def after(self) -> Decisions:
        return self.before.above(self.values)

    @property
    def nbytes(self) -> int:
        return self.split.nbytes + 100 * len(self.before.truth) + 1600 * len(self.labels)

    def by_name(self) -> dict[str, float]:
        return dict(zip(self.labels, self.values.tolist(), strict=True))

    def statement(self) -> str:
        raw = " (the scores as saved)" if self.temperature == 1 else ""
        return f"These thresholds belong to temperature {self.temperature:.6g}{raw}."

    def description(self) -> str:
        """Say all that decided the thresholds."""
        plan = self.plan
        sentences = (
            f"They apply to the plurality vote of the top {self.k}." if self.k else "",
            f"Rule {plan.rule}: {MEANINGS[plan.rule]}",
            f"The target is {plan.target:g}." if plan.rule == "precision" else "",
            f"Overridden: {count(len(plan.overrides), 'class')}." if plan.overrides else "",
            self.split.description if plan.rule in RULES else "",
        )
        return " ".join(filter(None, (self.statement(), *sentences)))

    def remarks_as_problems(self) -> list[Problem]:
        by_remark: dict[str, list[str]] = {}
        for label, remark in zip(self.labels, self.remarks, strict=True):
            by_remark.setdefault(remark, []).append(label)
        return [
            Problem(f"{count(len(labels), 'class')} {remark}", "", "note", examples=some(labels))
            for remark, labels in by_remark.items()
            if remark
        ]

    def headline(self) -> str:
        """Give held-out figures wherever there are any."""
        after = self.cross_validated or self.after
        kept = after.predicted != ABSTAIN
        opening = "Cross-validated, the" if self.cross_validated else "The"
        sentence = (
            f"{opening} thresholds accept {kept.sum():,} of {len(kept):,} ({kept.mean():.1%})"
        )
        if self.sweep is None or not kept.any():
            return f"{sentence}."
        return (
            f"{sentence}, and {_precision(after):.1%} of those are right, "
            f"against {_precision(self.before):.1%} without thresholds."
        )

    def counts(self) -> pd.DataFrame:
        """Columns: label, threshold, and the predictions before and after."""
        before, after = (
            np.bincount(each.predicted + 1, minlength=len(self.labels) + 1)[1:]
            for each in (self.before, self.after)
        )
        return pd.DataFrame(
            {"label": self.labels, "threshold": self.values, "before": before, "after": after}
        )

    def per_class(self) -> pd.DataFrame:
        """Columns: label, threshold, support, precision, recall, f1, kept, ..., remark.

        Figures are after thresholds, on the scored rows. Precision and F1 are also given
        ``_before``, and ``_cross_validated`` where the scored rows are the fitted ones.
        """
        counts = self.counts()
        table = Confusion.of(self.after, UNCLASSIFIED).per_class()
        table.insert(1, "threshold", self.values)
        table["kept"] = ratio(counts["after"], counts["before"], np.nan)
        for stage, decisions in (
            ("before", self.before),
            ("cross_validated", self.cross_validated),
        ):
            if decisions:
                other = Confusion.of(decisions, UNCLASSIFIED).per_class()
                table[[f"precision_{stage}", f"f1_{stage}"]] = other[["precision", "f1"]]
        return table.assign(remark=self.remarks)

    def totals(self) -> pd.DataFrame:
        """One row a stage. Columns: stage, kept, precision, accuracy, macro_precision, macro_f1."""
        stages = {
            "Before": self.before,
            "After": self.after,
            "After, cross-validated": self.cross_validated,
        }
        over: Literal["queried", "seen"] = "queried" if self.k else "seen"
        return pd.DataFrame(
            {
                "stage": stage,
                "kept": np.mean(each.predicted != ABSTAIN),
                "precision": _precision(each),
                "accuracy": each.correct.mean(),
                **{
                    f"macro_{measure}": VerdictOutcomes(
                        each.labels, each.truth, each.predicted, measure, over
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
        """One class on the fitted rows. Columns: threshold, precision, recall, f1, kept, chosen."""
        if self.sweep is None or label not in self.labels:
            return pd.DataFrame()
        position = self.labels.index(label)
        own = self.sweep.pooled(np.arange(len(self.labels)) == position)
        return pd.DataFrame(
            {
                "threshold": GRID,
                "precision": np.where(own.accepted > 0, own.precision, np.nan)[0],
                "recall": own.recall[0],
                "f1": own.f1[0],
                "kept": own.kept[0],
                "chosen": self.values[position],
            }
        )


@remembered
def thresholds_of(entry: Entry, k: int | None, plan: Plan) -> Thresholds:
    split = split_of(entry, k, plan.holdout)
    temperature = resolved(plan.temperature, entry, k, plan.holdout)
    before = tempered(split.score, temperature)
    fit = before if split.fit is split.score else tempered(split.fit, temperature)
    labelled = with_or_without_truth(entry).is_labelled
    if plan.rule in RULES and not labelled:
        cause = f"The rule {plan.rule} needs true labels, and this run has none"
        raise refuse(cause, "Give a file of thresholds with --thresholds.")
    given, problems = (
        from_own_file(entry, before.labels, temperature) if plan.rule == "file" else ({}, [])
    )

    def choose(rows: Decisions) -> Choice:
        if plan.rule not in ("file", "flat"):
            choice = choose_thresholds(Sweep.of(rows), plan.rule, plan.target)
        else:
            flat = plan.flat if plan.rule == "flat" else 0
            values = np.array([given.get(label, flat) for label in rows.labels], float)
            choice = Choice(values, [""] * len(values))
        for label, value in plan.overrides:
            if label in rows.labels:
                position = rows.labels.index(label)
                choice.thresholds[position], choice.remarks[position] = value, "overridden"
        return choice

    held_out = before.predicted.copy()
    folds = [held for _, held in split.rounds()] if plan.rule in RULES else []
    for held in folds:
        held_out[held] = before.take(held).above(choose(fit.take(~held)).thresholds).predicted
    return Thresholds(
        plan,
        k,
        temperature,
        *choose(fit),
        split,
        before,
        Sweep.of(fit) if labelled else None,
        replace(before, predicted=held_out) if folds else None,
        problems,
    )


def coverage(chosen: Mapping[Entry, Thresholds]) -> pd.DataFrame:
    """Sweep one threshold over all classes. Columns: run, name, threshold, kept, precision."""
    tables = []
    for entry, thresholds in chosen.items():
        sweep = Sweep.of(thresholds.before).pooled(np.ones(len(thresholds.labels), bool))
        columns = {
            "threshold": GRID,
            "kept": sweep.accepted[0] / len(thresholds.before.truth),
            "precision": ratio(sweep.right[0], sweep.accepted[0], np.nan),
        }
        tables.append(pd.DataFrame({"run": entry.id, "name": entry.name, **columns}))
    return pd.concat(tables, ignore_index=True).dropna()


def _precision(decisions: Decisions) -> float:
    return float(ratio(decisions.correct.sum(), (decisions.predicted != ABSTAIN).sum(), np.nan))
