"""The worked examples and the keys in docs/guides/layout.md. All data here is synthetic."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from pathforge_core.formats.rule_documents import WRITTEN_KEYS
from tests import trees
from tests.conftest import REPOSITORY, cli_json

MANUAL = (REPOSITORY / "docs/guides/layout.md").read_text()
SURVIVAL, MODELS, GRID = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)


def means(folder, layout, metric):
    (folder / "dashboard.yaml").write_text(layout)
    return {(x["row"], x["column"]): x["mean"] for x in cli_json("table", folder, "-m", metric)}


def test_every_key_is_explained():
    assert [key for key in WRITTEN_KEYS if f"`{key}`" not in MANUAL] == []


def test_folds_of_survival_models(tmp_path):
    rng, values = np.random.default_rng(0), {}
    for method, cohort, fold in product(("alpha", "beta", "gamma"), ("brca", "luad"), range(2)):
        ids = [f"{cohort}{fold}-{at}" for at in range(30)]
        time, event, risk = np.arange(30) + 1.5, np.arange(30) % 3 > 0, rng.normal(size=30)
        rows = {"slide": ids, "PatientID": ids, "PFS_MONTHS": time, "pred": risk}
        name = f"{cohort}_cv{fold}.csv" if method == "gamma" else f"{cohort}/fold_{fold}.csv"
        trees.save(
            tmp_path / method / name,
            pd.DataFrame(rows).assign(progression=np.where(event, "P", "N")),
        )
        pairs = [risk[i] > risk[j] for i in np.flatnonzero(event) for j in range(i + 1, 30)]
        values.setdefault((method, cohort), []).append(np.mean(pairs))
    expected = {place: np.mean(own) for place, own in values.items()}
    assert means(tmp_path, SURVIVAL, "c_index") == pytest.approx(expected)


def test_models_in_one_file_with_labels_in_another(tmp_path):
    expected = {}
    for cohort in ("north", "south"):
        rows = trees.cohort(cohort, 60, 1)
        scores = {x: trees.predicted(rows, 1.5, x)["prob_1"] for x in ("forest", "boosting")}
        truth = rows[["id"]].assign(grade=np.where(rows["label"], "high", "low"))
        trees.save(tmp_path / cohort / "scores.csv", rows[["id"]].assign(**scores))
        trees.save(tmp_path / cohort / "truth.csv", truth[::-1])
        expected |= {(x, cohort): roc_auc_score(rows["label"], scores[x]) for x in scores}
    assert means(tmp_path, MODELS, "auroc") == pytest.approx(expected)


def test_a_grid_of_saved_metrics(tmp_path):
    (tmp_path / "leaderboard.csv").write_text("model,north,south\na,0.81,0.72\nb,0.65,0.93\n")
    trees.save(tmp_path / "drafts" / "old.csv", trees.predicted(trees.cohort("c"), 1, 0))
    expected = {
        ("a", "north"): 0.81,
        ("a", "south"): 0.72,
        ("b", "north"): 0.65,
        ("b", "south"): 0.93,
    }
    assert means(tmp_path, GRID, "balanced_accuracy") == pytest.approx(expected)
