"""A cell whose mean would be wrong has no value, and a warning gives the cause."""

import json
import shutil

import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from tests import trees
from tests.conftest import cli

PATTERN = "--pattern", "{method}/*/fold_{fold}.csv"


def means(*arguments):
    result = cli("table", *arguments, "--format", "json")
    return {cell["row"]: cell["mean"] for cell in json.loads(result.stdout)}, result.stderr


def test_a_fold_that_was_run_twice_is_not_counted_twice(tmp_path):
    values = trees.write_tree(tmp_path, "{method}/monday/fold_{fold}.csv", ["tcga"])
    expected = values.groupby("method")["value"].mean().to_dict()
    shutil.copytree(tmp_path / "strong" / "monday", tmp_path / "strong" / "friday")
    (tmp_path / "weak" / "friday").mkdir()
    shutil.copy(tmp_path / "weak" / "monday" / "fold_2.csv", tmp_path / "weak" / "friday")
    found, said = means(tmp_path, "-m", "auroc", *PATTERN)
    assert found == pytest.approx({name: expected[name] for name in ("strong", "twin")})
    assert "(weak/friday/fold_2.csv, weak/monday/fold_2.csv)" in said


def test_folds_with_different_positive_classes_are_not_averaged(tmp_path):
    trees.write_tree(tmp_path, "{method}/fold_{fold}.csv", ["tcga"])
    (tmp_path / "dashboard.yaml").write_text(
        "version: 1\ncolumns: {weak/fold_0.csv: {positive_class: 0}}"
    )
    found, said = means(tmp_path, "-m", "sensitivity")
    assert (sorted(found), "A cell has no value" in said) == (["strong", "twin"], True)
    assert len(means(tmp_path, "-m", "accuracy")[0]) == 3


def test_a_fold_without_a_rare_grade_still_counts(tmp_path):
    folds = [([0, 1, 2, 2, 0, 1], [0, 1, 1, 2, 0, 2]), ([0, 1, 1, 0, 0, 1], [0, 1, 0, 0, 1, 1])]
    for fold, (truth, predicted) in enumerate(folds):
        ids = [f"s{fold}{at}" for at in range(6)]
        rows = pd.DataFrame({"id": ids, "true_label": truth, "pred_label": predicted})
        trees.save(tmp_path / "model" / f"fold_{fold}.csv", rows)
    expected = sum(cohen_kappa_score(*fold, weights="quadratic") for fold in folds) / 2
    assert list(means(tmp_path, "-m", "kappa_quadratic")[0].values()) == pytest.approx([expected])
