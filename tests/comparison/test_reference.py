"""A difference between cohorts is given only where both values mean the same."""

import numpy as np
import pandas as pd
from scipy.special import expit

from tests.conftest import cli, cli_json
from tests.problems import codes_in


def test_cohorts_with_different_positive_classes_have_no_difference_in_pr_auc(tmp_path):
    rng, is_positive = np.random.default_rng(0), np.arange(60) % 3 == 0
    (tmp_path / "model").mkdir()
    for cohort, (other, positive) in {"test": ("MSS", "MSI"), "external": ("WT", "MUT")}.items():
        risk = expit(rng.normal(is_positive))
        columns = {"label": np.where(is_positive, positive, other), f"prob_{other}": 1 - risk}
        table = pd.DataFrame(columns | {f"prob_{positive}": risk}).rename(f"{cohort}{{}}".format)
        table.rename_axis("id").to_csv(tmp_path / "model" / f"{cohort}.csv")
    options = ("--pattern", "{method}/{cohort}.csv", "--reference", "test")
    options += ("-m", "auroc", "-m", "pr_auc")
    cells = [cell for cell in cli_json("table", tmp_path, *options) if cell["column"] == "external"]
    has_difference = {cell["metric"]: cell["difference"] is not None for cell in cells}
    assert has_difference == {"auroc": True, "pr_auc": False}
    assert "positives-differ" in codes_in(cli("table", tmp_path, *options).output)
