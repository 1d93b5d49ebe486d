"""Python warns of what the commands and the pages warn of."""

import warnings

import pytest

from pathforge_core import open_project
from tests import trees


def project_with(tmp_path, blank_rows):
    rows = trees.predicted(trees.cohort("a", 60), 2, 0).drop(columns="fold")
    rows.loc[: blank_rows - 1, ["prob_0", "prob_1"]] = None
    trees.save(tmp_path / "model.csv", rows)
    return open_project(tmp_path)


CALLS = [
    lambda project: project.table("auroc"),
    lambda project: project.compare("auroc"),
    lambda project: project.effects("auroc"),
    lambda project: project["model"].value("auroc"),
    lambda project: project["model"].labels("macro_f1"),
    lambda project: project["model"].confusion(),
    lambda project: project["model"].queries(),
    lambda project: project["model"].thresholds(),
    lambda project: project["model"].calibration(),
    lambda project: project["model"].reliability(),
]


@pytest.mark.parametrize("call", CALLS)
def test_rows_that_are_left_out_are_warned_of_at_the_callers_line(tmp_path, call):
    project = project_with(tmp_path, blank_rows=3)
    with pytest.warns(UserWarning, match="3 rows") as caught:
        call(project)
    assert {each.filename for each in caught} == {__file__}


def test_a_sound_run_gives_no_warning(tmp_path):
    with warnings.catch_warnings(action="error"):
        assert project_with(tmp_path, blank_rows=0)["model"].value("auroc") > 0.5


def test_a_missing_value_comes_with_its_cause(tmp_path):
    (tmp_path / "model.csv").write_text("true_label,pred_label\na,a\nb,b\nc,a\n")
    (run,) = open_project(tmp_path)
    with pytest.warns(UserWarning, match="score for every class"):
        assert run.value("nll") != run.value("nll")
