"""A page shows a control, a column or a sentence only where it applies."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from pathforge_core.stats.calibration import BINS
from pathforge_dashboard.cli import output
from tests.builders import small_project, write_classifier, write_table
from tests.conftest import cli
from tests.labs import synthetic, write_scores
from tests.pages import answer, markup, serve, tables, visit, words
from tests.trees import write_tree
from tests.views.test_linked_plan import CLASSES, chosen


def menus(app):
    return {box.label for box in app.selectbox}


def test_the_labs_rules_are_for_samples_without_patients_unless_a_link_has_one(tmp_path):
    write_scores(tmp_path / "plankton" / "p.csv", CLASSES, *synthetic())
    serve(tmp_path / "plankton")
    assert "Lab's decision rule" in menus(visit("thresholds"))
    small_project(tmp_path / "slides")
    serve(tmp_path / "slides")
    assert "Lab's decision rule" not in menus(visit("thresholds", mode="classes"))
    assert "Lab's decision rule" in menus(visit("thresholds", decision="whoi"))


@pytest.mark.parametrize("rule", ["majority", "plurality"])
def test_confusion_thresholds_and_calibration_follow_one_vote(tissue, rule):
    run = serve(tissue).catalog.runs[0]
    ranking = run.load().ranking
    votes = [Counter(hits[hits >= 0].tolist()) for hits in ranking.hits[:, :5]]
    predicted = np.array([each.most_common(1)[0][0] for each in votes])
    has_majority = np.array([2 * max(each.values()) > each.total() for each in votes])
    assert not has_majority.all()
    predicted = np.where(has_majority | (rule == "plurality"), predicted, -1)
    right, decided = sum(predicted == ranking.truth), sum(predicted >= 0)
    link = {"run": run.id} | ({"thresholds": rule} if rule == "plurality" else {})
    outcome = f"{rule} vote of the top 5 decides {decided} of 190 queries, and gets {right} right"

    assert answer(visit("confusion", **link)).startswith(f"{right} of 190")
    app = visit("thresholds", mode="classes", **link)
    assert outcome in answer(app)
    totals, classes = tables(app)
    assert totals["Accuracy"][0] == round(right / 190, 3)
    f1 = f1_score(ranking.truth, predicted, labels=np.unique(ranking.truth), average=None)
    before = classes["F1 by majority" if rule == "majority" else "F1 before"]
    assert sorted(before) == pytest.approx(sorted(f1), abs=1e-3)
    # Under either vote, the thresholds accept or reject the most frequent label.
    sizes = Counter(ranking.labels[each.most_common(1)[0][0]] for each in votes)
    accepted = sum(classes["Accepted"] * classes["Class"].map(sizes))
    assert accepted == pytest.approx(190 * totals["Coverage"][1], abs=0.3)

    app = visit("calibration", **link)
    assert outcome in answer(app)
    scores = [(max(x.values()) + 1 / len(ranking.labels)) / (x.total() + 1) for x in votes]
    gaps = pd.Series(scores - (predicted == ranking.truth))[predicted >= 0]
    bins = np.ceil(np.array(scores)[predicted >= 0] * BINS)
    ece = gaps.groupby(bins).sum().abs().sum() / decided
    assert tables(app)[0]["ECE"][0] == pytest.approx(ece, abs=1e-4)


def test_a_page_keeps_its_run_when_another_leads_at_the_new_k(tissue):
    serve(tissue)

    def run_on(app):
        return next(box for box in app.selectbox if box.label == "Run").value

    best = {k: run_on(visit("confusion", k=k)) for k in map(str, range(1, 11))}
    k = next(k for k in best if best[k] != best["5"])
    app = chosen(visit("confusion"), "k", k)
    assert (run_on(app), f"top {k}" in answer(app)) == (best["5"], True)
    assert best["5"] not in "".join(re.findall(r'href="[^"]*"', markup(app)))


def test_pages_say_where_they_ignore_the_plurality_and_which_queries_are_held_out(tissue):
    serve(tissue)
    for page in ("runs", "labels"):
        assert "by majority vote here" in words(
            visit(page, metric="macro_f1", thresholds="plurality")
        )
        assert "by majority vote here" not in words(visit(page, metric="macro_f1"))
    for page in ("thresholds", "calibration"):
        assert "held-out queries" in answer(visit(page, split="holdout"))
        assert "held-out" not in answer(visit(page, split="all"))


def test_runs_names_the_winner_over_all_cohorts(tmp_path):
    for cohort, seed in (("north", 1), ("south", 2)):
        for method, skill in (("a", 0), ("b", 3)):
            write_classifier(tmp_path / method / f"{cohort}.csv", 60 + seed, skill=skill)
    serve(tmp_path, pattern="{method}/{cohort}.csv")
    assert answer(visit()).startswith("b leads with a mean rank of 1.0 over 2 columns")


def test_the_tally_of_trials_follows_the_filter(demo):
    serve(demo)
    link = {"task": "trained", "experiment": "trained/darkness_study", "where": "mil:MaxPool"}
    app = visit(**link)
    assert 0 < len(tables(app)[0]) < 24
    assert f"Of {len(tables(app)[0])} trials" in answer(app)


def test_how_thresholds_were_chosen_is_folded_away_until_something_is_changed(tmp_path):
    write_classifier(tmp_path / "p.csv")
    serve(tmp_path)
    for link, is_folded in (({}, True), ({"temperature": "2"}, False)):
        details = visit("thresholds", **link).session_state["visit"].details
        assert any("are for temperature" in each for each in details) == is_folded


def test_a_task_of_three_classes_gets_no_columns_for_measures_of_two(tmp_path):
    for method, skill in (("a", 1), ("b", 2)):
        write_classifier(tmp_path / method / "two.csv", skill=skill, classes=("x", "y"))
        write_classifier(tmp_path / method / "three.csv", 90, skill=skill)
    serve(tmp_path)
    table = tables(visit("table", show=["sensitivity", "specificity"]))[0]
    assert sum("ensitivity" in name for name in table if "rank" not in name) == 1


def test_measurements_are_no_subgroups_and_checks_says_that_it_has_no_filter(tmp_path):
    small_project(tmp_path)
    annotations = pd.read_csv(tmp_path / "annotations.csv").assign(age=range(40, 64))
    write_table(tmp_path / "annotations.csv", [list(annotations), *annotations.to_numpy()])
    serve(tmp_path)
    assert visit().sidebar.multiselect[0].options == ["center: east", "center: west"]
    assert "1 query" in words(visit(slice="age:41"))
    assert "filter does not apply" in words(visit("checks", where="features:net_a"))


def test_in_a_terminal_the_table_comes_first_and_little_follows(tmp_path, monkeypatch):
    write_tree(tmp_path)
    next(tmp_path.rglob("*.csv")).unlink()
    whole = cli("table", tmp_path).output.splitlines()
    monkeypatch.setattr(output, "is_terminal", lambda: True)
    table, _, rest = cli("table", tmp_path).output.partition("\n\n")
    assert table.startswith("Method")
    assert set(table.splitlines()) < set(whole)
    caption, *remarks = rest.splitlines()
    assert (len(caption) < 200, 1 < len(remarks) <= 4, max(map(len, remarks)) <= 160) == (True,) * 3


def test_compare_opens_on_all_folds_of_the_best_two_methods(tmp_path):
    write_tree(tmp_path)
    runs = serve(tmp_path).catalog.runs
    best = tables(visit("table", metric="auroc"))[0]["Method"][:2]
    rows = [next(run.id for run in runs if run.settings["method"] == name) for name in best]
    assert answer(visit("compare", metric="auroc")) == answer(
        visit("compare", metric="auroc", row=rows)
    )
    assert "Pairs" not in tables(visit("compare", metric="auroc", run=rows))[0]
