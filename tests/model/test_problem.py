"""A problem has a code, and names options so that each front end can spell them."""

import ast
import re

import pytest

from pathforge_core import open_project
from pathforge_core.model.options import OPTIONS, flags_of, with_flags
from tests import trees
from tests.builders import write_classifier
from tests.conftest import REPOSITORY, cli, cli_json
from tests.pages import serve, visit, words


def sentences_of_the_core():
    for file in (REPOSITORY / "pathforge_core").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        constants = (node for node in nodes if isinstance(node, ast.Constant))
        if file.name != "options.py":
            yield from (str(node.value) for node in constants if node not in docstrings)


def test_the_core_names_options_by_their_fields_and_never_by_a_flag():
    text = "\n".join(sentences_of_the_core())
    flags = {flag for name in OPTIONS for each in flags_of(name) for flag in each.split("/")}
    assert flags & set(re.findall(r"--[a-z-]+", text)) == set()
    assert set(re.findall(r"`([a-z_]+)`", text)) - OPTIONS.keys() == set()


def test_only_options_are_spelled_as_flags():
    assert (
        with_flags("`score_columns`, `metrics` or `tumour`")
        == "--score-column, --metric or `tumour`"
    )


def test_each_front_end_spells_an_option_in_its_own_way(tmp_path):
    write_classifier(file := tmp_path / "predictions.csv", classes=("a", "b"))
    (record,) = cli_json("check", file, "--positive-class", "c")
    assert record["code"] == "unknown-positive"
    assert "--positive-class" in record["remedy"]
    assert "--positive-class" in cli("table", file, "--positive-class", "c").stderr
    assert "`positive_class`" in open_project(file, positive_class="c").problems()["remedy"][0]
    serve(file, positive_class="c")
    assert "--positive-class" in words(visit("checks"))


def test_the_file_can_name_a_trained_models_metric_as_pathforge_does(samples):
    catalog = serve(samples / "pathforge" / "grid", metrics=["val_loss"]).catalog
    assert catalog.options.metrics == ("val_loss",)
    assert "unknown-metric" not in [problem.code for problem in catalog.problems]


@pytest.mark.parametrize(("metric", "given"), [("sensitivity", "label"), ("ppv", "predicted")])
def test_classes_shows_each_classs_recall_or_precision_for_a_binary_metric(tmp_path, metric, given):
    rows = trees.predicted(trees.cohort("c", 40), 1, 0).drop(columns="fold")
    trees.save(tmp_path / "net.csv", rows)
    samples = open_project(tmp_path)["net"].queries()
    weakest = samples.groupby(given)["correct"].mean().min()
    serve(tmp_path)
    assert f"({weakest:.2f})" in words(visit("labels", metric=metric))
