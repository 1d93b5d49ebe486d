"""Labels given with ``--annotations`` are used, or the command stops: nothing stands in."""

import pytest

from pathforge_core import InputError, open_project
from tests.builders import small_project, write_table
from tests.conftest import cli, cli_json

SLIDES = [f"s{number:02}" for number in range(24)]
NO_TABLE = {
    "no bytes": [],
    "a header alone": [["dataset", "slide", "category"]],
    "blank rows": [["dataset", "slide", "category"], ["", "", ""]],
    "another kind of table": [["epoch", "loss"], [1, 0.5]],
}
NO_FIT = {
    "no label column": [["slide", "stain"], *([slide, "HE"] for slide in SLIDES)],
    "blank labels": [["slide", "category"], *([slide, ""] for slide in SLIDES)],
    "another cohort": [["slide", "category"], ["t1", "A"]],
    "another level": [["case", "category"], *([slide, "A"] for slide in SLIDES)],
}
SCORING = [["metrics"], ["check"], ["compare", "-m", "hit_at_1"], ["thresholds", "--run", "a"]]


@pytest.fixture(scope="module")
def evaluated(tmp_path_factory):
    project = tmp_path_factory.mktemp("evaluated")
    small_project(project)
    cli("metrics", project, "--write")
    return project


@pytest.mark.parametrize("rows", NO_TABLE.values(), ids=NO_TABLE)
def test_a_file_that_lists_no_sample_stops_everything(evaluated, tmp_path, rows):
    given = write_table(tmp_path / "given.csv", rows)
    for command in [*SCORING, ["classify"], ["report", "-o", tmp_path / "r.html"]]:
        result = cli(*command, evaluated, "--annotations", given, exit_code=1)
        assert result.stdout == ""
        assert result.stderr.startswith(f"Error: {given}: ")
    with pytest.raises(InputError, match=r"given\.csv"):
        open_project(evaluated, annotations=given)


@pytest.mark.parametrize("rows", NO_FIT.values(), ids=NO_FIT)
def test_saved_numbers_do_not_stand_in_for_labels_that_fit_no_run(evaluated, tmp_path, rows):
    given = ["--annotations", write_table(tmp_path / "given.csv", rows)]
    for command in [*SCORING, ["report", "-o", tmp_path / "r.html"]]:
        assert "given.csv" in cli(*command, evaluated, *given, exit_code=1).output
    assert not (tmp_path / "r.html").exists()
    records = cli_json("metrics", evaluated, "-m", "hit_at_1", *given, exit_code=1)
    assert [record["metrics"] for record in records] == [{"hit_at_1": None}] * 2
