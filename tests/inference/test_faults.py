"""Inputs that release 6c5c806 read wrongly or refused, against their right values."""

import json
import shutil

import pandas as pd
import pytest
import yaml

from tests.conftest import cli, cli_json


@pytest.fixture
def fault(samples, tmp_path):
    def copied(name):
        folder = samples / "faults" / name
        shutil.copytree(folder / "input", tmp_path / name)
        return tmp_path / name, json.loads((folder / "expected.json").read_text())["right"]

    return copied


def means(folder, metric, *options):
    """Name each cell as expected.json does, by its row and its column."""
    cells = cli_json("table", folder, "-m", metric, *options)
    names = (f"{cell['row']} | {cell['column']}".replace(" · ", " | ") for cell in cells)
    return {
        name.removesuffix(" | all"): cell["mean"] for name, cell in zip(names, cells, strict=True)
    }


def in_any_order(values):
    return {" ".join(sorted(name.split(" | "))): value for name, value in values.items()}


def answered(folder, **answers):
    """Save the printed layout, in whose first rule each answered key must be blank."""
    document = yaml.safe_load(cli("layout", folder).stdout)
    rule = document["files"][0]
    for key, value in answers.items():
        place = rule["columns"] if key in rule.get("columns", ()) else rule
        assert key == "match" or place[key] is None
        place[key] = value
    (folder / "dashboard.yaml").write_text(yaml.safe_dump(document))
    return folder


@pytest.mark.parametrize(
    ("name", "metric"),
    [
        ("folder-named-vis", "auroc"),
        ("folder-named-artifacts", "auroc"),
        ("unscored-files-vanish", "mae"),
        ("other-sheets-unmentioned", "auroc"),
        ("side-table-hides-results", "auroc"),
        ("seconds-taken-for-confidence", "accuracy"),
        ("iteration-taken-for-log", "accuracy"),
        ("float32-truth-other-samples", "mae"),
        ("file-names-differ-by-method", "mae"),
    ],
)
def test_the_table_is_right_with_no_option(fault, name, metric):
    folder, right = fault(name)
    best = right.pop("best", "")
    assert in_any_order(means(folder, metric)) == pytest.approx(in_any_order(right), abs=1e-4)
    starred = {cell["row"] for cell in cli_json("table", folder, "-m", metric) if cell["best"]}
    assert not best or starred == {best.split()[0]}


@pytest.mark.parametrize(
    ("name", "metric", "key"),
    [
        ("pfs-time-with-os-status", "c_index", "c_index"),
        ("status-1-2-fold-without-death", "c_index", "c_index_mean"),
        ("cbioportal-dfs-status", "c_index", "c_index"),
        ("stamp-dead-or-alive", "c_index", "c_index"),
        ("stamp-day-status", "c_index", "c_index"),
        ("plain-auc-beside-test-metrics", "auroc", "net"),
    ],
)
def test_the_only_cell_is_right_with_no_option(fault, name, metric, key):
    folder, right = fault(name)
    assert list(means(folder, metric).values()) == pytest.approx([right[key]], abs=1e-4)


def test_slideflows_own_ending_is_parquet(fault):
    folder, _ = fault("slideflow-parquet-gzip")
    as_saved = means(folder, "auroc")
    for path in list(folder.rglob("*.gzip")):
        path.rename(path.with_suffix(""))
    assert as_saved == means(folder, "auroc") != {}


@pytest.mark.parametrize("name", ["PatientID", "patientid", "Patient No", "bcr_patient_barcode"])
def test_a_patients_column_is_known_in_any_spelling(fault, name):
    folder, _ = fault("patient-column-spelling")
    pd.read_csv(folder / "m.csv").rename(columns={"PatientID": name}).to_csv(
        folder / "m.csv", index=False
    )
    (cell,) = cli_json("table", folder, "-m", "auroc")
    assert (cell["low"], cell["high"]) == pytest.approx((0.47, 0.85), abs=0.02)


@pytest.mark.parametrize("as_number", [False, True])
def test_a_column_that_repeats_like_a_patients_id_is_asked_about(fault, as_number):
    folder, _ = fault("patient-column-spelling")
    rows = pd.read_csv(folder / "m.csv").rename(columns={"PatientID": "donor"})
    rows["donor"] = rows["donor"].str[1:].astype(int) if as_number else rows["donor"]
    rows.to_csv(folder / "m.csv", index=False)
    assert "--patient-column" in cli("table", folder, exit_code=1).stderr
    (named,), (denied,) = (
        cli_json("table", folder, "-m", "auroc", "--patient-column", name)
        for name in ("donor", "none")
    )
    assert (named["low"], denied["low"]) == pytest.approx((0.47, 0.61), abs=0.02)


@pytest.mark.parametrize(
    ("name", "metric", "answers"),
    [
        ("numbered-cohorts", "auroc", {"match": "{method}/{cohort}.csv"}),
        ("metric-grid-unread", "balanced_accuracy", {"metric": "balanced_accuracy"}),
        (
            "text-scores-unseen",
            "auroc",
            {
                "match": "{method}_exp{repeat}/scores_{cohort}.txt",
                "holds": "predictions",
                "separator": "__",
            },
        ),
    ],
)
def test_a_question_stops_the_table_until_it_is_answered(fault, name, metric, answers):
    folder, right = fault(name)
    right.pop("or", None)
    cli("table", folder, "-m", metric, exit_code=1)
    cli("table", answered(folder), "-m", metric, exit_code=1)
    assert means(answered(folder, **answers), metric) == pytest.approx(right, abs=1e-4)


def test_labels_in_a_file_beside_the_scores_are_asked_about(fault):
    folder, right = fault("truth-in-sibling-file")
    assert "labels" in cli("table", folder, exit_code=1).stderr
    answered(folder, labels="truth.csv", match="run{seed}/scores.csv")
    cells = cli_json("table", folder, "-m", "auroc")
    assert {cell["column"]: cell["mean"] for cell in cells} == pytest.approx(right, abs=1e-4)


def test_the_times_to_death_and_to_last_contact_are_asked_about(fault):
    folder, right = fault("death-and-last-contact-days")
    cli("table", folder, exit_code=1)
    assert (
        "censored_time"
        in cli("table", folder, "--time-column", "death_days_to", exit_code=1).stderr
    )
    (cell,) = cli_json(
        "table", answered(folder, time="death_days_to", censored_time="last_contact_days_to")
    )
    assert (cell["mean"], cell["samples"]) == pytest.approx(
        (right["c_index"], right["n"]), abs=1e-4
    )


def test_a_grid_is_not_scored_by_the_answers_that_an_earlier_release_guessed(fault):
    folder, _ = fault("guessed-yaml-scores-nonsense")
    assert "which metric" in cli("table", folder, exit_code=1).stderr
    (rule,) = yaml.safe_load(cli("layout", folder).stdout)["files"]
    assert (rule["holds"], rule["metric"], "columns" in rule) == ("metrics", None, False)
