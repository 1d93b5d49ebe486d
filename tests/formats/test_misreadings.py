"""Plausible files that could give a wrong number: each is read rightly, or the doubt is said."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from tests.builders import add_run, annotate
from tests.conftest import cli, cli_json
from tests.formats.test_prediction_files import (
    CHANCES,
    CLASSES,
    LOGITS,
    NAMES,
    NLL,
    TRUTH,
    classified,
    frame,
    refusal,
    saved,
)
from tests.problems import codes_in

GUESSES = LOGITS.argmax(axis=1)
NOISE = np.random.default_rng(5).random(90)
BINARY, CHANCE = (TRUTH == 0).astype(int), CHANCES[:, 0]
BINARY_NLL = -np.log(np.where(BINARY, CHANCE, 1 - CHANCE)).mean()


@pytest.mark.parametrize(
    ("table", "nll"),
    [
        (frame("prob_{}", label=NAMES, prob_spread=NOISE), NLL),
        (frame("logit_{}", LOGITS, label=NAMES, logit_norm=NOISE + 9), NLL),
        (frame("prob_{}", actual_label=NAMES, label=np.array(CLASSES)[GUESSES]), NLL),
        (frame("p_{}", label=np.char.add("p_", NAMES)), NLL),
        (frame("prob_{}", 40 * CHANCES, label=NAMES), NLL),
        (pd.DataFrame({"label": BINARY, "prob0": 1 - CHANCE}), BINARY_NLL),
        (pd.DataFrame({"label": BINARY == 1, "prob_0": 1 - CHANCE, "prob_1": CHANCE}), BINARY_NLL),
    ],
)
def test_tables_that_are_read_rightly(tmp_path, table, nll):
    assert classified(saved(table, tmp_path / "p.csv"))["nll"] == pytest.approx(nll)


def top_only(truth, predicted, **more):
    return pd.DataFrame({"true_label": truth, "pred_label": predicted, **more})


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (top_only(np.where(NOISE < 0.1, "NA", TRUTH), GUESSES), "the true label is blank"),
        (top_only(np.where(NOISE < 0.1, "(1)", TRUTH), GUESSES), "no number, and count as a class"),
        (top_only(TRUTH + 1, GUESSES), "classes that no sample has"),
        (top_only(TRUTH, GUESSES, confidence=100 * NOISE), "not between 0 and 1"),
        (frame("prob_{}", label=np.array(CLASSES)[GUESSES]), "Every prediction is right"),
        (frame("score_{}", 40 * CHANCES, label=NAMES), "none is negative"),
        (frame("logit_{}", LOGITS, label=NAMES, logit_time=NOISE + 2), "no sample has (time)"),
        (
            pd.DataFrame({"label": BINARY, "pred": 1 * (CHANCE > 0.2), "prob": CHANCE}),
            "not the top score",
        ),
        (
            pd.DataFrame({"label": BINARY, "prob": np.where(NOISE < 0.2, -1, CHANCE)}),
            "rows left out",
        ),
    ],
)
def test_tables_that_raise_a_doubt(tmp_path, table, said):
    assert said in cli("classify", saved(table, tmp_path / "p.csv")).stderr


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (top_only(np.where(BINARY, "yes", "no"), CHANCE > 0.5), "no name in common"),
        (frame("logit_{}", LOGITS, label=NAMES, **{"logit_ant.1": NOISE}), "there twice"),
        (frame("p_{}", classes="012", label=TRUTH + 1)[TRUTH < 2], "labels run from 1 to 2"),
    ],
)
def test_tables_that_are_refused(tmp_path, table, said):
    assert said in refusal(saved(table, tmp_path / "p.csv"))


def test_a_split_column_is_known_by_its_values(tmp_path):
    table = frame("prob_{}", label=NAMES, split=1, stage=np.repeat(["train", "val", "test"], 30))
    assert classified(saved(table, tmp_path / "p.csv"))["n"] == 30


def test_a_missing_category_in_parquet_stays_missing(tmp_path):
    table = frame("prob_{}", label=pd.Categorical([None] * 3 + list(NAMES[3:])))
    assert classified(saved(table, tmp_path / "p.parquet"))["n"] == 87


def test_titles_of_two_cells_and_joined_files_are_not_data(tmp_path):
    text = top_only(TRUTH, GUESSES, confidence=NOISE).to_csv(index=False)
    (tmp_path / "p.csv").write_text(f"Name,ResNet\n{text}\ufeff{text}", "utf-8")
    assert classified(tmp_path)["n"] == 180


def test_each_visible_sheet_with_the_same_columns_is_a_run(tmp_path):
    workbook = Workbook()
    for name, rows in (("old", 1), ("train", 2), ("test", 3)):
        sheet = workbook.create_sheet(name)
        for row in [["true_label", "pred_label"], *[["a", "a"]] * rows]:
            sheet.append(row)
    workbook["old"].sheet_state = "hidden"
    workbook.save(tmp_path / "p.xlsx")
    assert [run["n"] for run in cli_json("classify", tmp_path)] == [2, 3]
    listed = {each["sheet"]: len(each["runs"]) for each in cli_json("layout", tmp_path)}
    assert listed == {"Sheet": 0, "old": 0, "train": 1, "test": 1}


@pytest.mark.parametrize(
    ("arrays", "nll"),
    [
        ({"predictions": LOGITS, "label_ids": TRUTH, "fold": GUESSES}, NLL),
        ({"probs": CHANCES, "logits": LOGITS, "y": TRUTH, "yhat": GUESSES}, NLL),
        ({"probs": CHANCES, "labels": np.array([0, 2, 3])[TRUTH], "classes": [0, 2, 3]}, NLL),
        ({"features": LOGITS, "y_prob": CHANCE, "labels": BINARY}, BINARY_NLL),
    ],
)
def test_arrays_that_are_read_rightly(tmp_path, arrays, nll):
    np.savez(tmp_path / "p.npz", **arrays)
    assert classified(tmp_path)["nll"] == pytest.approx(nll)


def test_of_two_models_arrays_the_named_one_is_scored(tmp_path):
    for name, array in {"a_logits": LOGITS[::-1], "b_probs": CHANCES, "labels": TRUTH}.items():
        np.save(tmp_path / f"{name}.npy", array)
    assert "a_logits, b_probs" in refusal(tmp_path)
    assert classified(tmp_path / "b_probs.npy")["nll"] == pytest.approx(NLL)


@pytest.mark.parametrize("twin", [unicodedata.normalize("NFD", "bénin"), "bé\u200bnin"])
def test_labels_that_only_look_the_same_are_named(tmp_path, twin):
    annotate(tmp_path, {"q": "bénin", "h": twin})
    add_run(tmp_path, {"q": ["h"]})
    assert "look-alikes" in codes_in(cli("metrics", tmp_path).stderr)


def test_a_class_with_two_thresholds_is_refused(tmp_path):
    (tmp_path / "thresholds.yaml").write_text("cat: 0.5\ncat: 0.6\n")
    assert "threshold-twice" in codes_in(cli("thresholds", tmp_path, exit_code=1).stderr)
