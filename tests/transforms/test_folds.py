"""Pooled and ensembled folds, and what a link keeps when they are combined."""

import html
import json
import re

import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from pathforge_core import open_project
from pathforge_core.sources.predictions.run import FileRun
from tests import trees
from tests.comparison.test_summary import said, table
from tests.conftest import cli, cli_json
from tests.pages import answer, markup, rounded, serve, settled, tables, visit, words
from tests.problems import codes_in


@pytest.fixture
def rows(tmp_path):
    """Five disjoint folds of an internal cohort, and their five models on an external one."""
    found = []
    for method, skill in trees.SKILLS.items():
        for fold, internal in trees.cohort("tcga").groupby("fold"):
            for name, own in (("tcga", internal), ("cptac", trees.cohort("cptac", 120))):
                own = trees.predicted(own.drop(columns="fold"), skill / 2, (method, name, fold))
                trees.save(tmp_path / "r" / method / name / f"fold_{fold}.csv", own)
                found.append(own.assign(method=method, cohort=name, fold=fold))
    return pd.concat(found)


def combined(rows, by="id"):
    """Average each sample's, or each patient's, probabilities over the folds that hold it."""
    return rows.groupby(["method", "cohort", by])[["label", "prob_1"]].mean()


def aurocs(rows, by="id"):
    return combined(rows, by).groupby(["method", "cohort"]).apply(trees.auroc).to_dict()


def cell_link(page, position):
    return json.loads(
        html.unescape(re.findall(r'<(?!a )[^<>]*data-changes="([^"]*)"', markup(page))[position])
    )


@pytest.mark.parametrize(("level", "by"), [((), "id"), (("--level", "patient"), "patient")])
def test_disjoint_folds_are_pooled_and_others_ensembled(rows, tmp_path, level, by):
    found = table(tmp_path / "r", "--combine-folds", *level)
    assert found["mean"].to_dict() == pytest.approx(aurocs(rows, by))
    assert found["sd"].isna().all()
    assert len(found["runs"].iloc[0]) == 5
    caption = found["caption"].iloc[0]
    assert "60 patients in cptac (5 folds ensembled); " in caption
    assert "100 patients in tcga (5 folds pooled)" in caption


def test_folds_and_cohorts_in_columns_combine_as_files_do(rows, tmp_path):
    for method, own in rows.groupby("method"):
        trees.save(tmp_path / "long" / f"{method}.csv", own.drop(columns="method"))
    found = table(tmp_path / "long", "--combine-folds", "--level", "patient")
    assert found["mean"].to_dict() == pytest.approx(aurocs(rows, "patient"))
    serve(tmp_path / "long")
    link = cell_link(visit("table", metric="auroc", pool="folds"), -1)
    assert link["slice"] == ["cohort:tcga"]
    shown = tables(visit(metric="auroc", pool="folds", where=link["where"], slice=link["slice"]))[0]
    assert list(shown["AUROC"]) == rounded([aurocs(rows)["weak", "tcga"]])


def test_an_ensemble_that_lacks_a_fold_is_marked_and_a_pool_is_not_compared(rows, tmp_path):
    for cohort in ("tcga", "cptac"):
        (tmp_path / "r" / "twin" / cohort / "fold_3.csv").unlink()
    found = table(tmp_path / "r", "--combine-folds").loc["twin"]
    assert found[["fewer_runs", "compared"]].to_numpy().tolist() == [[True, True], [True, False]]
    assert "twin/tcga lacks 40 samples" in said(tmp_path / "r", "--combine-folds")


def test_folds_that_overlap_in_part_are_refused_with_the_reason(tmp_path):
    trees.write_clam(tmp_path)
    refusal = cli("table", tmp_path, "--combine-folds", exit_code=1).stderr
    assert "partial-overlap" in codes_in(refusal)


def test_folds_that_disagree_on_a_label_are_not_ensembled(rows, tmp_path):
    file = tmp_path / "r/weak/cptac/fold_2.csv"
    trees.save(file, (own := pd.read_csv(file)).assign(label=own["label"] ^ (own.index == 4)))
    assert "1 sample different true labels (cptac-s4)" in said(tmp_path / "r", "--combine-folds")


def test_the_kept_epoch_does_not_keep_folds_apart(rows, tmp_path):
    for (method, fold), own in rows.query("cohort == 'tcga'").groupby(["method", "fold"]):
        file = tmp_path / "e" / method / f"fold_{fold}" / f"slide_predictions_epoch{fold % 3}.csv"
        trees.save(file, own.drop(columns=["method", "cohort", "fold"]))
    found = cli_json("table", tmp_path / "e", "-m", "auroc", "--combine-folds")
    assert {cell["row"]: cell["mean"] for cell in found} == pytest.approx(
        {method: aurocs(rows)[method, "tcga"] for method in trees.SKILLS}
    )


def test_the_positive_class_holds_for_pooled_folds(rows, tmp_path):
    run = open_project(tmp_path / "r", combine_folds=True, positive_class="0")[
        "weak/tcga/fold_3.csv"
    ]
    own = rows.query("method == 'weak' and cohort == 'tcga'")
    assert run.value("pr_auc") == pytest.approx(
        average_precision_score(own["label"] == 0, own["prob_0"])
    )


def right(rows, method, cohort):
    own = combined(rows).loc[method, cohort]
    return f"{((own['prob_1'] > 0.5) == own['label']).sum()} of {len(own)}"


def test_a_cell_opens_on_all_its_folds_and_keeps_its_filter(rows, tmp_path):
    serve(tmp_path / "r")
    where = cell_link(visit("table", metric="auroc"), -2)["where"]
    assert len(tables(visit(where=where))[0]) == 5
    assert answer(visit("confusion", where=where)).startswith(right(rows, "weak", "cptac"))
    assert "ensembled" in words(visit("labels", where=where))

    page = visit("confusion", where=[*where, "fold:2"], pool="no")
    next(box for box in page.selectbox if box.label == "Folds").set_value("folds")
    assert answer(settled(page)).startswith(right(rows, "weak", "cptac"))
    assert "does not exist" not in words(page)


def test_a_fold_that_came_after_the_link_is_not_pooled(rows, tmp_path):
    runs = serve(tmp_path / "r").catalog.runs
    among = ".".join(run.id[-6:] for run in runs if run.settings["fold"] != "4")
    page = visit("confusion", among=among, pool="folds", where=["method:weak", "cohort:tcga"])
    assert answer(page).startswith(right(rows.query("fold < 4"), "weak", "tcga"))
    assert "leaves out 6 newer runs" in words(page)


def test_a_labs_names_hold_for_combined_runs(rows, tmp_path):
    names = "{tcga: TCGA, weak: Weak, strong/cptac/fold_0.csv: First}"
    (tmp_path / "r" / "dashboard.yaml").write_text(
        f"version: 1\nnames: {names}\ncombine_folds: yes"
    )
    assert {run.name for run in open_project(tmp_path / "r")} == {
        f"{method} · {cohort}"
        for method in ("strong", "twin", "Weak")
        for cohort in ("TCGA", "cptac")
    }


def test_another_pattern_reads_no_file_again(rows, tmp_path, monkeypatch):
    serve(tmp_path / "r")
    before = tables(visit("table"))[0]
    monkeypatch.delattr(FileRun, "_raw_predictions")
    after = tables(visit("table", pattern="{encoder}/{dataset}/fold_{fold}.csv"))[0]
    assert after.rename(columns={"Encoder": "Method"}).equals(before)


def test_folds_take_the_maximum_of_one_class_whatever_the_order_of_their_columns(tmp_path):
    for fold, own in trees.predicted(trees.cohort("c"), 1, 0).groupby("fold"):
        own = own.drop(columns="fold").assign(label=own["label"].map({0: "a", 1: "b"}))
        own = own.rename(columns={"prob_0": "prob_a", "prob_1": "prob_b"})
        trees.save(tmp_path / f"fold_{fold}.csv", own[own.columns[:: -1 if fold == 1 else 1]])
    options = ("--combine-folds", "--level", "patient", "--reduce", "max")
    named = table(tmp_path, *options, "--positive-class", "b")
    assert list(named["samples"]) == [100]
    assert list(table(tmp_path, *options)["mean"]) == list(named["mean"])


def test_a_patient_in_two_pooled_folds_is_named(rows, tmp_path):
    assert "Leakage" not in said(tmp_path / "r", "--combine-folds")
    path = tmp_path / "r" / "weak" / "tcga" / "fold_1.csv"
    trees.save(path, pd.read_csv(path).replace({"tcga-p1": "tcga-p0"}))
    warning = "Leakage: 1 patient in more than one fold (tcga-p0)"
    assert warning in said(tmp_path / "r", "--combine-folds")


def test_one_folds_thresholds_are_not_applied_to_the_others(tmp_path):
    for fold, own in trees.predicted(trees.cohort("c"), 1, 0).groupby("fold"):
        trees.save(tmp_path / f"fold_{fold}" / "predictions.csv", own.drop(columns="fold"))
        (tmp_path / f"fold_{fold}" / "thresholds.txt").write_text(f"0 0.{5 + fold}\n1 0.5\n")
    command = ("compare", tmp_path, "-m", "accuracy", "--with-thresholds")
    assert len(cli_json(*command)) == 5
    assert "no-threshold-file" in codes_in(cli(*command, "--combine-folds", exit_code=1).stderr)


def test_a_cell_of_several_seeds_opens_on_all_folds_of_one_and_says_so(tmp_path):
    for method, seed in (("a", 1), ("a", 2), ("b", 1), ("b", 2)):
        for fold, own in trees.predicted(trees.cohort("c"), 1, (method, seed)).groupby("fold"):
            path = tmp_path / method / f"seed{seed}" / f"fold_{fold}.csv"
            trees.save(path, own.drop(columns="fold"))
    serve(tmp_path)
    page = visit("confusion", where="method:a")
    assert " of 200 samples are correct" in answer(page)
    assert "the best of this model's 2 runs" in words(page)
    assert " of 200 samples" in answer(visit("thresholds", where="method:a", mode="classes"))
    assert "the best of this model's 10 runs" in words(visit("labels", where="method:a", pool="no"))
