"""Runs, Compare and Table share one estimation, which needs no classes."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import mean_absolute_error, r2_score

from pathforge_core.comparison.compare import compare
from pathforge_core.comparison.ranking import leaderboard
from pathforge_core.comparison.spec import TableSpec
from pathforge_core.comparison.standings import standings
from pathforge_core.model.evaluation import Evaluation, fingerprint
from pathforge_core.model.identity import Identity
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError
from pathforge_core.model.run import Run, ThresholdFiles
from pathforge_core.model.run_summary import ComparabilityKey, RunSummary
from pathforge_core.model.samples import Samples, SampleTable
from pathforge_core.model.scope import WHOLE, Scope
from pathforge_core.model.task import Task
from pathforge_core.stats.functions import from_values
from pathforge_core.workspace.scored_run import ScoredRun
from tests import trees
from tests.builders import scored_runs_of, small_project

ENDS = ["low", "high"]
TARGETS = np.random.default_rng(0).normal(50, 10, 60).repeat(2)
NOISE = {"good": 4, "twin": 4.1, "useless": 20}


def mae(y_true, y_pred, sample_weight):
    return np.average(abs(y_true - y_pred), weights=sample_weight)


def r2(y_true, y_pred, sample_weight):
    spread = (y_true - np.average(y_true, weights=sample_weight)) ** 2
    return 1 - sample_weight @ (y_true - y_pred) ** 2 / (sample_weight @ spread)


MAE = Metric("mae", "MAE", "", from_values(mae), bounds=(0, np.inf), lower_is_better=True)
R2 = Metric("r2", "R²", "", from_values(r2), bounds=(-np.inf, 1))


@dataclass(frozen=True, eq=False)
class NumericEvaluation(Evaluation):
    y_true: np.ndarray
    y_pred: np.ndarray

    def targets(self):
        return list(map(repr, self.y_true.tolist()))

    def outcomes(self, metric):
        return metric.measure(self.y_true, self.y_pred)

    def take(self, chosen):
        kept = {"y_true": self.y_true[chosen], "y_pred": self.y_pred[chosen]}
        return replace(self, samples=self.samples.take(chosen), **kept)


@dataclass(frozen=True, eq=False, kw_only=True)
class NumericRun(Run):
    """Sixty patients have two slides each, on which a method makes the same error."""

    task = Task(
        name="numeric",
        title="Numeric",
        run="model",
        sample="sample",
        metrics={"mae": MAE, "r2": R2},
        default="mae",
        command="runs",
        pages=("runs", "table", "compare"),
    )

    def preliminary_summary(self, scope):
        return RunSummary("saved", is_final=False)

    def _read(self, label_column):
        noise, rows = NOISE[self.settings["method"]], np.arange(120)
        errors = np.random.default_rng(int(10 * noise)).normal(size=60).repeat(2)
        columns = {"patient": [f"p{row // 2}" for row in rows], "site": ["a"] * 40 + ["b"] * 80}
        samples = Samples(SampleTable([f"s{row}" for row in rows], columns), rows)
        whole = NumericEvaluation(samples, (), TARGETS, TARGETS + noise * errors)
        fold = self.settings.get("fold")
        return whole.take(rows // 2 % 3 == int(fold)) if fold else whole

    def _score(self, scope):
        keys = self.load().keys()
        comparability = ComparabilityKey(sample_count=len(keys), samples=fingerprint(keys))
        return RunSummary("computed", comparability, is_recomputed=True)


def numeric_run(scope=WHOLE, **settings):
    name = "-".join(settings.values())
    run = NumericRun(
        identity=Identity(name, name, Path(), name),
        project=Path(),
        settings=settings,
        files=(),
        thresholds=ThresholdFiles(),
    )
    return ScoredRun(run, name, scope, run.summarize(scope))


def arrays(scored):
    return scored.evaluate().y_true, scored.evaluate().y_pred


def test_runs_without_classes_get_the_table_with_intervals_and_ties():
    runs = tuple(numeric_run(method=method, fold=fold) for method in NOISE for fold in "012")
    table = compare(runs, TableSpec((MAE, R2)))
    for metric, oracle in ((MAE, mean_absolute_error), (R2, r2_score)):
        cells = table.of(metric).set_index("row").loc[list(NOISE)]
        by_fold = np.reshape([oracle(*arrays(scored)) for scored in runs], (3, 3))
        assert cells["mean"].tolist() == pytest.approx(by_fold.mean(axis=1))
        assert ((cells["low"] < cells["mean"]) & (cells["mean"] < cells["high"])).all()
        assert cells["tied_with_best"].tolist() == [True, True, False]
    assert cells.loc["useless", "high"] < 0
    assert table.sizes["all"].units == {"patient": 60}


def test_runs_without_classes_are_ranked_and_compared_by_patient():
    good, _, useless = runs = tuple(numeric_run(method=method) for method in NOISE)
    assert leaderboard(runs, MAE)["name"].iloc[-1] == "useless"
    table = standings(runs, MAE, good).table.set_index("name")
    assert table.loc["useless", "p"] < 0.001 < 0.05 < table.loc["twin", "p"]
    errors = abs(np.subtract(*arrays(useless)))[::2]
    expected = stats.ttest_1samp(errors, 0).confidence_interval()
    assert table.loc["useless", ENDS].tolist() == pytest.approx(expected, rel=0.05)


def test_a_run_without_classes_has_subgroups_and_refuses_what_needs_classes():
    scored = numeric_run(Scope(slices=(("site", "a"),)), method="good")
    assert standings((scored,), MAE).table["n"].tolist() == [40]
    with pytest.raises(InputError, match="needs classes"):
        scored.samples()


def assert_one_interval(runs, metric):
    ranked = standings(runs, metric).table
    compared = standings(runs, metric, runs[-1]).table
    cells = compare(runs, TableSpec((metric,))).cells
    cells = cells.assign(run=cells["runs"].str[0])
    first, *others = (each.set_index("run").sort_index() for each in (ranked, compared, cells))
    assert first[ENDS].notna().all(axis=None)
    for other in others:
        assert other[ENDS].to_numpy() == pytest.approx(first[ENDS].to_numpy(), abs=1e-9), metric
    assert first["tied_with_best"].equals(others[0]["tied_with_best"])


@pytest.mark.parametrize("layout", ["ids and patients", "patients", "neither", "repeated ids"])
@pytest.mark.slow
def test_every_classifier_metric_has_one_interval_on_runs_compare_and_table(tmp_path, layout):
    for method, skill in trees.SKILLS.items():
        rows = trees.predicted(trees.cohort("c", 120), skill, method).drop(columns="fold")
        ids, patients = rows.columns[:2]
        if layout == "repeated ids":
            rows[ids] = rows[patients]
        dropped = {"patients": [ids], "neither": [ids, patients], "repeated ids": [patients]}
        trees.save(tmp_path / f"{method}.csv", rows.drop(columns=dropped.get(layout, [])))
    runs = tuple(scored_runs_of(tmp_path))
    for metric in runs[0].task.metrics.values():
        assert_one_interval(runs, metric)


def test_every_retrieval_metric_has_one_interval_on_runs_compare_and_table(tmp_path):
    small_project(tmp_path)
    runs = tuple(scored_runs_of(tmp_path))
    for metric in runs[0].task.metrics.values():
        for average in ("macro", "micro"):
            assert_one_interval(runs, metric.at(3, average))
