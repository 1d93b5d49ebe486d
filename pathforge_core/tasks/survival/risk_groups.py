"""Kaplan-Meier curves of risk groups, with the log-rank test and hazard ratios."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

from pathforge_core.model.problem import refuse
from pathforge_core.model.samples import MIXED
from pathforge_core.model.settings import is_fold
from pathforge_core.stats.likelihood import maximize
from pathforge_core.stats.resampling import CRITICAL_Z
from pathforge_core.stats.survival import kaplan_meier, log_rank_p
from pathforge_core.tasks.survival.columns import CUT_OFF
from pathforge_core.tasks.survival.evaluation import SurvivalEvaluation

#: Where the risks are divided. ``cut-off`` is the one that the run's own file gives.
RiskSplit = Literal["median", "tertiles", "cut-off"]

_GROUPS = {2: ("Low risk", "High risk"), 3: ("Low risk", "Medium risk", "High risk")}
_MOST_TICKS = 6


@dataclass(frozen=True, slots=True, eq=False)
class RiskGroups:
    """Patients by their risk group. If patients are unknown, each sample counts as one."""

    #: One row a patient. Columns: group (categorical, from low risk to high), time, event.
    patients: pd.DataFrame
    fold_count: int
    #: How many samples the patients have, and how many of them are in more than one fold.
    sample_count: int
    in_several_folds: int

    @classmethod
    def of(cls, evaluation: SurvivalEvaluation, split: RiskSplit) -> Self:
        """The models of different folds share no scale, so each fold is divided by itself."""
        samples, columns = evaluation.samples, evaluation.samples.table.columns
        folds = [samples.column(name).codes for name in columns if is_fold(name, columns[name][0])]
        rows = pd.DataFrame(
            {
                "fold": np.unique(folds, axis=1, return_inverse=True)[1].ravel() if folds else 0,
                "patient": samples.units()[0],
                "time": evaluation.time,
                "event": evaluation.event,
                "risk": evaluation.y_pred,
                "cut_off": _cut_offs(evaluation) if split == "cut-off" else 0.0,
            }
        )
        table = rows.groupby(["fold", "patient", "time", "event"], as_index=False).mean()
        by_fold = table.groupby("fold")["risk"]
        shares = {"median": [1 / 2], "tertiles": [1 / 3, 2 / 3], "cut-off": []}[split]
        cuts = [by_fold.transform("quantile", share) for share in shares] or [table["cut_off"]]
        codes = np.sum([table["risk"] > cut for cut in cuts], axis=0)
        groups = pd.Categorical.from_codes(codes, _GROUPS[len(cuts) + 1]).remove_unused_categories()
        if len(groups.categories) < 2:
            raise refuse(
                "one-risk-group",
                "Every risk falls into one group",
                "Choose another way to divide them.",
            )
        patients = table.assign(group=groups).drop_duplicates(["patient", "time", "event"])
        repeated = int((table.groupby("patient")["fold"].nunique() > 1).sum())
        return cls(patients[["group", "time", "event"]], by_fold.ngroups, len(rows), repeated)

    def curves(self) -> pd.DataFrame:
        """Estimate each group's survival. Columns: group, time, survival, low, high, censored."""
        curves = {
            group: kaplan_meier(rows["time"].to_numpy(), rows["event"].to_numpy())
            for group, rows in self.patients.groupby("group")
        }
        return pd.concat(curves, names=["group"]).reset_index("group").reset_index(drop=True)

    def at_risk(self) -> pd.DataFrame:
        """Count those who are still followed at some round times. Columns: group, time, at_risk."""
        longest = self.patients["time"].max() or 1
        unit = 10.0 ** math.floor(math.log10(longest / _MOST_TICKS))
        step = next(unit * n for n in (1, 2, 5, 10, 20) if longest < unit * n * _MOST_TICKS)
        records = [
            (group, time, int((times >= time).sum()))
            for group, times in self.patients.groupby("group")["time"]
            for time in step * np.arange(longest // step + 1)
        ]
        return pd.DataFrame(records, columns=["group", "time", "at_risk"])

    def log_rank_p(self) -> float:
        columns = self.patients["time"], self.patients["event"], self._codes
        return log_rank_p(*(column.to_numpy() for column in columns))

    def hazard_ratios(self) -> pd.DataFrame:
        """Compare each group with the lowest, by a Cox model with Efron's rule for ties.

        Columns: group, patients, events, hazard_ratio, low, high. The ratios are NaN for the
        lowest group, and where the likelihood is highest at a ratio of 0 or infinity.
        """
        from scipy.sparse.csgraph import connected_components
        from statsmodels.duration.hazard_regression import PHReg

        patients = self.patients
        table = patients.groupby("group", as_index=False)["event"].agg(
            patients="size", events="sum"
        )
        table[["hazard_ratio", "low", "high"]] = np.nan
        # An event in one group while another is followed keeps their ratio from falling to 0. A
        # ratio is finite if such bounds lead both ways, and the other groups have no bearing on it.
        first_events = patients["time"].where(patients["event"]).groupby(self._codes).min()
        last_times = patients["time"].groupby(self._codes).max()
        is_bounded = first_events.to_numpy()[:, None] <= last_times.to_numpy()
        components = connected_components(is_bounded, connection="strong")[1]
        if len(others := np.flatnonzero(components == components[0])[1:]):
            rows = patients[self._codes.isin([0, *others])]
            design = np.eye(len(table))[rows["group"].cat.codes][:, others]
            model = PHReg(rows["time"].to_numpy(), design, rows["event"].to_numpy(), ties="efron")
            fit = maximize(model.loglike, model.score, model.hessian, len(others))
            margins = CRITICAL_Z * np.sqrt(np.diag(np.linalg.inv(-model.hessian(fit))))
            ratios = np.exp(np.column_stack([fit, fit - margins, fit + margins]))
            table.loc[others, ["hazard_ratio", "low", "high"]] = ratios
        return table.astype({"group": str})

    @property
    def _codes(self) -> pd.Series:
        return self.patients["group"].cat.codes


def has_cut_off(evaluation: SurvivalEvaluation) -> bool:
    names = evaluation.samples.column(CUT_OFF)
    return bool((names.codes >= 0).all()) and MIXED not in names.present()


def _cut_offs(evaluation: SurvivalEvaluation) -> list[float]:
    return list(map(float, evaluation.samples.texts_of(evaluation.samples.table.columns[CUT_OFF])))
