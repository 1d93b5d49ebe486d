"""Cells that are not compared, files that do not count, and what the caption says was scored."""

import shutil

import pandas as pd
import pytest

from tests import trees
from tests.comparison.test_summary import assert_cells, by_cell, said, table


def ranks(path):
    return table(path)["mean_rank"].groupby("row").first().dropna().to_dict()


def caption(path, *options):
    return table(path, *options)["caption"].iloc[0]


def rewrite(path, change):
    trees.save(path, change(pd.read_csv(path)))


def test_a_row_that_lacks_a_fold_has_no_rank_and_leaves_the_others_theirs(tmp_path):
    trees.write_tree(tmp_path)
    (tmp_path / "strong/tcga/fold_2.csv").unlink()
    assert ranks(tmp_path) == {"twin": 1, "weak": 2}
    assert "strong on tcga is not compared or ranked: it has no value for fold 2" in said(tmp_path)
    assert "‡ Not compared or ranked, as it lacks a fold." in caption(tmp_path)
    assert "over the 2 columns" in caption(tmp_path)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda rows: rows.head(34), "lacks 6 samples, against the 40 of"),
        (
            lambda rows: rows.assign(label=rows["label"] ^ (rows.index < 2)),
            "has another label for 2",
        ),
        (lambda rows: rows.replace("tcga-s2", "new"), "lacks 1 sample and adds 1 sample"),
        (lambda rows: rows.drop(columns="id").head(30), "has no ids, and other labels than"),
    ],
)
def test_a_fold_on_other_samples_is_named_with_what_it_lacks(tmp_path, change, reason):
    trees.write_tree(tmp_path)
    rewrite(tmp_path / "twin/tcga/fold_1.csv", change)
    assert f"twin on tcga is not compared or ranked: twin/tcga/fold_1.csv {reason}" in said(
        tmp_path
    )
    assert list(table(tmp_path).query("not compared").index) == [("twin", "tcga")]


def test_both_of_two_unlike_cells_say_why(tmp_path):
    trees.write_tree(tmp_path, cohorts=["tcga"])
    shutil.rmtree(tmp_path / "twin")
    rewrite(tmp_path / "weak/tcga/fold_1.csv", lambda rows: rows.head(34))
    assert "weak/tcga/fold_1.csv lacks 6 samples" in said(tmp_path)
    assert "strong/tcga/fold_1.csv adds 6 samples" in said(tmp_path)
    assert ranks(tmp_path) == {}


@pytest.mark.parametrize("name", ["train", "Training", "train_predictions", "TrainSet"])
def test_a_column_of_training_samples_is_shown_and_not_ranked(tmp_path, name):
    values = trees.write_tree(tmp_path, cohorts=(name, "test"))
    for fold in range(5):
        file = tmp_path / "weak" / name / f"fold_{fold}.csv"
        rewrite(file, lambda rows: trees.predicted(rows, 20, 0))
    held_out = values.query("cohort == 'test'").groupby("method")["value"].mean()
    assert ranks(tmp_path) == held_out.rank(ascending=False).to_dict()
    assert not table(tmp_path).xs(name, level="column")[["best", "compared"]].any(axis=None)
    assert "as it is of training samples" in caption(tmp_path)


def test_a_name_that_speaks_of_training_and_of_testing_is_ranked(tmp_path):
    trees.write_tree(tmp_path, cohorts=("train_a_test_b", "test"))
    assert table(tmp_path)["compared"].all()


@pytest.mark.parametrize(
    "layout",
    [
        "{method}/{cohort}/fold_{fold}.csv",
        "{method}/{cohort}_fold{fold}.csv",
        "{method}/fold_{fold}/{cohort}.csv",
        "{method}/{method}_{cohort}/{cohort}-fold{fold}.csv",
    ],
)
def test_a_sign_in_a_name_keeps_cohorts_apart(tmp_path, layout):
    values = trees.write_tree(tmp_path, layout, ("HER2", "HER2-", "HER2+"))
    assert_cells(table(tmp_path), by_cell(values))


@pytest.mark.parametrize(
    "name",
    [
        *("fold_1 (copy)", "fold_1 copy 2", "fold_1 - Copy", "Copy of fold_1", "fold_1-Copy1"),
        *("fold_1 (1)", "fold_1(2)", "fold_1 2", "fold_1_old", "fold_1.bak", "fold_1 - Kopie"),
    ],
)
@pytest.mark.parametrize("options", [(), ("--pattern", "{method}/{cohort}/fold_{fold}.csv")])
@pytest.mark.slow
def test_a_copy_of_a_fold_is_named_and_does_not_count(tmp_path, name, options):
    values, folder = trees.write_tree(tmp_path), tmp_path / "weak" / "tcga"
    trees.save(folder / f"{name}.csv", trees.predicted(pd.read_csv(folder / "fold_1.csv"), 9, 0))
    assert_cells(table(tmp_path, *options), by_cell(values))
    assert f"a copy of another (weak/tcga/{name}.csv)" in said(tmp_path, *options)


@pytest.mark.parametrize(
    ("original", "copy"), [("weak/tcga/fold_1", "weak/tcga/fold_1_old"), ("weak", "weak (copy)")]
)
def test_a_copy_of_a_folder_does_not_count(tmp_path, original, copy):
    values = trees.write_tree(tmp_path, "{method}/{cohort}/fold_{fold}/predictions.csv")
    shutil.copytree(tmp_path / original, tmp_path / copy)
    assert_cells(table(tmp_path), by_cell(values))


def test_an_older_model_and_an_unfinished_variant_are_no_copies(tmp_path):
    trees.write_tree(tmp_path, "fold_{fold}/{method}.csv", ["tcga"])
    shutil.copy(tmp_path / "fold_0/weak.csv", tmp_path / "fold_0/weak_gated.csv")
    assert ("weak_gated", "all") in table(tmp_path).index
    trees.write_tree(root := tmp_path / "other", cohorts=["tcga"])
    shutil.copytree(root / "weak", root / "weak_old")
    assert ("weak_old", "all") in table(root).index


def test_the_caption_counts_the_folds_that_have_a_value(tmp_path):
    trees.write_tree(tmp_path, cohorts=["tcga"])
    for file in tmp_path.rglob("fold_4.csv"):
        rewrite(file, lambda rows: rows[rows["label"] == 0])
    assert "over 4 folds" in caption(tmp_path)
    assert "160 samples from 80 patients." in caption(tmp_path)


@pytest.mark.parametrize(
    ("change", "size"),
    [
        (lambda rows: rows.rename(columns={"id": "slide_id"}), "200 slides from 100 patients."),
        (lambda rows: rows.drop(columns="id").drop_duplicates("patient"), " 100 patients."),
        (lambda rows: rows.drop(columns="patient").rename(columns={"id": "slide"}), "200 slides."),
        (
            lambda rows: rows.assign(patient=rows["patient"].where(rows.index >= 2)),
            "200 samples, 190 of them from 95 patients.",
        ),
    ],
)
def test_the_caption_states_the_level_and_both_counts(tmp_path, change, size):
    trees.write_tree(tmp_path, cohorts=["tcga"])
    for file in tmp_path.rglob("*.csv"):
        rewrite(file, change)
    assert size in caption(tmp_path)
    assert "from" in size or " from 100" not in caption(tmp_path)
