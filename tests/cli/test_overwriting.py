"""``-o`` never replaces a file that the command reads."""

import os

import pytest

from tests import trees
from tests.builders import small_project, write_classifier
from tests.conftest import cli


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = trees.predicted(trees.cohort("a", 60), 2, 0).drop(columns="fold")
    trees.save(tmp_path / "results" / "model.csv", rows)
    trees.save(tmp_path / "clinical.csv", rows[["patient"]].drop_duplicates().assign(sex="F"))
    (tmp_path / "results" / "summary.csv").write_text("model,auroc\nmodel,0.9\n")
    (tmp_path / "results" / "dashboard.yaml").write_text("version: 1\n")
    (tmp_path / "results" / "thresholds.csv").write_text("class,threshold\n0,0.6\n1,0.7\n")
    (tmp_path / "symbolic.csv").symlink_to("results/model.csv")
    os.link("results/model.csv", "hard.csv")
    return tmp_path


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"{command} results -o results/model.csv"
            for command in ("table", "runs", "classify", "check", "thresholds", "report")
        ),
        "compare results -m auroc -o results/../results/model.csv",
        "table results/model.csv -o results/model.csv",
        "table results -o symbolic.csv",
        "table results -o hard.csv",
        "table results -o results/summary.csv",
        "table results -o results/dashboard.yaml",
        "table results --annotations clinical.csv -o clinical.csv",
        "thresholds results/thresholds.csv -o results/thresholds.csv",
        "thresholds results --thresholds results/thresholds.csv -o results/thresholds.csv",
    ],
)
def test_an_input_is_kept(folder, line):
    before = contents(folder)
    assert "one of the command's inputs" in cli(*line.split(), exit_code=2).stderr
    assert contents(folder) == before


def test_the_files_of_a_retrieval_project_are_kept(tmp_path):
    small_project(tmp_path, "a")
    before = contents(tmp_path)
    for file in before:
        cli("metrics", tmp_path, "-o", file, exit_code=2)
    assert len(before) > 2
    assert contents(tmp_path) == before


def test_the_only_threshold_file_of_a_folder_is_not_converted_onto_itself(tmp_path):
    write_classifier(tmp_path / "model.csv")
    (file := tmp_path / "lab" / "thresholds.csv").parent.mkdir()
    cli("thresholds", tmp_path / "model.csv", "-o", file)
    cli("thresholds", file.parent, "-o", file, exit_code=2)


@pytest.mark.parametrize(
    "line",
    [
        *(f"table results -m auroc -o results/table.{end}" for end in ("csv", "xlsx", "json")),
        "table results -m auroc -o results/table.docx",
        "thresholds results/model.csv -o results/thresholds_new.csv",
        "table results -m auroc -o clinical.csv",
    ],
)
def test_an_earlier_output_or_a_file_that_is_not_read_is_replaced(folder, line):
    for _ in range(2):
        assert "Wrote" in cli(*line.split()).stderr
