"""The paper's table, against pandas and scikit-learn."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from pathforge_core import InputError, open_project
from pathforge_core.tasks.classification.task import CLASSIFICATION
from tests import trees
from tests.builders import scored_runs_of, small_project, write_classifier
from tests.conftest import cli, cli_json


def table(path, *options, metric="auroc"):
    cells = pd.DataFrame(cli_json("table", path, "-m", metric, *options))
    return cells.set_index(["row", "column"])


def said(path, *options):
    return cli("table", path, "-m", "auroc", *options).stderr


def assert_cells(found, values):
    assert set(found.index) == set(values)
    for place, own in values.items():
        cell = found.loc[place]
        assert [cell["mean"], cell["sd"]] == pytest.approx([np.mean(own), np.std(own, ddof=1)])
        assert cell["n"] == len(own)


def by_cell(values):
    return values.groupby(["method", "cohort"])["value"].agg(list).to_dict()


@pytest.mark.parametrize(
    "layout",
    [
        "{method}/{cohort}/fold_{fold}.csv",
        "{cohort}/{method}/Fold-{fold}.csv",
        "results/{method}/{cohort}/split-{fold}/predictions.csv",
        "a/b/{method}/{cohort}/kfold{fold}/test/preds.csv",
        "{method}/{method}_{cohort}_fold{fold}.csv",
        "eval_classification/{method}_fold={fold}/{cohort}.csv",
    ],
)
def test_a_tree_gives_its_table_with_no_option(tmp_path, layout):
    values = trees.write_tree(tmp_path, layout)
    assert_cells(found := table(tmp_path), by_cell(values))
    pattern = said(tmp_path).partition("Paths are read as ")[2].partition(". The command")[0]
    assert table(tmp_path, "--pattern", pattern).equals(found)


def test_marks_and_ranks(tmp_path):
    values, found = trees.write_tree(tmp_path), table(tmp_path)
    means = values.pivot_table("value", "method", "cohort")
    assert found["mean_rank"].groupby("row").first().to_dict() == pytest.approx(
        means.rank(ascending=False).mean(axis=1).to_dict()
    )
    assert set(found.index[found["best"]]) == {(row, at) for at, row in means.idxmax().items()}
    assert set(found.index[~found["tied_with_best"]].get_level_values("row")) == {"weak"}
    assert ((found["low"] < found["mean"]) & (found["mean"] < found["high"])).all()
    assert "5 folds" in (caption := found["caption"].iloc[0])
    assert "200 samples from 100 patients in each of cptac and tcga" in caption


def test_the_lowest_loss_is_the_best(tmp_path):
    trees.write_tree(tmp_path)
    found = table(tmp_path, metric="nll")
    assert set(found.index[found["best"]]) == set(found["mean"].groupby("column").idxmin())
    assert found.loc[("weak", "tcga"), "mean_rank"] == 3


@pytest.mark.parametrize("metric", ["auroc", "accuracy", "macro_f1", "pr_auc", "kappa"])
@pytest.mark.parametrize("name", ["fold_{}.csv", "seed{}.csv", "run_s{}.csv"])
@pytest.mark.slow
def test_copies_of_one_fold_do_not_narrow_the_interval(tmp_path, metric, name):
    rows = trees.predicted(trees.cohort("c").drop(columns="fold"), 1.5, 0)
    trees.save(tmp_path / "one" / "only.csv", rows)
    for copy in range(5):
        trees.save(tmp_path / "five" / name.format(copy), rows.sample(frac=1, random_state=copy))
    one, five = (table(tmp_path / at, metric=metric).iloc[0] for at in ("one", "five"))
    assert (five["n"], five["samples"]) == (5, 200)
    assert [five["low"], five["high"]] == pytest.approx([one["low"], one["high"]])
    (alone,) = cli_json("compare", tmp_path / "one", "-m", metric)
    assert [one["low"], one["high"]] == pytest.approx([alone["low"], alone["high"]], abs=0.004)


@pytest.mark.parametrize("classes", ["ab", "abc"])
def test_influence_is_the_slope_of_auroc_in_each_weight(tmp_path, classes):
    truth, chances = write_classifier(tmp_path / "a.csv", classes=classes)
    outcomes = scored_runs_of(tmp_path)[0].evaluate().outcomes(CLASSIFICATION.metrics["auroc"])

    def area(weights):
        counted = range(len(classes) == 2, len(classes))
        return np.mean(
            [roc_auc_score(truth == c, chances[:, c], sample_weight=weights) for c in counted]
        )

    slopes = [(area(1 + 1e-5 * step) - area(None)) / 1e-5 for step in np.eye(len(truth))[:12]]
    assert outcomes.influence()[:12] == pytest.approx(slopes, abs=1e-7)


def test_a_column_of_folds(tmp_path):
    values = {}
    for method, skill in trees.SKILLS.items():
        trees.save(
            tmp_path / f"{method}.csv", rows := trees.predicted(trees.cohort("c"), skill, method)
        )
        values[method, "all"] = [trees.auroc(own) for _, own in rows.groupby("fold")]
    assert_cells(table(tmp_path), values)


def test_clam_has_a_cell_for_each_folder(tmp_path):
    values = trees.write_clam(tmp_path)
    assert_cells(found := table(tmp_path), {(name, "all"): own for name, own in values.items()})
    assert found["tied_with_best"].all()
    assert "note: The folds overlap" in said(tmp_path)
    assert "warning" not in said(tmp_path)


def test_compare_keeps_overlapping_folds_on_their_own_samples(tmp_path):
    values = trees.write_clam(tmp_path)
    rows = pd.DataFrame(cli_json("compare", tmp_path, "-m", "auroc"))
    assert set(rows["n"]) == {60}
    assert sorted(rows["value"]) == pytest.approx(sorted(np.ravel(list(values.values()))))
    assert set(rows.groupby("group").size()) == {2}
    assert "The table averages them" in cli("compare", tmp_path, "-m", "auroc").stderr


def test_stamps_mean_is_no_further_fold(tmp_path):
    values = trees.write_stamp(tmp_path)
    assert_cells(table(tmp_path), values)
    assert "leaves out 2 runs with ensemble = mean" in said(tmp_path)


def test_slideflows_levels_are_one_model(tmp_path):
    values = trees.write_slideflow(tmp_path)
    assert_cells(table(tmp_path), values)


@pytest.mark.parametrize(
    ("metric", "figures"),
    [
        ("auroc", lambda value: {"overall": {"macro-ovr-auc": value, "acc": 0.5}, "0": {"f1": 1}}),
        ("c_index", lambda value: {"cindex": value}),
    ],
)
def test_patho_bench_gives_saved_values(tmp_path, metric, figures):
    values = trees.write_patho_bench(tmp_path, figures)
    assert_cells(found := table(tmp_path, metric=metric), values)
    assert found[["low", "high", "tied_with_best"]].isna().all(axis=None)
    assert found["best"].sum() == 2


def test_a_pattern_names_the_parts_and_the_files_that_it_misses(tmp_path):
    values = trees.write_tree(tmp_path, "{method}-on-{cohort}-{fold}.csv")
    ids = {row["run"] for row in cli_json("runs", tmp_path)}
    pattern = "{encoder}-on-{dataset}-{fold}.csv"
    assert {row["run"] for row in cli_json("runs", tmp_path, "--pattern", pattern)} == ids
    shutil.copy(tmp_path / "weak-on-tcga-0.csv", tmp_path / "stray.csv")
    (tmp_path / "dashboard.yaml").write_text(f'version: 1\npattern: "{pattern}"')
    assert_cells(table(tmp_path), by_cell(values))
    assert "leaves out 1 file not matched by the pattern (stray.csv)" in said(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--pattern", "{a}{b}.csv"], "nothing between them"),
        (["--pattern", "{a/b.csv"], "no partner"),
        (["--pattern", "{a}-" * 70 + "x"], "30 files not matched"),
        (["--rows", "encoder"], "The settings and columns are method, cohort, fold"),
        (["--over", "cohort"], "not averaged over cohort"),
        (["--rows", "method", "--columns", "Method"], "two parts"),
        (["-m", "map_at_5"], "one kind of run"),
    ],
)
def test_what_cannot_be_done_is_refused(tmp_path, options, message):
    trees.write_tree(tmp_path)
    result = cli("table", tmp_path, "-m", "auroc", *options, exit_code=1 + ("-m" in options))
    assert message in result.stderr


def test_another_setting_is_averaged_only_on_request(tmp_path):
    values = trees.write_tree(tmp_path, "{method}/lr1/{cohort}/fold_{fold}.csv")
    trees.write_tree(tmp_path, "{method}/lr2/{cohort}/fold_{fold}.csv")
    assert set(table(tmp_path, "--rows", "method")["n"]) == {5}
    assert "also differ in variant" in said(tmp_path, "--rows", "method")
    assert_cells(table(tmp_path, "--over", "variant"), by_cell(pd.concat([values] * 2)))


def test_a_cell_that_lacks_a_fold_is_marked_and_not_compared(tmp_path):
    trees.write_tree(tmp_path)
    (tmp_path / "strong" / "tcga" / "fold_3.csv").write_text("")
    found = table(tmp_path)
    assert list(found.index[found["fewer_runs"]]) == [("strong", "tcga")]
    assert found.loc[("strong", "tcga"), ["n", "best", "tied_with_best"]].tolist() == [
        4,
        False,
        None,
    ]
    assert "strong on tcga" in said(tmp_path)


def test_a_patient_in_two_folds_is_named(tmp_path):
    trees.write_tree(tmp_path, cohorts=["tcga"])
    assert "disjoint" not in said(tmp_path)
    for path in tmp_path.rglob("fold_1.csv"):
        path.write_text(path.read_text().replace("tcga-p1,", "tcga-p0,", 1))
    assert "Leakage: 1 patient in more than one fold (tcga-p0)" in said(tmp_path)


def test_folds_that_were_dealt_otherwise_are_not_compared(tmp_path):
    trees.write_tree(tmp_path, cohorts=["tcga"])
    rows = trees.predicted(trees.cohort("tcga").drop(columns="fold"), 9, 0)
    for fold in range(5):
        trees.save(tmp_path / "other" / "tcga" / f"fold_{fold}.csv", rows[40 * fold :][:40])
    other = table(tmp_path).loc[("other", "all")]
    assert (other["best"], other["tied_with_best"], other["compared"]) == (False, None, False)
    assert pd.isna(other["mean_rank"])


def test_retrieval_runs_have_the_intervals_of_compare(tmp_path):
    small_project(tmp_path, "abc")
    cells = {cell["runs"][0]: cell for cell in cli_json("table", tmp_path, "-m", "hit_at_1")}
    for row in cli_json("compare", tmp_path, "-m", "hit_at_1"):
        cell = cells[row["run"]]
        assert [cell[key] for key in ("mean", "low", "high", "sd")] == pytest.approx(
            [row["value"], row["low"], row["high"], None]
        )


def test_python_has_the_same_cells_for_several_metrics(tmp_path):
    trees.write_tree(tmp_path)
    project = open_project(tmp_path)
    with pytest.warns(UserWarning, match="not compared or ranked: its rows are different cohorts"):
        found = project.summary_table(["auroc", "accuracy"], rows="cohort", columns="method")
    cell = found.set_index(["row", "column", "metric"]).loc[("tcga", "weak", "accuracy")]
    folds = map(pd.read_csv, (tmp_path / "weak" / "tcga").iterdir())
    assert cell["mean"] == pytest.approx(
        np.mean([accuracy_score(rows["label"], rows["prob_1"] > 0.5) for rows in folds])
    )
    assert not found["best"].any()  # Cohorts are not compared with each other.
    with pytest.raises(InputError, match="No run has the setting"):
        project.summary_table("auroc", over="lr")


def test_a_column_of_cohorts_is_never_pooled(tmp_path):
    rows = pd.concat(trees.predicted(trees.cohort(at), 1, at).assign(cohort=at) for at in "xy")
    trees.save(tmp_path / "net.csv", rows)
    values = rows.groupby(["cohort", "fold"]).apply(trees.auroc)
    assert_cells(table(tmp_path), {("net", at): list(values[at]) for at in "xy"})
