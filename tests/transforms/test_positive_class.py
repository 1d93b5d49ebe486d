"""Which of two classes is positive, and which class a single score is for."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, recall_score, roc_auc_score

from pathforge_core import open_project
from tests import trees
from tests.conftest import cli, cli_json
from tests.pages import rounded, serve, tables, visit
from tests.problems import codes_in


def scored(positives, negatives, skill=2.0, seed=0):
    truth = np.repeat([1, 0], [positives, negatives])
    noise = np.random.default_rng(seed).normal(size=len(truth))
    return truth, 1 / (1 + np.exp(-skill * (truth - 0.5) - noise))


def save_both_scores(path, truth, risk, names=("MSI", "MSS")):
    labels = np.where(truth, *names)
    columns = {"label": labels, f"prob_{names[0]}": risk, f"prob_{names[1]}": 1 - risk}
    ids = [f"{path.stem}{at}" for at in range(len(truth))]
    trees.save(path, pd.DataFrame({"id": ids} | columns))


def pr_aucs(folder, *options):
    return {each["path"]: each["pr_auc"] for each in cli_json("classify", folder, *options)}


def test_the_rarer_class_of_the_folder_is_positive_even_in_a_file_where_it_is_common(tmp_path):
    cohorts = {"a.csv": scored(30, 10), "b.csv": scored(10, 90), "c.csv": scored(20, 20)}
    for name, cohort in cohorts.items():
        save_both_scores(tmp_path / name, *cohort)
    expected = {name: average_precision_score(*cohort) for name, cohort in cohorts.items()}
    assert pr_aucs(tmp_path) == pytest.approx(expected)


def test_a_class_that_one_file_scores_alone_is_positive_for_all(tmp_path):
    truth, risk = scored(40, 10)
    save_both_scores(tmp_path / "both.csv", truth, risk)
    both = pd.read_csv(tmp_path / "both.csv")
    trees.save(tmp_path / "one.csv", both.drop(columns="prob_MSS"))
    expected = average_precision_score(truth, risk)
    assert list(pr_aucs(tmp_path).values()) == pytest.approx([expected] * 2)


def test_a_named_class_leaves_the_other_tasks_of_a_study_their_own(tmp_path):
    truth, risk = scored(10, 40)
    save_both_scores(tmp_path / "msi.csv", truth, risk)
    save_both_scores(tmp_path / "braf.csv", truth, risk, ("mutant", "wild"))
    assert pr_aucs(tmp_path, "--positive-class", "mss") == pytest.approx(
        {
            "msi.csv": average_precision_score(1 - truth, 1 - risk),
            "braf.csv": average_precision_score(truth, risk),
        }
    )
    assert set(pr_aucs(tmp_path, "--positive-class", "typo").values()) == {None}


@pytest.mark.parametrize(
    ("column", "is_for_zero"),
    [("prob_1", False), ("prob_0", True), ("score", False), ("score", True)],
)
def test_the_option_the_page_and_python_agree_on_class_zero(tmp_path, column, is_for_zero):
    truth, risk = scored(30, 50)
    rows = {"id": range(80), "y_true": truth, column: 1 - risk if is_for_zero else risk}
    trees.save(tmp_path / "m.csv", pd.DataFrame(rows))
    expected = [roc_auc_score(truth, risk), recall_score(truth, risk > 0.5, pos_label=0)]
    cells = cli_json("table", tmp_path, "-m", "auroc", "-m", "sensitivity", "--positive-class", 0)
    assert [cell["mean"] for cell in cells] == pytest.approx(expected)
    (run,) = open_project(tmp_path, positive_class="0")
    assert [run.value("auroc"), run.value("sensitivity")] == pytest.approx(expected)
    serve(tmp_path)
    (shown, *_) = tables(visit("runs", positive="0", metric="auroc", show="sensitivity"))
    assert list(shown.select_dtypes("float").iloc[0, -2:]) == rounded(expected)


def test_the_yaml_does_not_turn_round_a_score_that_names_its_class(tmp_path):
    truth, risk = scored(30, 50)
    trees.save(tmp_path / "m.csv", pd.DataFrame({"y_true": truth, "prob_1": risk}))
    (tmp_path / "dashboard.yaml").write_text("version: 1\ncolumns: {'*': {positive_class: 0}}")
    assert pr_aucs(tmp_path) == {"m.csv": pytest.approx(average_precision_score(1 - truth, -risk))}


def test_a_score_whose_class_nothing_shows_gives_no_number(tmp_path):
    truth, risk = scored(30, 50, skill=0)
    trees.save(tmp_path / "m.csv", pd.DataFrame({"y_true": truth, "score": risk}))
    refused = cli("table", tmp_path, "-m", "auroc", "--positive-class", "0", exit_code=1)
    assert "unclear-scored-class" in codes_in(refused.stderr)
    (tmp_path / "dashboard.yaml").write_text("version: 1\ncolumns: {'*': {positive_class: 1}}")
    (cell,) = cli_json("table", tmp_path, "-m", "auroc", "--positive-class", "0")
    assert cell["mean"] == pytest.approx(roc_auc_score(truth, risk))


def test_a_numbered_target_keeps_its_score_for_class_one(tmp_path):
    (first, risk), (second, other) = scored(30, 50), scored(50, 30, seed=1)
    rows = {"true_0": first, "true_1": second, "prob_0": risk, "prob_1": other}
    trees.save(tmp_path / "m.csv", pd.DataFrame(rows))
    values = [each["auroc"] for each in cli_json("classify", tmp_path)]
    assert values == pytest.approx([roc_auc_score(first, risk), roc_auc_score(second, other)])


def test_the_page_does_not_turn_round_a_score_whose_class_the_option_gave(tmp_path):
    truth, risk = scored(30, 50)
    rows = pd.DataFrame({"label": np.where(truth, "MSI", "MSS"), "score": risk})
    trees.save(tmp_path / "m.csv", rows)
    serve(tmp_path, positive_class="MSI")
    (shown, *_) = tables(visit("runs", positive="MSS", metric="auroc", show="sensitivity"))
    expected = [roc_auc_score(truth, risk), recall_score(truth, risk > 0.5, pos_label=0)]
    assert list(shown.select_dtypes("float").iloc[0, -2:]) == rounded(expected)


@pytest.mark.parametrize("names", [("ER positive", "ER negative"), ("ER+", "ER-"), ("Y", "N")])
def test_a_class_that_is_marked_as_positive_is_so_even_if_it_is_common(tmp_path, names):
    truth, risk = scored(40, 10)
    labels = {"label": np.where(truth, *names), "pred_label": np.where(risk > 0.5, *names)}
    trees.save(tmp_path / "m.csv", pd.DataFrame(labels))
    (record,) = cli_json("classify", tmp_path)
    assert record["sensitivity"] == pytest.approx(recall_score(truth, risk > 0.5))


def test_files_that_spell_the_classes_in_another_case_share_the_positive_one(tmp_path):
    cohorts = {"a.csv": scored(30, 10), "b.csv": scored(10, 90)}
    save_both_scores(tmp_path / "a.csv", *cohorts["a.csv"], ("MUT", "WT"))
    save_both_scores(tmp_path / "b.csv", *cohorts["b.csv"], ("mut", "wt"))
    expected = {name: average_precision_score(*cohort) for name, cohort in cohorts.items()}
    assert pr_aucs(tmp_path) == pytest.approx(expected)
