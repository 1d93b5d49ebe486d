"""A copy of a run changes no other run's tie with the best."""

import shutil

import pytest

from tests.conftest import cli_json

SETTINGS = "features color_norm tiling representation search search.cosine_threshold project"


def ranking(folder):
    records = cli_json("compare", folder, "-m", "map_at_5")
    return {(each["value"], each["tied_with_best"]) for each in records}


def table(folder):
    """Give each run a row, so that a copy is not averaged with its original."""
    names = SETTINGS.split()[: None if (folder / "copy").exists() else -1]
    rows = [part for name in names for part in ("--rows", name)]
    records = cli_json("table", folder, "-m", "map_at_5", *rows)
    return {(each["mean"], each["tied_with_best"]) for each in records}


@pytest.mark.parametrize("name", ["run_578a1bec", "run_6ce08ce2", "run_44904dcd"])
def test_a_copy_has_its_originals_mark_and_changes_no_other(tissue, tmp_path, name):
    ignored = shutil.ignore_patterns("*.png", "*.h5")
    project = shutil.copytree(tissue / "crc_tissue", tmp_path / "original", ignore=ignored)
    before = ranking(tmp_path), table(tmp_path)
    assert {is_tied for _, is_tied in before[0]} == {True, False}
    shutil.copytree(next(project.rglob(name)), tmp_path / "copy" / "eval_slide_retrieval" / name)
    shutil.copy(project / "annotations.csv", tmp_path / "copy")
    assert (ranking(tmp_path), table(tmp_path)) == before
