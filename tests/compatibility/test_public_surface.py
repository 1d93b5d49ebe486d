"""What programs and links may rely on. Add to these lists; never change or remove an entry."""

import doctest
import inspect
import re
import subprocess
import sys

import click
import pytest

import pathforge_core
from pathforge_core import api
from pathforge_core.sources import source
from pathforge_core.tasks.all_tasks import TASKS
from pathforge_core.views.pages import PAGES
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import main
from tests.builders import small_project
from tests.conftest import REPOSITORY, cli_json

SIGNATURES = {
    "open_project": "path * config annotations label_column score_columns scores positive_class "
    "class_names prediction_column confidence_column ignore_label decision pattern "
    "thresholds raw_dir class_map class_column group_column level reduce combine_folds "
    "task time_column event_column censored_column risk_column higher_is_longer "
    "id_column patient_column split_column fold_column",
    "Project.slice": "self values",
    "Project.runs": "self",
    "Project.table": "self metric * average",
    "Project.compare": "self metric * average runs baseline",
    "Project.summary_table": "self metric * rows columns over average operating_point fit_on "
    "reference by",
    "Project.counts": "self per * run",
    "Project.curves": "self name * average runs",
    "Project.effects": "self metric * average",
    "Project.problems": "self",
    "Run.id": None,
    "Run.name": None,
    "Run.task": None,
    "Run.status": None,
    "Run.settings": None,
    "Run.value": "self metric * average",
    "Run.labels": "self metric",
    "Run.confusion": "self * k scale",
    "Run.queries": "self * k",
    "Run.hits": "self",
    "Run.hubs": "self k",
    "Run.score_cutoffs": "self",
    "Run.thresholds": "self * rule target temperature holdout k decision",
    "Run.calibration": "self * holdout k",
    "Run.reliability": "self * temperature k",
    "figures.confusion_heatmap": "cells",
    "figures.label_bars": "table * labels title colors",
    "figures.metric_curves": "table * title colors",
    "figures.ranking_plot": "table * title",
    "figures.reliability_diagram": "table * colors",
}
READING = (
    "--config --annotations --label-column --artifacts-dir --thumbnails --score-column --scores "
    "--positive-class --class-names --thresholds --prediction-column --confidence-column "
    "--ignore-label --decision --pattern --raw-dir --class-map --class-column --group-column "
    "--level --reduce --combine-folds --task --time-column --event-column --censored-column "
    "--risk-column --higher-is-longer --id-column --patient-column --split-column --fold-column "
    "--slides-dir --viewer-url"
)
SHAPING = (
    "-m --metric --rows --columns --over --average --slice --operating-point --fit-on --reference "
    "--by"
)
PRINTING, PICKING = "--format -o --output", "-m --metric --average --run --baseline --slice"
FLAGS = {
    "serve": f"{READING} --port --no-browser --share --host --token --base-path --public-url "
    "--no-token",
    "layout": f"{READING} {PRINTING}",
    "runs": f"{READING} {PRINTING}",
    "table": f"{READING} {PRINTING} {SHAPING}",
    "metrics": f"{READING} {PRINTING} -m --metric --write --overwrite --scheduler",
    "classify": f"{READING} {PRINTING} --holdout",
    "thresholds": f"{READING} {PRINTING} --rule --target --temperature --set --run -k --holdout",
    "counts": f"{READING} {PRINTING} --per --run --scheduler",
    "compare": f"{READING} {PRINTING} {PICKING} --with-thresholds",
    "check": f"{READING} {PRINTING}",
    "report": f"{READING} {PICKING} --pseudonyms -o --output",
    "export": f"{READING} {SHAPING} --examples --example -o --output",
    "demo": "",
}
JSON_KEYS = {
    "layout": "file sheet holds runs reason",
    "runs": "run path name task status settings objective value higher_is_better rank saved "
    "experiment group error",
    "table -m auroc": "row column metric runs n samples mean sd low high best tied_with_best "
    "mean_rank fewer_runs compared caption level recomputed cut_off optimistic by group "
    "difference difference_low difference_high",
    "metrics": "run path status metrics",
    "classify": "run path status scores n n_out_of_distribution accuracy macro_f1 weighted_f1 "
    "macro_precision macro_recall per_class ece nll brier temperature ece_after nll_after "
    "brier_after ece_cross_validated nll_cross_validated brier_cross_validated predicted accepted "
    "read_as name auroc pr_auc kappa kappa_quadratic mcc balanced_accuracy sensitivity "
    "specificity ppv npv",
    "thresholds --run linear": "run path temperature thresholds",
    "compare -m accuracy --baseline linear": "run path name group n value low high tied_with_best "
    "difference difference_low difference_high p",
    "counts": "period bins volume_ml counts per_ml bins_with_volume volume_from flags series run",
    "check": "severity run file cause remedy code",
}
URL_PARAMETERS = (
    "among average baseline by classes columns decision file flat imported k label labels metric "
    "outcome page pinned predicted query read rows rule run sample scale set set_for show slice "
    "sort split t target task temperature thresholds token view where hit more order zoom "
    "experiment over row column pattern pool groups series per cut period fix to level reduce "
    "tasks risk_groups operating_point fit_on reference positive mode of set_at path note size "
    "score since"
)


def outline(function):
    if isinstance(function, property):
        return None
    parameters = inspect.signature(function).parameters.values()
    named = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
    rest = [each.name for each in parameters if each.name not in named]
    return " ".join(rest + ["*"] * bool(named) + named)


def test_python_names_and_signatures():
    assert pathforge_core.__all__ == ["InputError", "Project", "Run", "figures", "open_project"]
    found = {"open_project": pathforge_core.open_project}
    for owner in ("Project", "Run"):
        members = vars(getattr(pathforge_core, owner)).items()
        found |= {f"{owner}.{name}": member for name, member in members if name[0] != "_"}
    figures = pathforge_core.figures
    found |= {f"figures.{name}": getattr(figures, name) for name in figures.__all__}
    assert {name: outline(member) for name, member in found.items()} == SIGNATURES


def test_commands_and_flags_are_pinned_and_documented():
    manual = "".join(
        (REPOSITORY / f"docs/reference/{x}.md").read_text() for x in ("commands", "options")
    )
    assert main.commands.keys() == FLAGS.keys()
    for name, command in main.commands.items():
        options = [each for each in command.params if isinstance(each, click.Option)]
        assert {flag for each in options for flag in each.opts} == set(FLAGS[name].split())
        assert [each.name for each in options if each.opts[0] not in manual] == []


@pytest.mark.parametrize("command", JSON_KEYS)
def test_json_keys(demo, command):
    name, *options = command.split()
    assert set(cli_json(name, demo, *options)[0]) == set(JSON_KEYS[command].split())


def test_page_paths_and_metric_names():
    pages = (
        "runs table compare labels confusion survival residuals queries slide thresholds "
        "calibration counts details files checks"
    )
    assert " ".join(PAGES) == pages
    assert {task.name: " ".join(task.metrics) for task in TASKS} == {
        "retrieval": "hit precision map ndcg mmv macro_f1 map_lenient map_trec mrr plurality "
        "map_pathobench mmv_pathobench",
        "classification": "accuracy macro_f1 weighted_f1 macro_precision macro_recall "
        "balanced_accuracy auroc kappa kappa_quadratic mcc pr_auc ece nll brier "
        "sensitivity specificity ppv npv",
        "trained": "loss accuracy balanced_accuracy f1 auroc pr_auc brier_score mae mse rmse r2 "
        "c_index td_auc",
        "survival": "c_index",
        "regression": "mae rmse r2 pearson_r spearman_r",
    }


def test_url_parameters_are_pinned_and_documented():
    folders = "pathforge_core/views", "pathforge_dashboard/widgets"
    source = "".join(file.read_text() for at in folders for file in (REPOSITORY / at).rglob("*.py"))
    by_name = r'(?:choices\.(?:one|several|number|texts?)|bound|query_params\.get\w*)\(\s*"(\w+)"'
    by_label = r'(?:pick|picks|typed|pairs|Menu|by_value|TextInput)\(\s*[^,\n]+,\s*"(\w+)"'
    script = (REPOSITORY / "pathforge_core/export/templates/gallery.js").read_text()
    found = {*re.findall(by_name, source), *re.findall(by_label, source), "token"}
    assert found | set(re.findall(r'given\.get\("(\w+)"', script)) == set(URL_PARAMETERS.split())
    manual = (REPOSITORY / "docs/reference/pages.md").read_text()
    assert [name for name in URL_PARAMETERS.split() if f"`{name}`" not in manual] == []


def test_run_ids_never_change(tmp_path):
    """Links hold these ids, so the way that they are made is part of the promise."""
    small_project(tmp_path, "a")
    (tmp_path / "project.json").write_text('{"project_name": "p", "created_at": "2026-01-01"}')
    (tmp_path / "eval_classification" / "Net 1").mkdir(parents=True)
    (tmp_path / "eval_classification" / "Net 1" / "predictions.csv").touch()
    assert [run.id for run in Workspace(tmp_path).catalog.runs] == ["net-1-1bbad8b9", "a-e7ab13aa"]


def test_the_examples_in_the_docs_run(demo, monkeypatch):
    examples = re.findall(
        r"```python\n(.*?)```", (REPOSITORY / "docs/reference/python.md").read_text(), re.DOTALL
    )
    monkeypatch.chdir(demo.parents[1])
    exec("\n".join(examples), names := {})
    assert len(examples) == 4
    assert names["figure"].data
    assert next(iter(names["project"])).id in names["project"]._repr_html_()


@pytest.mark.filterwarnings("ignore::UserWarning")  # The demo's season has a bead run.
@pytest.mark.parametrize("module", [api.opening, api.project, api.run, source])
def test_the_examples_in_docstrings_run(demo, monkeypatch, module):
    monkeypatch.chdir(demo.parents[1])
    names = {"open_project": api.open_project, "project": api.open_project(demo)}
    results = doctest.testmod(module, extraglobs=names)
    assert results.attempted
    assert not results.failed


@pytest.mark.parametrize(("command", "unloaded"), [("check", "streamlit"), ("metrics", "pandas")])
def test_commands_load_only_what_they_need(tmp_path, command, unloaded):
    small_project(tmp_path)
    program = [sys.executable, "-X", "importtime", "-m", "pathforge_dashboard"]
    done = subprocess.run(
        [*program, command, tmp_path, "--format", "json"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert not re.search(rf"\| +{unloaded}$", done.stderr, re.MULTILINE)
    assert re.search(r"\| +numpy$", done.stderr, re.MULTILINE)
