"""A config's combinations find their runs, however PathForge lets them be written."""

import json

import pytest

from pathforge_core.workspace.workspace import Workspace
from tests.builders import add_run, annotate
from tests.conftest import cli_json


def missing(folder, **grid):
    grid = {"feature_extraction": ["uni"], "retrieval_representation": "r"} | grid
    config = {
        "experiment": {"project_name": "proj"},
        "benchmark_parameters": {"search_strategy": "s"} | grid,
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    causes = (problem["cause"] for problem in cli_json("check", folder / "config.yaml"))
    return [cause for cause in causes if "no run has" in cause]


def add(folder, name, **manifest):
    annotate(folder / "proj", {"q": "A", "h": "A"})
    return add_run(folder / "proj", {"q": ["h"]}, name, **manifest)


@pytest.mark.parametrize(
    "tiling", [{}, {"tile_px": [256]}, {"tile_mpp": [0.5]}, {"tile_px": 256.0, "tile_mpp": "0.50"}]
)
def test_tiles_are_256_pixels_at_half_a_micron_unless_stated(tmp_path, tiling):
    add(tmp_path, "a", feature_extraction="uni")
    assert missing(tmp_path, feature_extraction=["uni", "conch"], **tiling) == [
        "The config lists conch · 256px_0.5mpp · r · s, which no run has."
    ]


@pytest.mark.parametrize("stated", [{}, {"combo_cfg": {"color_norm": "macenko"}}])
def test_a_normalisation_is_one_setting_in_any_letter_case(tmp_path, stated):
    add(tmp_path, "a", feature_extraction="uni_Macenko", **stated)
    add(tmp_path, "b", feature_extraction="conch_macenko")
    settings = [run.settings for run in Workspace(tmp_path / "proj").catalog.runs]
    assert [(each["features"], each["color_norm"]) for each in settings] == [
        ("uni", "macenko"),
        ("conch", "macenko"),
    ]
    assert missing(tmp_path, color_norm=["Macenko", "REINHARD"]) == [
        "The config lists uni · reinhard · 256px_0.5mpp · r · s, which no run has."
    ]
