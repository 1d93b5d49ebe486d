"""One declaration of each option serves every front end. All data here is synthetic."""

import inspect
import json

import pandas as pd
import pytest

from pathforge_core import Project, open_project
from pathforge_core.export.paper.contents import Paper
from pathforge_core.export.paper.provenance import provenance
from pathforge_core.model.options import OPTIONS, Options
from pathforge_core.workspace.workspace import Workspace
from tests import manual, trees
from tests.conftest import cli, cli_json
from tests.pages import serve, tables, visit, words
from tests.problems import codes_in


def test_the_manuals_table_is_current():
    assert manual.PAGE.read_text() == manual.current_text(), "Run python -m tests.manual."


def test_python_takes_every_option_under_its_name():
    functions = open_project, Project.summary_table
    names = {name for each in functions for name in inspect.signature(each).parameters}
    assert OPTIONS.keys() - names == {
        "metrics",
        "artifacts_dir",
        "thumbnails",
        "slides_dir",
        "viewer_url",
    }


def test_a_stronger_source_overrides_key_by_key_and_none_switches_off(tmp_path):
    file = Options().merged(level="Patient", operating_point="youden", fit_on="test", rows="a, b")
    assert file.merged(level=None, rows=(), reduce="max").given() == {
        **file.given(),
        "level": "patient",
        "rows": ("a", "b"),
        "reduce": "max",
    }
    assert file.merged(operating_point="none", level="none").given() == {"rows": ("a", "b")}
    assert Options(group_column="genus").merged(class_map=tmp_path).group_column == ""
    assert Options(combine_folds=True).merged(combine_folds=False).combine_folds is False
    with pytest.raises(ValueError, match="level must be 'slide' or 'patient', not 'ward'"):
        file.merged(level="ward")


@pytest.fixture
def study(tmp_path):
    trees.write_tree(folder := tmp_path / "results")
    clinical = pd.concat(trees.cohort(name)[["id"]] for name in ("tcga", "cptac"))
    trees.save(tmp_path / "clinical.csv", clinical.assign(sex=["f", "f", "m", "m"] * 100))
    return folder


def test_the_file_can_hold_all_that_a_table_needs(study):
    flags = ["--annotations", study.parent / "clinical.csv", "--by", "sex", "-m", "auroc"]
    expected = cli_json("table", study, *flags, "--rows", "fold", "--over", "method")
    options = "annotations: ../clinical.csv, by: sex, metrics: auroc, rows: fold, over: method"
    (study / "dashboard.yaml").write_text(f"{{version: 2, {options}}}")
    assert cli_json("table", study) == expected
    serve(study)
    assert len(tables(visit("table"))[0]) == 5


def test_an_invalid_value_in_the_file_is_named(study):
    (study / "dashboard.yaml").write_text("version: 2\nlevel: ward")
    assert "level must be" in cli("table", study, exit_code=1).stderr


def test_the_options_in_a_provenance_open_the_same_project(study):
    options = Options().merged(ignore_label="7", prediction_column="none", level="patient")
    paper = Paper.of(Workspace(study, options).catalog, {"metric": ["auroc"]})
    recorded = json.loads(json.dumps(provenance(paper)))["options"]
    cells = open_project(study, **recorded).summary_table("auroc")
    assert cells["mean"].tolist() == paper.comparison.cells["mean"].tolist()
    assert recorded.keys() == options.given().keys()


@pytest.mark.slow
def test_a_level_and_combined_folds_survive_a_switch_of_results(demo):
    serve(demo)
    app = visit(task="classification", level="patient", pool="folds")
    app.sidebar.selectbox[0].select("retrieval").run()
    assert (app.query_params["level"], app.query_params["pool"]) == ("patient", "folds")
    assert "is not applied" not in words(app)


def test_a_links_unknown_positive_class_is_named_and_not_applied(tmp_path):
    trees.write_tree(tmp_path)
    serve(tmp_path)
    plain, linked = (visit(metric="sensitivity", **more) for more in ({}, {"positive": "nope"}))
    assert "bad-link" in codes_in(words(linked))
    assert tables(linked)[0].equals(tables(plain)[0])
