"""``classify`` and ``thresholds`` on public classifier outputs, against their expected figures."""

import json

import pytest

from tests.conftest import cli, cli_json

SCORED = [
    "csv_classnames_hpc",
    "csv_top1_birds",
    "csv_top1_snacks",
    "csv_wide_fish",
    "npy_logits_cifar10",
    "npy_probs_20news",
    "npz_netcal_cifar10",
    "whoi_h5_reencoded",
    "whoi_json_reencoded",
    "whoi_mat_reencoded",
]
RENAMED = {"ece15": "ece", "ece15_after": "ece_after"}
FIGURES = (
    *("n", "accuracy", "macro_f1", "weighted_f1", "macro_precision", "macro_recall"),
    *("ece15", "nll", "brier", "ece15_after", "nll_after", "brier_after"),
)


@pytest.fixture
def folder(samples):
    return samples / "classifiers"


def expected(path):
    return json.loads(path.read_text())


def assert_reproduces(record, answers):
    assert list(record["per_class"]) == answers["classes"]
    for name, figures in answers["per_class"].items():
        assert record["per_class"][name] == pytest.approx(figures, abs=1e-6)
    for key in FIGURES:
        assert record[RENAMED.get(key, key)] == pytest.approx(answers.get(key), abs=1e-6), key
    assert record["temperature"] == pytest.approx(answers.get("temperature"), abs=1e-4)
    kinds = {"prob": "probabilities", "logit": "logits", None: None}
    assert record["scores"] == kinds[answers.get("score_kind")]


@pytest.mark.parametrize("name", SCORED)
def test_classify_reproduces_the_expected_figures(folder, name):
    (record,) = cli_json("classify", folder / name)
    assert_reproduces(record, expected(folder / name / "expected.json"))


@pytest.mark.parametrize(("column", "file"), [("NOAA", "expected"), ("DAFFS", "expected_DAFFS")])
def test_the_flares_are_ambiguous_until_their_columns_are_named(folder, column, file):
    flares = folder / "csv_binary_single_score_flares"
    message = cli("classify", flares, exit_code=1).stderr
    assert all(word in message for word in (column, "rlz.C1", "--label-column", "--score-column"))
    (record,) = cli_json("classify", flares, "--label-column", "rlz.C1", "--score-column", column)
    assert_reproduces(record, expected(flares / f"{file}.json"))


@pytest.mark.parametrize("rule", ["knee", "first-drop", "max-f1", "precision"])
def test_every_rule_reproduces_the_expected_thresholds(folder, rule):
    files = list(folder.glob("*/expected_thresholds.json"))
    assert len(files) == 5
    for file in files:
        (record,) = cli_json("thresholds", file.parent, "--rule", rule)
        assert list(record["thresholds"].values()) == expected(file)[rule], file.parent.name


def test_unlabelled_ifcb_rows_are_counted_before_and_after_ucsc_thresholds(folder):
    answers = expected(folder / "ifcb_h5_unlabelled" / "expected.json")
    ucsc = next((folder / "thresholds_ucsc").glob("*.csv"))
    (record,) = cli_json("classify", folder / "ifcb_h5_unlabelled", "--thresholds", ucsc)
    assert (record["status"], record["n"], record["accuracy"]) == ("unlabelled", 1346, None)
    assert record["predicted"] == answers["argmax_counts"]
    rejected = answers["with_ucsc_thresholds"]["argmax_then_ge"]["unclassified"]
    assert sum(record["accepted"].values()) == 1346 - rejected


def test_sykepic_uses_the_thresholds_beside_it(folder):
    answers = expected(folder / "sykepic" / "expected.json")
    (record,) = cli_json("classify", folder / "sykepic")
    assert {name for name, times in record["predicted"].items() if times} == set(answers["argmax"])
    assert sum(record["accepted"].values()) == 0
    assert cli_json("thresholds", folder / "sykepic")[0]["thresholds"] == answers["thresholds"]


@pytest.mark.parametrize("name", ["thresholds_ucsc", "thresholds_smhi"])
def test_deployed_threshold_files_are_read(folder, name):
    answers = expected(folder / name / "expected.json")
    assert cli_json("thresholds", folder / name)[0]["thresholds"] == answers["thresholds"]


def test_smhi_figures_survive_a_conversion(folder):
    answers = expected(folder / "thresholds_smhi" / "expected.json")
    again = json.loads(cli("thresholds", folder / "thresholds_smhi", "--format", "smhi").stdout)
    assert again["macro_F1"] == pytest.approx(answers["macro_f1"])
    assert again["weighted_F1"] == pytest.approx(answers["weighted_f1"])


def test_zero_probabilities_that_drive_the_fit_are_named(folder):
    assert "drive this fit. In 61 rows" in cli("classify", folder / "npy_probs_20news").stderr


def test_pathforges_training_summaries_give_back_its_saved_metrics(samples):
    root = samples / "pathforge" / "classification"
    records = cli_json("classify", root)
    assert len(records) == 3
    for record in records:
        saved = expected(root / record["path"] / "val_metrics.json")
        assert record["status"] == "saved"
        assert (record["accuracy"], record["macro_f1"]) == pytest.approx(
            (saved["accuracy"], saved["f1"])
        )
    assert len(cli_json("classify", root / "config.yaml")) == 1
