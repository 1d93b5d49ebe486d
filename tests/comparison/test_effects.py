"""Which runs are paired to measure a setting's effect."""

import shutil

import numpy as np
import pytest

from pathforge_core import open_project
from tests.builders import add_run, random_hits, small_project

SLIDES = [f"s{number:02}" for number in range(24)]
METRIC = "precision_at_5"


def grid(project, **runs):
    """Each run is its features, its search and that search's parameters. Return their values."""
    small_project(project, runs="")
    for name, (features, search, parameters) in runs.items():
        settings = {"feature_extraction": features, "search_method": search}
        add_run(project, random_hits(SLIDES, name), name, search_params=parameters, **settings)
    opened = open_project(project)
    return {name: opened[f"run_{name}"].value(METRIC) for name in runs}


def search_effect(project, metric=METRIC):
    """Return the effect of the search that sorts last, and its number of pairs."""
    row = open_project(project).effects(metric).set_index("setting").loc["search"]
    return row["effect"] * (1 if row["value"] > row["against"] else -1), row["pairs"]


def test_a_method_is_paired_at_its_commonest_parameters(tissue):
    table = open_project(tissue).table("map_at_5")
    usual = table[table["search.cosine_threshold"] != "0.85"]
    others = ["features", "color_norm", "tiling", "representation"]
    values = usual.pivot(index=others, columns="search", values="value")
    expected = (values["yottixel"] - values["retccl"]).mean()
    assert search_effect(tissue, "map_at_5") == (pytest.approx(expected), 8)


def test_parameters_that_are_equally_common_are_averaged(tmp_path):
    value = grid(tmp_path, a=("f", "y", {}), b=("f", "x", {"t": 1}), c=("f", "x", {"t": 2}))
    assert search_effect(tmp_path) == (pytest.approx(value["a"] - (value["b"] + value["c"]) / 2), 1)


def test_each_value_of_a_shared_parameter_is_a_pair(tmp_path):
    runs = {f"{search}{k}": ("f", search, {"k": k}) for search in "xy" for k in (5, 6)}
    value = grid(tmp_path, **runs, other=("g", "x", {"k": 5}))
    expected = np.mean([value[f"y{k}"] - value[f"x{k}"] for k in (5, 6)])
    assert search_effect(tmp_path) == (pytest.approx(expected), 2)


def test_a_copy_of_a_run_changes_no_effect(tmp_path):
    grid(
        tmp_path,
        **{features + search: (features, search, {}) for features in "fg" for search in "xy"},
    )
    before = open_project(tmp_path).effects(METRIC)
    folder = next(tmp_path.rglob("run_fx"))
    shutil.copytree(folder, folder.with_name("run_copy"))
    assert open_project(tmp_path).effects(METRIC).equals(before)
