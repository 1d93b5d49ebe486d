"""Scoring by slide and by patient, against pandas and scikit-learn."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from pathforge_core import open_project
from tests import trees
from tests.builders import small_project
from tests.conftest import cli, cli_json
from tests.pages import rounded, serve, tables, visit, words
from tests.problems import codes_in
from tests.properties.studies import class_map, study, top_class, written


@pytest.fixture
def tiles(tmp_path):
    """Ten tiles on each of two slides of 40 patients."""
    slides = trees.cohort("c", 80).drop(columns="fold").rename(columns={"id": "slide_id"})
    rows = slides.loc[slides.index.repeat(10)].assign(x=np.arange(800) % 10 * 224, y=0)
    rows = trees.predicted(rows, 0.5, 0)
    rows = rows.rename(columns={"label": "y_true"}).reset_index(drop=True)
    trees.save(tmp_path / "model.csv", rows)
    return rows


def auroc_by(rows, column, reduce="mean"):
    merged = rows.groupby(column).agg({"y_true": "first", "prob_1": reduce})
    return roc_auc_score(merged["y_true"], merged["prob_1"])


def cell(path, *options, metric="auroc"):
    return cli_json("table", path, "-m", metric, *options)[0]


@pytest.mark.parametrize("reduce", ["mean", "max"])
@pytest.mark.parametrize(
    ("level", "column", "size"),
    [("slide", "slide_id", "80 slides from 40 patients"), ("patient", "patient", " 40 patients")],
)
def test_tiles_are_aggregated(tiles, tmp_path, level, column, size, reduce):
    found = cell(tmp_path, "--level", level, "--reduce", reduce)
    assert found["mean"] == pytest.approx(auroc_by(tiles, column, reduce))
    assert found["level"] == level
    assert size in found["caption"]
    assert f"Each {level} is scored by the {reduce}" in found["caption"]
    assert ("by the highest score for 1" in found["caption"]) == (reduce == "max")
    assert "tiles" not in cli("table", tmp_path, "--level", level).stderr


def test_a_tile_file_is_called_one(tiles, tmp_path):
    found, said = cell(tmp_path), cli("table", tmp_path).stderr
    assert (found["level"], found["samples"]) == ("tile", 800)
    assert "tile-rows" in codes_in(said)
    assert "Remove the rows" not in said


def test_tiles_without_patients_are_resampled_by_slide(tiles, tmp_path):
    trees.save(tmp_path / "model.csv", tiles.drop(columns="patient"))
    assert "800 tiles from 80 slides" in cell(tmp_path)["caption"]
    assert "resamples whole slides" in cli("compare", tmp_path, "-m", "auroc").stderr
    refusal = cli("table", tmp_path, "--level", "patient", exit_code=1).stderr
    assert "does not say which patient" in refusal


def test_repeated_slide_ids_alone_are_not_called_tiles(tiles, tmp_path):
    trees.save(tmp_path / "model.csv", tiles.drop(columns=["x", "y"]))
    assert cell(tmp_path)["level"] == "sample"


def test_a_patient_with_conflicting_labels_is_named_and_left_out(tiles, tmp_path):
    tiles.loc[tiles["slide_id"] == "c-s7", "y_true"] ^= 1
    trees.save(tmp_path / "model.csv", tiles)
    found = cell(tmp_path, "--level", "patient")
    assert found["mean"] == pytest.approx(auroc_by(tiles.query("patient != 'c-p3'"), "patient"))
    said = cli("table", tmp_path, "--level", "patient").stderr
    assert "1 patient left out, as their rows have different labels (c-p3)" in said


def test_rows_that_cannot_be_scored_take_no_part_in_the_mean(tiles, tmp_path):
    tiles.loc[:4, ["prob_0", "prob_1"]], tiles.loc[20:24, "patient"] = np.nan, None
    trees.save(tmp_path / "model.csv", tiles)
    assert cell(tmp_path, "--level", "patient")["mean"] == pytest.approx(
        auroc_by(tiles.dropna(), "patient")
    )
    said = cli("check", tmp_path, "--level", "patient").stdout
    assert "5 rows left out: a score" in said
    assert "5 rows left out: the patient is unknown" in said


def test_logits_are_averaged_as_probabilities_and_classes_may_be_grouped(tmp_path):
    rows = study(0).query("method == 'weak'").assign(fold=0)
    logits = np.log(rows.filter(like="prob_")).add(np.arange(128), axis=0)
    saved = rows.drop(columns=logits.columns).join(
        logits.rename(columns=lambda c: f"logit_{c[5:]}")
    )
    root, groups = written(saved, tmp_path), {"a": "x", "b": "x", "c": "y", "d": "z"}
    means = rows.groupby(["patient", "label"])[list(logits)].mean().reset_index()
    expected = f1_score(means["label"], top_class(means), average="macro")
    assert cell(root, "--level", "patient", metric="macro_f1")["mean"] == pytest.approx(expected)
    summed = means.filter(like="prob_").T.groupby(lambda name: groups[name[5:]]).sum().T
    expected = roc_auc_score(means["label"].map(groups), summed, multi_class="ovr")
    found = cell(root, "--level", "patient", "--class-map", class_map(root, groups))
    assert found["mean"] == pytest.approx(expected)


def test_folds_within_a_file_are_aggregated_apart(tmp_path):
    slides = trees.cohort("c").drop(columns="fold").rename(columns={"label": "y_true"})
    folds = [
        trees.predicted(slides.assign(label=slides["y_true"], fold=at), 1, at) for at in (0, 1)
    ]
    trees.save(tmp_path / "model.csv", pd.concat(folds).drop(columns="label"))
    found = cell(tmp_path, "--level", "patient")
    assert found["mean"] == pytest.approx(np.mean([auroc_by(rows, "patient") for rows in folds]))
    assert found["n"] == 2


def test_the_option_the_file_the_link_and_python_agree(tiles, tmp_path):
    expected = auroc_by(tiles, "patient", "max")
    project = open_project(tmp_path, level="patient", reduce="max")
    assert project["model"].value("auroc") == pytest.approx(expected)
    serve(tmp_path)
    assert list(visit().selectbox[1].options) == ["As saved", "Slide", "Patient"]
    page = visit(metric="auroc", level="patient", reduce="max")
    assert tables(page)[0]["AUROC"][0] == rounded(expected)
    for name in ("runs", "labels", "confusion", "calibration", "thresholds", "queries"):
        assert "Each patient is scored by the mean" in words(visit(name, level="patient"))
    (tmp_path / "dashboard.yaml").write_text("version: 1\nlevel: Patient\nreduce: max\n")
    assert cell(tmp_path)["mean"] == pytest.approx(expected)
    serve(tmp_path)
    assert "800 tiles from 40 patients" in words(visit(level="rows"))


def test_runs_that_cannot_be_aggregated_say_so(tmp_path):
    small_project(tmp_path)
    printed = cli("table", tmp_path, "--level", "patient")
    assert "This is not applied to 2 runs" in printed.stderr
    assert "Each patient" not in printed.stdout


def test_the_sample_with_several_slides_for_each_patient(samples):
    folder = samples / "layouts" / "slides-per-patient"
    right = json.loads((folder / "expected.json").read_text())["right"]["auroc_patient_mean"]
    found = cell(folder / "input", "--level", "patient")
    assert [found["mean"], found["sd"]] == pytest.approx([right["mean"], right["sd"]], abs=5e-5)


def test_one_models_tile_file_is_no_column_beside_the_cohorts(tiles, tmp_path):
    root = tmp_path / "r"
    trees.write_tree(root, "{method}/net/fold_{fold}/{cohort}_predictions.csv")
    trees.save(root / "weak/net/fold_0/tile_predictions.csv", tiles)
    cells = {(c["row"], c["column"]): c for c in cli_json("table", root, "--level", "patient")}
    assert (len(cells), cells["weak", "tcga_predictions"]["mean_rank"]) == (6, 3)


def test_runs_take_the_maximum_of_one_class_whatever_the_order_of_their_columns(tiles, tmp_path):
    named = tiles.assign(y_true=tiles["y_true"].map({0: "benign", 1: "tumour"}))
    named = named.rename(columns={"prob_0": "prob_benign", "prob_1": "prob_tumour"})
    trees.save(tmp_path / "r" / "a.csv", named)
    trees.save(tmp_path / "r" / "b.csv", named[named.columns[::-1]])
    command = ("table", tmp_path / "r", "-m", "auroc", "--level", "patient", "--reduce", "max")
    first, second = cli_json(*command)
    assert (first["compared"], first["mean"]) == (True, pytest.approx(second["mean"]))
    cells = cli_json(*command, "--positive-class", "tumour")
    assert all(each["compared"] for each in cells)
    assert [each["mean"] for each in cells] == pytest.approx(
        [auroc_by(tiles, "patient", "max")] * 2
    )


@pytest.mark.parametrize("word", ["NA", "nan", "Unknown"])
def test_a_word_for_a_missing_patient_is_no_patient(tiles, tmp_path, word):
    unknown = tiles["patient"].isin(tiles.query("y_true == 1")["patient"].unique()[:3])
    trees.save(tmp_path / "model.csv", tiles.assign(patient=tiles["patient"].mask(unknown, word)))
    found = cell(tmp_path, "--level", "patient")
    assert (found["samples"], found["mean"]) == (
        37,
        pytest.approx(auroc_by(tiles[~unknown], "patient")),
    )


def test_patients_who_are_in_no_subgroup_are_counted(tiles, tmp_path):
    resected = tiles["slide_id"].isin(["c-s0", "c-s2", "c-s4", "c-s5"])
    specimen = np.where(resected, "resection", "biopsy")
    trees.save(tmp_path / "model.csv", tiles.assign(specimen=specimen))
    found = cell(tmp_path, "--level", "patient", "--slice", "specimen=biopsy")
    assert "37 patients (2 patients with several values of specimen left out)" in found["caption"]


def test_labels_are_not_corrected_under_a_patients_id(tiles, tmp_path):
    serve(tmp_path)
    assert "needs the file's own rows" in words(visit("queries", view="errors", level="patient"))
    assert "The prediction disagrees" in words(visit("queries", view="errors", level="rows"))


def test_options_that_merging_overrides_or_needs_are_named(tiles, tmp_path):
    trees.save(tmp_path / "model.csv", tiles.assign(call=(tiles["prob_1"] > 0.3).astype(int)))
    command = ("table", tmp_path, "-m", "accuracy", "--prediction-column", "call")
    assert "labels-unused" in codes_in(cli(*command, "--level", "slide").stderr)
    assert "reduce-unused" in codes_in(cli(*command, "--reduce", "max").stderr)
