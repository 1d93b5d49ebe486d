"""Whatever worked with a release works now, and gives the same figures. Keys may be added."""

import json
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.compatibility import clinical_study, observations, study
from tests.conftest import cli_json
from tests.pages import words

RELEASES = {
    file.stem.removeprefix("release_"): json.loads(file.read_text())
    for file in sorted(Path(__file__).parent.glob("release_*.json"))
}


def recorded(kind):
    return pytest.mark.parametrize(
        ("asked", "then"),
        [
            pytest.param(asked, then, id=f"{release} {asked}")
            for release, record in RELEASES.items()
            for asked, then in record.get(kind, {}).items()
        ],
    )


@pytest.fixture
def project(tmp_path):
    return observations.write_project(tmp_path / "project")


@pytest.fixture
def root(tmp_path):
    return study.write_study(tmp_path / "study")


@pytest.fixture
def clinical(tmp_path):
    return clinical_study.write_study(tmp_path / "clinical")


def assert_holds(now, then):
    if isinstance(then, dict):
        assert [key for key in then if key not in now] == []
        for key, item in then.items():
            assert_holds(now[key], item)
    elif isinstance(then, list):
        for ours, theirs in zip(now, then, strict=True):
            assert_holds(ours, theirs)
    else:
        assert now == (pytest.approx(then, abs=1e-8) if isinstance(then, float) else then)


def assert_shows(app, figures):
    said = words(app)
    assert "The link asks for" not in said
    assert [figure for figure in figures if figure not in said] == []


def test_every_release_is_recorded():
    assert RELEASES.keys() == {"8247cda", "b9c6123", "6c5c806"}


@recorded("commands")
def test_commands(project, asked, then):
    assert_holds(observations.command(project, asked), then)


@recorded("calls")
def test_python_calls(project, asked, then):
    assert_holds(observations.call(project, asked), then)


@recorded("links")
def test_links(project, asked, then):
    assert_shows(observations.opened(project, asked), then)


@recorded("study commands")
def test_commands_on_folds_and_bins(root, asked, then):
    assert_holds(observations.study_command(root, asked), then)


@recorded("study calls")
def test_python_calls_on_folds_and_bins(root, asked, then):
    assert_holds(observations.study_call(root, asked), then)


@recorded("study links")
def test_links_to_folds_and_bins(root, asked, then):
    assert_shows(observations.study_link(root, asked), then)


@recorded("clinical commands")
def test_commands_on_levels_cut_offs_and_outcomes(clinical, asked, then):
    assert_holds(observations.study_command(clinical, asked), then)


@recorded("clinical calls")
def test_python_calls_on_levels_cut_offs_and_outcomes(clinical, asked, then):
    assert_holds(observations.study_call(clinical, asked), then)


@recorded("clinical links")
def test_links_to_levels_cut_offs_and_outcomes(clinical, asked, then):
    assert_shows(observations.study_link(clinical, asked), then)


def test_an_earlier_export_is_known_by_its_provenance_and_replaced(clinical, tmp_path):
    (folder := tmp_path / "paper").mkdir()
    for name, text in RELEASES["6c5c806"]["paper"].items():
        (folder / name).write_text(text)
    then = json.loads((folder / "provenance.json").read_text())
    now = json.loads(observations.export_paper(clinical, folder)["provenance.json"])
    assert then.keys() <= now.keys()
    assert (now["options"], now["inputs"]) == (then["options"], then["inputs"])


def test_the_addresses_in_an_earlier_provenance_open(clinical):
    then = json.loads(RELEASES["6c5c806"]["paper"]["provenance.json"])
    for exhibit in (*then["tables"], *then["figures"]):
        address = urlsplit(exhibit["address"])
        page = observations.study_link(clinical, f"msi{address.path}?{address.query}")
        assert_shows(page, [exhibit["caption"].split()[0]])


@pytest.mark.parametrize("release", ["b9c6123", "6c5c806"])
def test_label_corrections_open_as_marks_and_as_a_table(root, release):
    then = RELEASES[release]["corrections"]
    assert "Marked: 2 corrections." in words(observations.marked(root, then["marks"]))
    assert_holds(observations.corrected(root, then["table"]), then["per_class"])


@recorded("exports")
def test_threshold_files_are_written_alike_and_read_back(project, tmp_path, asked, then):
    now = observations.export(project, asked)
    assert_holds(*(map(json.loads, (now, then)) if asked == "smhi" else (now, then)))
    (file := tmp_path / observations.EXPORTS[asked]).write_text(then, "utf-8")
    (fitted,) = cli_json("thresholds", project, "--run", "wide")
    (read,) = cli_json("thresholds", project, "--run", "top", "--thresholds", file)
    assert read["thresholds"] == fitted["thresholds"]


@pytest.mark.parametrize("release", RELEASES)
def test_an_evaluation_file_is_verified(project, release):
    file = next(project.rglob("run_a")) / "evaluation_metrics.json"
    file.write_text(json.dumps(RELEASES[release]["evaluation"]))
    assert [record["status"] for record in cli_json("metrics", project)] == ["verified", "computed"]
