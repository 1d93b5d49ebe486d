"""A metric whose CI would not cover on few patients has none, and each surface says why."""

import numpy as np
import pandas as pd
import pytest

from pathforge_core import open_project
from tests.conftest import cli, cli_json
from tests.pages import serve, visit, words

REASON = "RMSE has no CI or test on fewer than 30 patients"


def write_runs(folder, patients):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"patient": [f"P{at}" for at in range(patients)]})
    table["y_true"] = rng.normal(size=patients)
    for name, noise in (("a", 0.2), ("b", 1)):
        table.assign(y_pred=rng.normal(table["y_true"], noise)).to_csv(
            folder / f"{name}.csv", index=False
        )
    return folder


@pytest.mark.parametrize(("patients", "has_intervals"), [(29, False), (30, True)])
def test_commands_and_python_give_the_value_alone(tmp_path, patients, has_intervals):
    write_runs(tmp_path, patients)
    rows = cli_json("compare", tmp_path, "-m", "rmse", "--baseline", "a")
    cells = cli_json("table", tmp_path, "-m", "rmse")
    figures = [each[key] for each in rows + cells for key in ("low", "high", "tied_with_best")]
    assert {each is not None for each in [*figures, rows[1]["p"]]} == {has_intervals}
    assert all(row["value"] > 0 for row in rows)
    assert open_project(tmp_path).compare("rmse")["low"].notna().all() == has_intervals
    for command in ("compare", "table"):
        assert cli(command, tmp_path, "-m", "rmse").output.count(REASON) == (not has_intervals)


@pytest.mark.parametrize("page", ["runs", "compare", "table"])
def test_a_page_gives_the_reason_once(tmp_path, page):
    serve(write_runs(tmp_path, 29))
    assert words(visit(page, metric="rmse")).count(REASON) == 1
    assert "has no CI" not in words(visit(page, metric="pearson_r"))
