"""A folder of prediction files: its summaries, tables of several runs, and answers for one file."""

import json

import numpy as np
import pandas as pd
import pytest

import pathforge_core as pf
from pathforge_core.workspace.workspace import Workspace
from tests.conftest import cli, cli_json
from tests.formats.test_reading_by_evidence import COIN, NOISE, RATER, ROWS, TWO, WORDS, P
from tests.pages import rounded, serve, tables, visit, words

ACCURACY = np.mean(WORDS.top == WORDS.codes)
CLEAR = {"true_label": WORDS.truth, "pred": WORDS.guess}
UNCLEAR = {"ann": RATER, "bob": WORDS.truth, "call": WORDS.guess, "p": WORDS.confidence}
SAID = "{label: bob, prediction: call, confidence: p}"


def save(path, columns):
    path.parent.mkdir(exist_ok=True)
    pd.DataFrame(columns).to_csv(path, index=False)


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "new.csv", CLEAR | {"bob": RATER})
    save(tmp_path / "old" / "a.csv", UNCLEAR)
    return tmp_path


def accuracies(path, *options, exit_code=0):
    records = cli_json("classify", path, *options, exit_code=exit_code)
    return {record["path"]: record["accuracy"] for record in records}


def test_an_answer_in_the_file_is_for_its_pattern_alone(folder):
    assert accuracies(folder) == {"new.csv": pytest.approx(ACCURACY), "old/a.csv": None}
    (folder / "dashboard.yaml").write_text(f'version: 1\ncolumns:\n  "old/*.csv": {SAID}\n')
    assert accuracies(folder) == pytest.approx({"new.csv": ACCURACY, "old/a.csv": ACCURACY})
    assert accuracies(folder / "dashboard.yaml") == accuracies(folder)
    assert accuracies(folder, "--score-column", "p")["old/a.csv"] == pytest.approx(ACCURACY)
    by_ann = np.mean(WORDS.guess == RATER)
    assert accuracies(folder, "--label-column", "ann")["old/a.csv"] == pytest.approx(by_ann)


def test_a_flag_spares_the_files_that_lack_its_column(folder):
    save(folder / "new.csv", CLEAR)
    options = ("--label-column", "bob", "--prediction-column", "call")
    assert accuracies(folder, *options) == pytest.approx(
        {"new.csv": ACCURACY, "old/a.csv": ACCURACY}
    )
    assert "new.csv: The file lacks bob" in cli("classify", folder, *options).stderr
    assert "no column 'bop'" in cli("classify", folder, "--label-column", "bop", exit_code=1).stderr


def test_the_options_have_twins_in_python(folder):
    (run,) = pf.open_project(
        folder / "old",
        label_column="bob",
        prediction_column="call",
        confidence_column="p",
        ignore_label="fern",
    )
    rest = WORDS.truth != "fern"
    assert run.value("accuracy") == pytest.approx(np.mean((WORDS.top == WORDS.codes)[rest]))
    assert run.queries()["confidence"].tolist() == pytest.approx(WORDS.confidence[rest])


@pytest.mark.parametrize(
    ("text", "said", "exit_code"),
    [
        ("version: 1\ncolums: {}", "unknown, and are not used (colums)", 0),
        ("version: 1\ncolumns: {new.csv: {lable: bob}}", "not used (lable)", 0),
        (
            "version: 1\ncolumns: {neu.csv: {label: bob}}",
            "match no file (neu.csv)",
            0,
        ),
        ("version: 3", "of version 3", 1),
        ("version: 2\nfiles: [{label: bob}]", "has no match", 1),
        ("version: 2\nfiles: [{match: a, task: b}]", "classification or regression", 1),
        ("version: 2\nfiles: [{match: {a}}]", "in quotes", 1),
        ("columns: {}", "version: 2", 1),
        ("version: 1\ncolumns: {new.csv: bob}", "expected keys (columns)", 1),
        ("version: 1\ncolumns:\n  *.csv: {}", "not valid YAML near line 3", 1),
    ],
)
def test_a_fault_in_the_file_is_named(folder, text, said, exit_code):
    (folder / "dashboard.yaml").write_text(text)
    message = cli("classify", folder, exit_code=exit_code).stderr
    assert (said in message, "dashboard.yaml" in message) == (True, True)


def test_values_in_the_file_stay_text_and_its_lines_read_back(tmp_path):
    save(tmp_path / "a[1].csv", {"007": np.where(TWO.codes, "no", "on"), "y": COIN, "1.10": P})
    typed = "version: 1\ncolumns: {'*': {label: 007, scores: 1.10, positive_class: no}}"
    (tmp_path / "dashboard.yaml").write_text(typed)
    for text in (typed, cli("layout", tmp_path).stdout):
        (tmp_path / "dashboard.yaml").write_text(text)
        assert accuracies(tmp_path) == {"a[1].csv": pytest.approx(np.mean(TWO.top == TWO.codes))}


def test_an_edit_of_the_file_changes_only_its_runs(folder):
    workspace = Workspace(folder)
    new, old = workspace.catalog.runs
    (folder / "dashboard.yaml").write_text(f"version: 1\ncolumns: {{old/a.csv: {SAID}}}")
    assert workspace.refresh()
    assert (workspace.catalog.runs[0], workspace.catalog.runs[1].id) == (new, old.id)
    assert workspace.catalog.runs[1].summarize().status == "computed"


FEW = NOISE[:6]


@pytest.mark.parametrize(
    "columns",
    [
        {"": range(6), "folds": range(1, 7), "test_auc": FEW, "val_acc": FEW},
        {"Epoch": range(6), "trainLoss": FEW + 1, "valLoss": FEW + 2},
        {"class": list("abcdef"), "precision": FEW, "recall": 1 - FEW, "f1-score": FEW},
        {"model_name": list("ab"), "target": ["grade"] * 2, "roc_auc_score": FEW[:2]},
        {"actual": list("aabb"), "predicted": list("abab"), "count": [9, 1, 2, 8]},
        {"true": ["a", "b"], "a": [9, 2], "b": [1, 8]},
        {"step": range(6), "top1_accuracy": FEW, "top5_accuracy": FEW},
    ],
)
def test_a_summary_is_passed_over_with_a_note(tmp_path, columns):
    save(tmp_path / "fold_0.csv", CLEAR | {"loss": NOISE, "epoch": 3})
    save(tmp_path / "overview.csv", columns)
    assert list(accuracies(tmp_path)) == ["fold_0.csv"]
    (problem,) = cli_json("check", tmp_path)
    assert (problem["severity"], problem["file"]) == ("note", "overview.csv")


def stacked(settings, **shared):
    """The first setting gets the model's predictions, and the others a rater's."""
    parts = (
        pd.DataFrame(shared | each | {"label": WORDS.truth, "pred": RATER if at else WORDS.guess})
        for at, each in enumerate(settings)
    )
    return pd.concat(parts)


GRID = [{"C": c, "kernel": kernel} for c in (0.1, 10.0) for kernel in ("linear", "rbf")]
IDS = {"sample_id": [f"s{row}" for row in range(ROWS)]}


@pytest.mark.parametrize(
    ("table", "first", "runs"),
    [
        (
            stacked(GRID, **IDS, site=COIN).sample(frac=1, random_state=0),
            "C=0.1 · kernel=linear",
            4,
        ),
        (stacked([{"C": 1}, {"C": 2}], site=COIN), "C=1", 2),
        (stacked([{"C": 1}, {"C": 2}], wsi=IDS["sample_id"]).sort_values("label"), "C=1", 2),
        (stacked([{"arch": "a"}, {"arch": "b"}], case_id=IDS["sample_id"]), "arch=a", 2),
        (stacked([{"model": "cnn"}, {"model": "vit"}]), "cnn", 2),
        (stacked([{"seed": 1}, {"seed": 2}], **IDS)[:-10], "seed=1", 2),
    ],
)
def test_a_table_with_several_tunings_is_a_run_for_each(tmp_path, table, first, runs):
    save(tmp_path / "all.csv", table)
    project = pf.open_project(tmp_path)
    values = {run.name: run.value("accuracy") for run in project}
    assert (len(values), values.pop(first)) == (runs, pytest.approx(ACCURACY))
    assert list(values.values()) == pytest.approx(
        [np.mean(WORDS.truth == RATER)] * (runs - 1), abs=0.02
    )


@pytest.mark.parametrize(
    "table",
    [
        stacked([{"tile": 0}, {"tile": 1}], **IDS),
        stacked([{"fold": 0}, {"fold": 1}]).sort_values(["fold", "label"]),
        stacked([{"stain": "HE"}, {"stain": "IHC"}], patient=IDS["sample_id"]),
        pd.DataFrame(CLEAR | {"id": np.arange(ROWS) % 75, "cohort": np.arange(ROWS) // 75}),
    ],
)
def test_rows_that_only_look_like_tunings_stay_one_run(tmp_path, table):
    save(tmp_path / "all.csv", table)
    assert [record["n"] for record in cli_json("classify", tmp_path)] == [len(table)]


def test_a_stray_row_among_tunings_is_counted(tmp_path):
    save(tmp_path / "all.csv", stacked(GRID, **IDS))
    with (tmp_path / "all.csv").open("a") as file:
        file.write("exported on Monday\n")
    assert [record["n"] for record in cli_json("classify", tmp_path)] == [ROWS] * 4
    assert "1 row left out" in cli("classify", tmp_path).stderr


def test_a_link_to_a_table_of_tunings_opens_them_all(tmp_path):
    save(tmp_path / "all.csv", CLEAR)
    (whole,) = (run.id for run in serve(tmp_path).catalog.runs)
    save(tmp_path / "all.csv", stacked(GRID, **IDS))
    parts = [run.id for run in serve(tmp_path).catalog.runs]
    app = visit("compare", run=whole, baseline=whole, among=whole[-6:])
    assert app.multiselect[0].value == parts
    assert "does not exist" not in words(app)


def test_a_setting_may_be_called_like_a_heading(tmp_path):
    for name, value in (("a", 0.9), ("b", 0.8)):
        save(tmp_path / name / "predictions.csv", CLEAR)
        odd = {"val": {"Accuracy": value, "Status": name}, "Rank": name, "tied_with_best": name}
        (tmp_path / name / "manifest.json").write_text(json.dumps(odd | {"Role": name, "Id": name}))
    serve(tmp_path)
    table = tables(visit())[0]
    assert table["Accuracy"].tolist() == rounded([ACCURACY] * 2)
    assert tables(visit("compare", view="metrics"))[0]["val.Accuracy"].tolist() == [0.9, 0.8]
    assert "identical" in words(visit("compare"))
    cli("report", tmp_path, "-o", tmp_path / "report.html")
