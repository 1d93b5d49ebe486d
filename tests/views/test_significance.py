"""Which way each verdict points, and how Compare's relates to the ranking's."""

import re

import numpy as np
import pandas as pd
import pytest

from pathforge_core.tasks.classification.task import CLASSIFICATION
from pathforge_core.views.compare.significance import after_correction
from tests.builders import add_run, annotate, small_project, write_classifier, write_table
from tests.conftest import cli, cli_json
from tests.pages import answer, rounded, serve, tables, visit, words
from tests.problems import codes_in


def ids_in(folder):
    return {run.identity.nickname: run.id for run in serve(folder).catalog.runs}


@pytest.fixture(scope="module")
def unequal(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unequal")
    for seed, (name, skill) in enumerate({"good": 2.5, "poor": 0.6, "worse": 0.1}.items()):
        write_classifier(folder / f"{name}.csv", 240, skill, seed)
    return folder


@pytest.mark.parametrize("metric", ["accuracy", "nll"])
def test_the_better_run_leads_and_beats_whichever_way_the_metric_points(unequal, metric):
    ids = ids_in(unequal)
    good, poor = ids["good"], ids["poor"]
    assert answer(visit(metric=metric)).startswith("good leads")
    assert answer(visit(metric=metric)).endswith("significantly better than every other run.")
    assert answer(visit("compare", metric=metric, run=[poor, good])).startswith(
        "good is significantly better than poor"
    )
    assert answer(visit("compare", metric=metric, run=[good, poor])).startswith(
        "poor is significantly worse than good"
    )
    every = {"metric": metric, "run": list(ids.values())}
    assert "good is significantly better than poor and worse." in answer(
        visit("compare", **every, baseline=good)
    )
    assert re.search(
        "poor .*is significantly worse than good.$",
        answer(visit("compare", **every, baseline=poor)),
    )


def test_the_weakest_class_is_the_worst_whichever_way_the_metric_points(tmp_path):
    rows = [["easy", 0.9, 0.1]] * 6 + [["hard", 0.6, 0.4], ["hard", 0.3, 0.7]] * 3
    serve(write_table(tmp_path / "p.csv", [["label", "prob_easy", "prob_hard"], *rows]))
    for metric in ("accuracy", "nll"):
        assert answer(visit("labels", metric=metric)).split(": ")[1].startswith("hard")


def test_compare_has_the_rankings_verdict_on_the_best_of_many(tmp_path):
    truth, rng = np.arange(300) % 2, np.random.default_rng(0)
    for run, right in enumerate([255, 231, *[240] * 15]):
        predicted = np.where(rng.permutation(300) < right, truth, 1 - truth)
        rows = zip(range(300), truth, predicted, strict=True)
        write_table(tmp_path / f"r{run}.csv", [["id", "true_label", "pred_label"], *rows])
    alone = cli_json("compare", tmp_path, "-m", "accuracy", "--baseline", "r0", "--run", "r1")
    assert alone[1]["p"] < 0.05
    ids = ids_in(tmp_path)
    assert "No other run is significantly different" in answer(visit(metric="accuracy"))
    for baseline, other in (["r0", "r1"], ["r1", "r0"]):
        said = answer(visit("compare", metric="accuracy", run=[ids[baseline], ids[other]]))
        assert said.startswith(f"{other} is not significantly different from {baseline}")
        assert (said.count("significantly"), "best of 17 runs" in said) == (1, True)


def test_unticking_the_baseline_is_no_fault_of_the_link(tmp_path):
    small_project(tmp_path, "abc")
    first, *others = (run.id for run in serve(tmp_path).catalog.runs)
    for page in ("compare", "queries"):
        assert "bad-link" not in codes_in(words(visit(page, run=others, baseline=first)))
        assert "bad-link" in codes_in(words(visit(page, run=others, baseline="gone")))


def test_the_leader_is_judged_like_the_runner_up(tmp_path):
    truth = np.arange(300) % 2
    mistakes = {"base": range(60), "first": range(20, 64), "second": range(14, 60)}
    mistakes |= {f"other{at}": range(60 + 4 * at, 110 + 4 * at) for at in range(12)}
    for name, wrong in mistakes.items():
        rows = zip(range(300), truth, truth ^ np.isin(range(300), wrong), strict=True)
        write_table(tmp_path / f"{name}.csv", [["id", "true_label", "pred_label"], *rows])
    ids = ids_in(tmp_path)
    chosen = [ids[name] for name in ("base", "first", "second")]
    said = answer(visit("compare", metric="accuracy", run=chosen))
    assert said.startswith(
        "In Accuracy, base is not significantly different from first; it is significantly worse"
    )


def test_an_interval_that_excludes_zero_is_explained_where_holm_keeps_the_tie():
    low, high, p = pd.Series([0.01, -0.1]), pd.Series([0.1, 0.1]), pd.Series([0.06, 0.9])
    assert "corrected for 2 comparisons" in after_correction(low, high, p)
    assert not after_correction(low, high, p / 2)


def test_a_change_of_leader_is_said(tmp_path):
    annotate(tmp_path, {"q": "A", "a": "A", "b": "B"})
    add_run(tmp_path, {"q": ["b", "a"]}, "long")
    add_run(tmp_path, {"q": ["a"]}, "short")
    serve(tmp_path)
    assert "by Lenient mAP@2, net_short leads" in words(visit(metric="map", k="2"))


def test_runs_can_be_compared_under_thresholds(tmp_path):
    runs = [write_classifier(tmp_path / "runs" / f"{seed}.csv", seed=seed) for seed in (0, 1)]
    kept_right = [np.mean((p.argmax(axis=1) == y) & (p.max(axis=1) >= 0.7)) for y, p in runs]
    link = {"run": list(ids_in(tmp_path / "runs").values()), "metric": "accuracy"}
    link |= {"rule": "flat", "flat": "0.7"}
    assert "thresholds-unused" in codes_in(words(visit("compare", **link)))
    app = visit("compare", **link, thresholds="after", view="metrics")
    assert "Accuracy with thresholds" in answer(app)
    assert list(tables(app)[0]["Value"][:2]) == rounded(kept_right)
    (file := tmp_path / "thresholds.txt").write_text("a 0.7\nb 0.7\nc 0.7\n")
    command = "compare", tmp_path / "runs", "-m", "accuracy", "--thresholds", file
    assert "--with-thresholds" in cli(*command).stderr
    rows = cli_json(*command, "--with-thresholds")
    assert [row["value"] for row in rows] == pytest.approx(sorted(kept_right, reverse=True))


def test_retrieval_under_thresholds_is_compared_by_its_votes(tmp_path):
    small_project(tmp_path)
    link = {"run": list(ids_in(tmp_path).values()), "rule": "flat", "flat": "0.5"}
    totals = tables(visit("thresholds", **link))[0].query("Thresholds == 'After'")
    app = visit("compare", **link, thresholds="after", view="metrics")
    assert "Precision@5 needs more than predicted labels" in words(app)
    assert list(tables(app)[1]["Value"][:2]) == rounded(list(totals["Macro F1"]))


@pytest.mark.parametrize(
    ("metric", "classes", "is_alike"),
    [("pr_auc", "ab", False), ("auroc", "ab", True), ("kappa_quadratic", "abc", False)],
)
def test_runs_that_define_a_metric_otherwise_are_not_set_against_each_other(
    tmp_path, metric, classes, is_alike
):
    write_classifier(tmp_path / "x.csv", classes=classes)
    table = pd.read_csv(tmp_path / "x.csv")
    table[[*table.columns.drop("prob_a"), "prob_a"]].to_csv(tmp_path / "y.csv", index=False)
    (tmp_path / "dashboard.yaml").write_text(
        "version: 1\ncolumns: {x.csv: {positive_class: b}, y.csv: {positive_class: a}}"
    )
    rows = cli_json("compare", tmp_path, "-m", metric, "--baseline", "x")
    assert [row["group"] for row in rows] == ["A", "A" if is_alike else "B"]
    link = {"run": list(ids_in(tmp_path).values()), "metric": metric}
    for page in ("runs", "compare"):
        said = f"{CLASSIFICATION.metrics[metric].title} is not for the same classes"
        assert (said in words(visit(page, **link))) != is_alike


def test_thresholds_that_are_not_alike_are_called_so(tmp_path):
    for folder, name, last in (("x", "thresholds_T1", "c"), ("y", "thresholds_sykepic_T1", "see")):
        write_classifier(tmp_path / folder / "p.csv")
        (tmp_path / folder / f"{name}.txt").write_text(f"a 0.9\nb 0.1\n{last} 0.1\n")
    link = {"run": list(ids_in(tmp_path).values()), "thresholds": "after"}
    command = "compare", tmp_path, "-m", "macro_f1", "--with-thresholds"
    app = visit("compare", **link, rule="file", view="metrics")
    for said in (words(app), cli(*command).stderr):
        assert "different decision rules (top, sykepic)" in said
        assert all(x in said for x in ("no threshold for 1 class", "y: thresholds_sykepic_T1.txt"))
    values = [row["value"] for row in cli_json(*command)]
    assert sorted(tables(app)[0]["Value"][:2], reverse=True) == rounded(values)
    assert "The overrides apply to x alone" in words(visit("compare", **link, set="a:0.95"))


def test_a_comparison_by_the_plurality_does_not_speak_of_a_majority(tmp_path):
    small_project(tmp_path)
    serve(tmp_path)
    app = visit("compare", metric="macro_f1", thresholds="plurality")
    assert ("F1@5 by plurality vote" in answer(app), "majority" in words(app)) == (True, False)
