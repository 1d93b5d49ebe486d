"""Prediction files in other tools' layouts, against the figures that scikit-learn gave for them."""

import json
import re

import pytest

from pathforge_core.formats.patho_bench import read_metrics
from tests.conftest import cli, cli_json
from tests.pages import rounded, serve, tables, visit, words

#: What a case must say besides its figures.
CASES = {
    "blank-abstentions": "no prediction in 32 rows",
    "clam-heatmap-ranked": "",
    "hard-scores": "decisions, not probabilities",
    "headerless": "header row is missing",
    "ignore-minus-one": "18 rows left out: the true label is -1",
    "label-is-prediction": "",
    "ludwig": "",
    "missing-marker": "5 rows left out",
    "mljar": "",
    "odd-prediction-column": "",
    "prob-class-n": "",
    "pycaret-label-score": "",
    "pycaret-old": "",
    "r-mangled-names": "",
}


@pytest.fixture
def cases(samples):
    return samples / "other-tools"


def right(folder):
    return json.loads((folder / "expected.json").read_text())["right"]


def assert_right(record, figures):
    figures = {key: value for key, value in figures.items() if key != "auroc"}
    assert {key: record[key] for key in figures} == pytest.approx(figures, abs=1e-9)


@pytest.mark.parametrize("case", CASES)
def test_a_case_gives_its_figures_with_no_option(cases, case):
    result = cli("classify", cases / case, "--format", "json")
    (record,) = json.loads(result.stdout)
    assert_right(record, right(cases / case))
    assert CASES[case] in result.stderr


@pytest.mark.parametrize(
    ("case", "options"),
    [
        ("pycaret-label-score", "--score-column prediction_score"),
        ("pycaret-label-score", "--confidence-column prediction_score"),
        ("pycaret-old", "--label-column target"),
        ("pycaret-old", "--prediction-column Label --confidence-column Score"),
        ("label-is-prediction", "--label-column target"),
        ("ludwig", "--label-column fabric"),
        ("mljar", "--label-column target --prediction-column label"),
        ("hard-scores", "--score-column score"),
        ("odd-prediction-column", "--prediction-column ensemble_l2"),
        ("ignore-minus-one", "--ignore-label -1"),
        ("headerless", "--label-column 1 --score-column 2 --score-column 3 --score-column 4"),
    ],
)
def test_naming_the_columns_gives_the_same_figures(cases, case, options):
    (record,) = cli_json("classify", cases / case, *options.split())
    assert_right(record, right(cases / case))


@pytest.mark.parametrize(
    ("case", "names"),
    [
        ("clam-heatmap-ranked", ["subtype_a", "subtype_b"]),
        ("ludwig", ["wool", "linen", "silk"]),
        ("prob-class-n", ["0", "1", "2", "3"]),
        ("r-mangled-names", ["2nd growth", "low grade", "non-woody"]),
    ],
)
def test_a_list_of_classes_changes_no_figure(cases, tmp_path, case, names):
    (tmp_path / "names.txt").write_text("\n".join(names))
    (record,) = cli_json("classify", cases / case, "--class-names", tmp_path / "names.txt")
    assert_right(record, right(cases / case))


def test_each_tuning_in_a_table_is_a_run(cases):
    expected = right(cases / "caret-pooled-tunings")["runs"]
    records = cli_json("classify", cases / "caret-pooled-tunings")
    assert [record["name"] for record in records] == list(expected)
    for record in records:
        assert_right(record, expected[record["name"]])


@pytest.mark.parametrize("path", ["training-log", "training-log/epochs.csv"])
def test_a_training_log_gives_no_figures_and_no_advice_on_columns(cases, path):
    result = cli("classify", cases / path, exit_code=1)
    assert "no per-sample predictions" in result.stderr
    assert (result.stdout, "-column" in result.stderr) == ("", False)


def test_read_as_names_each_roles_columns(cases):
    assert cli_json("classify", cases / "pycaret-old")[0]["read_as"] == {
        "label": ["target"],
        "prediction": ["Label"],
        "confidence": ["Score"],
    }


def test_a_summary_whose_matrix_lacks_samples_gives_the_saved_figures(samples):
    grid = samples / "pathforge" / "grid"
    result = cli("classify", grid, "--format", "json")
    (record,) = json.loads(result.stdout)
    saved = json.loads((grid / "training_artifacts" / "val_metrics.json").read_text())
    assert (record["n"], record["accuracy"]) == (36, pytest.approx(26 / 36))
    assert (record["macro_f1"], record["macro_precision"]) == (saved["f1"], None)
    assert "30 of the 36" in result.stderr
    serve(grid)
    assert "26 of 36 samples are correct" in words(visit("confusion"))


@pytest.mark.parametrize("case", CASES)
def test_the_pages_show_a_cases_figures(cases, case):
    serve(cases / case)
    figures, (row,) = right(cases / case), tables(visit())[0].to_dict("records")
    shown = row["Accuracy"], row["Macro F1"]
    assert shown == rounded((figures["accuracy"], figures["macro_f1"]))
    said = words(visit("confusion"))
    assert re.search(f" of {figures['n']} (samples|slides) are correct", said)
    if "ece" in figures:
        assert tables(visit("calibration"))[0]["ECE"][0] == rounded(figures["ece"])


def test_patho_benchs_unknown_and_undefined_metrics_are_left_out(tmp_path):
    overall = {"top1_acc": 0.5, "top3_acc": None, "seconds": 12.0}
    (file := tmp_path / "metrics.json").write_text(json.dumps({"overall": overall}))
    assert list(read_metrics(file, "test").overall) == ["hit_at_1"]
