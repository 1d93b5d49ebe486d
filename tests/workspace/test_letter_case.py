"""Fixed file names are found in any letter case, as after a stay on Windows or macOS."""

import pytest

from tests.builders import small_project, write_table
from tests.conftest import cli, cli_json


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
@pytest.mark.parametrize(
    "respell",
    [str.upper, str.title, lambda name: name[:-3] + name[-3:].upper()],
    ids=["upper", "title", "suffix"],
)
def test_a_project_reads_the_same_with_every_file_respelled(tmp_path, suffix, respell):
    folder, _ = small_project(tmp_path, suffix=suffix)
    (tmp_path / "project.json").write_text('{"project_name": "p", "created_at": "then"}')
    write_table(tmp_path / "benchmark_results.csv", [["status", "reason"], ["skipped", "why"]])
    cli("metrics", tmp_path, "--write")
    before = cli_json("metrics", tmp_path)
    for file in [path for path in tmp_path.rglob("*") if path.is_file()]:
        file.rename(file.with_name(respell(file.name)))

    assert cli_json("metrics", tmp_path) == before
    assert {record["status"] for record in before} == {"verified"}
    assert "was skipped: why" in cli("check", tmp_path).stdout
    (alone,) = cli_json("metrics", folder / respell(f"query_results.{suffix}"))
    assert (alone["run"], alone["metrics"]) == (before[0]["run"], before[0]["metrics"])
    cli("metrics", tmp_path, "--write", "--overwrite")
    assert len(list(folder.iterdir())) == 3


def test_a_workbook_wins_over_a_csv_file_however_it_is_spelled(tmp_path):
    (folder,) = small_project(tmp_path, "a")
    before = cli_json("metrics", tmp_path)
    (folder / "query_results.xlsx").rename(folder / "query_results.XLSX")
    (folder / "query_results.csv").write_text("old")
    assert cli_json("metrics", tmp_path) == before


def test_a_cut_csv_file_is_noticed_under_an_upper_case_suffix(tmp_path):
    (folder,) = small_project(tmp_path, "a", suffix="csv")
    cut = (folder / "query_results.csv").rename(folder / "query_results.CSV")
    cut.write_text("".join(cut.read_text().splitlines(keepends=True)[:11]))
    assert "10 of the 24 queries" in cli("metrics", tmp_path, exit_code=1).stderr
