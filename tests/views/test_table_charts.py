"""The Table page's figures, and the report of a folder of folds."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from pathforge_core.comparison.roc import mean_roc
from pathforge_core.views.blocks.choices import Choices
from pathforge_core.views.blocks.view import Chart
from pathforge_core.views.shared.request import Request
from pathforge_core.views.table.page import table
from tests import trees
from tests.builders import run_set_of, scored_runs_of, write_classifier
from tests.conftest import cli
from tests.reports import data_of, screen_of


def chart(path, **link):
    choices = Choices({name: [value] for name, value in link.items()})
    (drawn,) = table(Request.linked(run_set_of(path), choices)).all(Chart)
    return drawn


def test_a_clear_loser_has_a_certain_rank_and_twins_do_not(tmp_path):
    values = trees.write_tree(tmp_path)
    ranks = chart(tmp_path, metric="auroc", view="ranks").data.frame.set_index("row")
    means = values.groupby(["cohort", "method"])["value"].mean()
    expected = means.groupby("cohort").rank(ascending=False).groupby("method").mean()
    assert ranks["value"].to_dict() == expected.to_dict()
    assert list(ranks.loc["weak", ["low", "high", "first"]]) == [3, 3, 0]
    assert list(ranks.loc["twin", ["low", "high"]]) == [1, 2]
    assert ranks["first"].sum() == pytest.approx(1)


def test_saved_metrics_resample_their_columns_and_a_lower_error_is_darker(tmp_path):
    errors = {"a": [1.0] * 15 + [3.0] * 5, "b": [2.0] * 20}
    rows = [(name, f"set{at}", value) for name in errors for at, value in enumerate(errors[name])]
    trees.save(tmp_path / "summary.csv", pd.DataFrame(rows, columns=["method", "dataset", "rmse"]))
    ranks = chart(tmp_path, view="ranks").data.frame.set_index("row")
    # The second place is taken in Binomial(20, 1/4) columns, of which 95% are from 2 to 9.
    assert list(ranks.loc["a", ["value", "low", "high"]]) == pytest.approx(
        [1.25, 1.1, 1.45], abs=0.051
    )
    tiles = chart(tmp_path, view="heatmap").figure.data[0]
    assert (tiles.text[0][0], tiles.z[0][0], tiles.text[1][0], tiles.z[1][0]) == (
        "1.000",
        1,
        "2.000",
        0,
    )


def test_a_mean_curve_over_folds_encloses_the_cells_auroc(tmp_path):
    values = trees.write_tree(tmp_path).query("cohort == 'tcga'").groupby("method")["value"].mean()
    drawn = chart(tmp_path, view="roc", column="tcga")
    curves = {trace.name.partition(":")[0]: trace for trace in drawn.figure.data if trace.name}
    assert curves.keys() == set(values.index)
    for method, curve in curves.items():
        assert np.trapezoid(curve.y, curve.x) == pytest.approx(values[method], abs=0.004)
        assert f"{values[method]:.3f} (" in curve.name


def test_a_mean_curve_over_classes_encloses_the_macro_auroc(tmp_path):
    truth, chances = write_classifier(tmp_path / "p.csv")
    curve = mean_roc(tuple(scored_runs_of(tmp_path)))
    expected = roc_auc_score(truth, chances, multi_class="ovr")
    assert np.trapezoid(curve["recall"], curve["fpr"]) == pytest.approx(expected, abs=0.003)


def test_the_band_is_that_of_a_plain_bootstrap_of_patients(tmp_path):
    rows = trees.predicted(trees.cohort("c", 400), 1, 0).drop(columns="fold")
    trees.save(tmp_path / "p.csv", rows)
    band = mean_roc(tuple(scored_runs_of(tmp_path))).iloc[41]
    rng, drawn = np.random.default_rng(1), []
    for _ in range(400):
        weights = np.bincount(rng.integers(0, 200, 200), minlength=200).repeat(2)
        fpr, tpr, _ = roc_curve(rows["label"], rows["prob_1"], sample_weight=weights)
        drawn.append(np.interp(band["fpr"], fpr, tpr))
    assert [band["low"], band["high"]] == pytest.approx(np.percentile(drawn, [2.5, 97.5]), abs=0.03)


def test_the_report_of_folds_opens_with_the_table_and_compares_methods(tmp_path):
    trees.write_tree(tmp_path / "results")
    cli("report", tmp_path / "results", "-m", "auroc", "-o", report := tmp_path / "report.html")
    written = report.read_text()
    assert data_of(written)["opening"]["page"] == "table"
    compared = screen_of(written, "compare")
    assert re.search(r"In AUROC, (strong|twin) is .* (strong|twin) on cptac and tcga", compared)
    assert " of 200 samples are correct" in screen_of(written, "confusion")
