"""A page shows a control, a column or a sentence only where it applies."""

import pandas as pd

from pathforge_dashboard.cli import output
from tests.builders import small_project, write_classifier, write_table
from tests.conftest import cli
from tests.labs import synthetic, write_scores
from tests.pages import answer, serve, tables, visit, words
from tests.trees import write_tree
from tests.views.test_linked_plan import CLASSES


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


def test_confusion_and_thresholds_start_from_the_same_vote(tmp_path):
    small_project(tmp_path, "a")
    serve(tmp_path)
    right = int(answer(visit("confusion")).split()[0])
    app = visit("thresholds", mode="classes")
    assert f"gets {right} right" in answer(app)
    assert tables(app)[0]["Accuracy"][0] == round(right / 24, 3)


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
