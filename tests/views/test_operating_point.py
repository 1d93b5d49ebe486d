"""Whatever a page shows, a cut-off is the one that was fitted on the whole of its cohort."""

import html
import json
import re
from functools import partial

import pandas as pd
import pytest
from scipy.stats import binomtest, bootstrap
from sklearn.metrics import confusion_matrix, f1_score

from pathforge_core import open_project
from pathforge_core.confidence.cut_offs import AtCutOff
from tests import trees
from tests.builders import scored_runs_of
from tests.comparison.test_clinical import measures, sensitive_cut_off
from tests.conftest import cli, cli_json
from tests.pages import answer, markup, opened, rounded, serve, settled, tables, visit, words
from tests.problems import codes_in
from tests.widgets.test_waiting import hold  # noqa: F401

POINT = {"operating_point": "sensitivity=0.9", "fit_on": "test", "metric": "sensitivity"}


def predictions(method, cohort):
    """The external cohort's scores are shifted, so a cut-off refitted there is far off."""
    rows = trees.cohort(cohort, 160, per_patient=1).drop(columns="fold")
    rows = trees.predicted(rows, {"good": 2.5, "poor": 1}[method], (method, cohort))
    risk = rows["prob_1"] ** (3 if cohort == "external" else 1)
    return rows.assign(prob_0=1 - risk, prob_1=risk, site=f"{cohort} hospital")


CUT_OFF = sensitive_cut_off(predictions("good", "test"), 0.9)
EXTERNAL = predictions("good", "external")
SENSITIVITY = measures(EXTERNAL, CUT_OFF)[0]


@pytest.fixture(params=["files", "column"])
def folder(request, tmp_path):
    """The cohorts are in files of their own, or in a column of one file."""
    for method in ("good", "poor"):
        cohorts = {cohort: predictions(method, cohort) for cohort in ("test", "external")}
        if request.param == "column":
            rows = pd.concat(rows.assign(cohort=name) for name, rows in cohorts.items())
            trees.save(tmp_path / f"{method}.csv", rows)
        for name, rows in cohorts.items() if request.param == "files" else ():
            trees.save(tmp_path / method / f"{name}.csv", rows)
    serve(tmp_path)
    return tmp_path


def only_external(folder):
    return {"where" if (folder / "good").exists() else "slice": "cohort:external"}


def test_the_data_tell_a_refitted_cut_off_from_the_right_one():
    assert SENSITIVITY < 0.8


@pytest.mark.parametrize("narrowing", ["cohort", "subgroup", "cohorts as rows"])
def test_a_narrowed_table_keeps_the_cut_off_of_the_fitted_cohort(folder, narrowing):
    link = {
        "cohort": only_external(folder),
        "subgroup": {"slice": "site:external hospital"},
        "cohorts as rows": {"rows": "cohort"},
    }[narrowing]
    said = words(visit("table", **POINT, **link))
    assert f"{SENSITIVITY:.3f}" in said
    assert "a sensitivity of 0.9 on test" in said
    assert ("§" in said) == (narrowing == "cohorts as rows")


def test_the_command_keeps_it_under_a_subgroup(folder):
    options = "--operating-point", "sensitivity=0.9", "--fit-on", "test", "-m", "sensitivity"
    cells = cli_json("table", folder, *options, "--slice", "site=external hospital")
    (cell,) = (each for each in cells if each["row"].startswith("good"))
    assert (cell["mean"], cell["cut_off"]) == pytest.approx((SENSITIVITY, CUT_OFF))
    assert not cell["optimistic"]


def test_a_cell_leads_to_pages_at_its_cut_off(folder):
    (folder / "dashboard.yaml").write_text("version: 1\noperating_point: sensitivity=0.9")
    serve(folder)
    links = re.findall(r'data-changes="([^"]*)"', markup(visit("table", metric="sensitivity")))
    links = [json.loads(html.unescape(each)) for each in links]
    cells = (each for each in links if "/" in each)
    link = next(each for each in cells if "external" in str(each) and "poor" not in str(each))
    link = {name: value for name, value in link.items() if value and name != "/"}
    (ranking, *_) = tables(visit("runs", **link, metric="sensitivity"))
    assert ranking.filter(like="Sensitivity").iloc[0, 0] == rounded(SENSITIVITY)
    counts = confusion_matrix(EXTERNAL["label"], EXTERNAL["prob_1"] >= CUT_OFF)
    confusion = visit("confusion", **link)
    assert answer(confusion).startswith(f"{counts.trace()} of 160")
    assert f"The cut-off is {CUT_OFF:.3g}." in words(confusion)
    missed = visit("queries", **link, label="1", predicted="0")
    assert answer(missed).startswith(f"{counts[1, 0]} ")
    assert f"1 ({SENSITIVITY:.2f})" in answer(visit("labels", **link, metric="macro_recall"))


def test_thresholds_keeps_it_under_a_subgroup(folder):
    good = next(run for run in serve(folder).catalog.runs if "good" in run.path)
    page = visit("thresholds", **POINT, run=good.id, slice="site:external hospital")
    assert f"cut-off of {CUT_OFF:.3g} for 1, sensitivity is {SENSITIVITY:.2f}" in answer(page)


@pytest.mark.parametrize("page", ["table", "thresholds", "runs", "confusion"])
def test_no_other_cohort_stands_in_for_a_missing_one(tmp_path, page):
    trees.save(tmp_path / "good" / "external.csv", EXTERNAL)
    serve(tmp_path)
    said = words(visit(page, **POINT))
    assert "No column of the table is the cohort 'test'" in said
    assert not re.search(r"0\.\d\d\d|are correct", said)
    cli("table", tmp_path, "--operating-point", "youden", "--fit-on", "test", exit_code=1)


@pytest.mark.parametrize("page", ["thresholds", "confusion", "runs"])
def test_a_page_waits_for_the_cohort_that_its_cut_off_is_fitted_on(tmp_path, hold, page):  # noqa: F811
    for cohort in ("test", "external"):
        trees.save(tmp_path / "good" / f"{cohort}.csv", predictions("good", cohort))
    external = next(run for run in serve(tmp_path).catalog.runs if "external" in run.path)
    release = hold(lambda run: "test" in run.path)
    app = opened(page, **POINT, run=external.id).run()
    assert answer(app) == "This page will appear when all runs have been read."
    release.set()
    assert "will appear" not in answer(settled(app))


def test_no_run_is_shown_as_the_best_while_others_are_being_read(tmp_path, hold):  # noqa: F811
    for method in ("good", "poor"):
        trees.save(tmp_path / f"{method}.csv", predictions(method, "test"))
    poor = serve(tmp_path).catalog.runs[1]
    hold(lambda run: "good" in run.path)
    assert "will appear" in answer(opened("confusion").run())
    assert "are correct" in answer(opened("confusion", run=poor.id).run())


def test_another_file_of_the_fitted_patients_is_marked_as_optimistic_too(tmp_path):
    test = predictions("good", "test")
    cohorts = {"test": test, "external": EXTERNAL, "rescanned": test.assign(id=test["id"] + "b")}
    for name, rows in cohorts.items():
        trees.save(tmp_path / f"{name}.csv", rows)
    options = "--pattern", "{cohort}.csv", "--operating-point", "youden", "--fit-on", "test"
    marks = {cell["column"]: cell["optimistic"] for cell in cli_json("table", tmp_path, *options)}
    assert marks == {"test": True, "external": False, "rescanned": True}


def test_pages_and_commands_follow_the_operating_point_of_the_yaml(folder):
    (folder / "dashboard.yaml").write_text("version: 1\noperating_point: sensitivity=0.9")
    good = next(run for run in serve(folder).catalog.runs if "good" in run.path)
    counts = confusion_matrix(EXTERNAL["label"], EXTERNAL["prob_1"] >= CUT_OFF)
    page = visit("confusion", run=good.id, **only_external(folder))
    assert answer(page).startswith(f"{counts.trace()} of 160")
    assert "point-unused" in codes_in(cli("classify", folder).stderr)
    assert "--fit-on" in cli("compare", "-m", "sensitivity", folder, exit_code=1).stderr
    with (folder / "dashboard.yaml").open("a") as file:
        file.write("\nfit_on: test")
    subgroup = ["--slice", "cohort=external"] * (len(cli_json("runs", folder)) == 2)
    rows = cli_json("compare", "-m", "sensitivity", folder, *subgroup)
    assert next(row["value"] for row in rows if row["run"] == good.id) == pytest.approx(SENSITIVITY)


def test_the_interval_of_a_predictive_value_allows_for_the_prevalence(tmp_path):
    """With a sensitivity near 1 and few true negatives, PPV is little else than the prevalence."""
    truth, predicted = [1] * 48 + [0] * 272, [1] * 46 + [0] * 2 + [1] * 230 + [0] * 42
    trees.save(tmp_path / "m.csv", pd.DataFrame({"label": truth, "pred_label": predicted}))
    (cell,) = cli_json("table", tmp_path, "-m", "ppv")
    wilson = binomtest(46, 276).proportion_ci(method="wilson")
    assert (cell["low"], cell["high"]) == pytest.approx(tuple(wilson), abs=0.01)


def test_the_interval_of_macro_f1_is_that_of_a_bootstrap_of_the_whole_cohort(tmp_path):
    truth, predicted = [1] * 48 + [0] * 272, [1] * 46 + [0] * 2 + [1] * 160 + [0] * 112
    trees.save(tmp_path / "m.csv", pd.DataFrame({"label": truth, "pred_label": predicted}))
    (cell,) = cli_json("table", tmp_path, "-m", "macro_f1")
    macro_f1 = partial(f1_score, average="macro")
    plain = bootstrap((truth, predicted), macro_f1, paired=True, n_resamples=500, rng=0)
    assert (cell["low"], cell["high"]) == pytest.approx(tuple(plain.confidence_interval), abs=0.01)


def test_the_confidence_at_a_cut_off_is_the_probability_of_the_predicted_class(tmp_path):
    risks = [0.1, 0.3, 0.45, 0.9]
    trees.save(tmp_path / "x.csv", pd.DataFrame({"label": [0, 0, 1, 1], "prob_1": risks}))
    (scored,) = scored_runs_of(tmp_path)
    at_cut_off = AtCutOff(scored.run, scored.name, scored.scope, scored.summary, cut_off=0.4)
    decisions = at_cut_off.samples().predict(0).decisions
    assert decisions.predicted.tolist() == [0, 0, 1, 1]
    assert decisions.confidence == pytest.approx([0.9, 0.7, 0.45, 0.9])


@pytest.fixture
def saved_point(tmp_path):
    for method in ("good", "poor"):
        for cohort in ("test", "external"):
            trees.save(tmp_path / method / f"{cohort}.csv", predictions(method, cohort))
    (tmp_path / "dashboard.yaml").write_text(
        "version: 2\noperating_point: sensitivity=0.9\nfit_on: test\nmetrics: sensitivity\n"
    )
    return tmp_path


def test_a_runs_matrix_and_samples_in_python_are_at_the_files_operating_point(saved_point):
    run = open_project(saved_point)["good/external.csv"]
    is_positive = EXTERNAL["prob_1"] >= CUT_OFF
    matrix = run.confusion().pivot(index="label", columns="predicted", values="count")
    assert matrix.to_numpy().tolist() == confusion_matrix(EXTERNAL["label"], is_positive).tolist()
    assert run.queries()["correct"].sum() == (is_positive == EXTERNAL["label"]).sum()


def test_commands_state_the_files_operating_point_where_it_changes_their_values(saved_point):
    compared = cli("compare", saved_point, "-m", "accuracy", "--format", "markdown")
    for printed in (compared.stdout, compared.stderr, cli("runs", saved_point).stderr):
        assert "cut-off" in printed
    assert "cut-off" not in cli("compare", saved_point, "-m", "auroc").output


def test_the_fitted_measure_has_a_winner_only_on_other_cohorts(saved_point):
    ties = {
        row["path"]: row["tied_with_best"]
        for row in cli_json("compare", saved_point, "-m", "sensitivity")
    }
    assert {path for path in ties if ties[path] is None} == {"good/test.csv", "poor/test.csv"}
    serve(saved_point)
    fitted, external = (
        visit(where=f"cohort:{name}", show="sensitivity") for name in ("test", "external")
    )
    assert "no winner" in answer(fitted)
    assert "leads" in answer(external)
    assert [' best"' in markup(page) for page in (fitted, external)] == [False, True]


@pytest.mark.parametrize(
    ("line", "advice"), [("metric: auroc", "mean metrics?"), ("by: [age: 60]", '"age:60"')]
)
def test_a_slip_in_the_file_gets_the_right_spelling(saved_point, line, advice):
    (saved_point / "dashboard.yaml").write_text(f"version: 2\n{line}\n")
    assert advice in cli("table", saved_point, exit_code=1).stderr
