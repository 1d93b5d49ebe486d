import json
import pickle

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv

from pathforge_core import open_project
from pathforge_core.stats.concordance import ConcordanceOutcomes
from pathforge_core.tasks.survival.risk_groups import RiskGroups
from tests.conftest import cli, cli_json
from tests.pages import answer, serve, tables, visit, words
from tests.problems import codes_in


def cohort(size=80, seed=0, prefix="P"):
    rng = np.random.default_rng(seed)
    risk = rng.normal(size=size)
    to_event, to_censoring = rng.exponential(30 * np.exp(-risk)), rng.uniform(5, 60, size)
    return pd.DataFrame(
        {
            "patient": [f"{prefix}{at}" for at in range(size)],
            "time": np.minimum(to_event, to_censoring).round() + 1,
            "event": (to_event <= to_censoring).astype(int),
            "risk": (risk + rng.normal(size=size) / 2).round(1),
        }
    )


def c_index(table):
    return concordance_index_censored(table["event"] == 1, table["time"], table["risk"])[0]


def saved(table, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False)
    return path


def only_cell(path, *options):
    (cell,) = cli_json("table", path, *options)
    return cell


@given(
    st.lists(
        st.tuples(st.integers(0, 5), st.booleans(), st.sampled_from([0, 5e-9, 1, 2, 2.5])),
        min_size=2,
        max_size=40,
    )
)
def test_the_c_index_is_scikit_survivals_with_ties_and_under_weights(rows):
    time, event, risk = map(np.array, zip(*rows, strict=True))
    assume((event[:, None] & (time[:, None] < time)).any())
    outcomes = ConcordanceOutcomes.of(time.astype(float), event, risk)
    expected = concordance_index_censored(event, time, risk)[0]
    assert outcomes.value("micro") == pytest.approx(expected, abs=1e-9)

    weights = 1 + np.arange(len(rows)) % 3
    repeated = concordance_index_censored(*(each.repeat(weights) for each in (event, time, risk)))
    weigh = outcomes.weighted_value(np.arange(len(rows)), "micro")
    assert weigh(weights[:, None].astype(float))[0] == pytest.approx(repeated[0], abs=1e-9)


TABLE = cohort()
EVENT, RISK = TABLE["event"], TABLE["risk"]


@pytest.mark.parametrize(
    "columns",
    [
        {"time": "time", "event": EVENT, "risk": RISK},
        {"time": "survival_months", "censorship": 1 - EVENT, "risk": RISK},
        {"time": "OS.time", "OS": EVENT, "Hazard": RISK},
        {"time": "time", "status": EVENT + 1, "risk_score": RISK},
        {"time": "Days", "vital_status": EVENT.map({1: "Dead", 0: "Alive"}), "risk": RISK},
        {
            "time": "os_months",
            "os_status": EVENT.map({1: "1:DECEASED", 0: "0:LIVING"}),
            "risk": RISK,
        },
        {"time": "duration", "censored": EVENT == 0, "log_hazard": RISK},
        {"time": "time-y_true", "event-y_true": EVENT * 1.0, "time-y_pred": -RISK},
        {"time": "time", "event": EVENT, "pred_score": RISK, "cut_off=0.1": ""},
        {"time": "time", "event": EVENT, "censorship": 1 - EVENT, "risk": RISK, "loss": RISK**2},
    ],
    ids=lambda columns: ",".join(columns),
)
def test_each_tools_spelling_gives_the_same_c_index(tmp_path, columns):
    table = pd.DataFrame({"patient": TABLE["patient"], **columns, "time": TABLE["time"]})
    path = saved(table.rename(columns={"time": columns["time"]}), tmp_path / "model.csv")
    cell = only_cell(path)
    assert (cell["metric"], cell["level"]) == ("c_index", "patient")
    assert cell["mean"] == pytest.approx(c_index(TABLE), abs=1e-9)


def test_parallel_arrays_in_a_pickle_are_read(tmp_path):
    arrays = {
        "sample_ids": TABLE["patient"].tolist(),
        "all_risk_scores": RISK.to_numpy(),
        "all_event_times": TABLE["time"].to_numpy(),
        "all_censorships": 1.0 - EVENT.to_numpy(),
    }
    (tmp_path / "test_results.pkl").write_bytes(pickle.dumps(arrays))
    assert only_cell(tmp_path)["mean"] == pytest.approx(c_index(TABLE), abs=1e-9)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_plain_score_is_asked_about_and_no_answer_depends_on_the_c_index(tmp_path, sign):
    saved(TABLE.drop(columns="risk").assign(pred=sign * RISK), tmp_path / "model.csv")
    message = cli("table", tmp_path, exit_code=1).stderr
    assert "whether a higher pred means an earlier event or longer survival" in message
    assert yaml.safe_load(cli("layout", tmp_path).stdout)["files"][0]["higher_is_longer"] is None

    option = ["--risk-column", "pred"] if sign > 0 else ["--higher-is-longer"]
    assert only_cell(tmp_path, *option)["mean"] == pytest.approx(c_index(TABLE))
    flag = "no" if sign > 0 else "yes"
    (tmp_path / "dashboard.yaml").write_text(
        f"version: 1\ncolumns:\n  '*': {{higher_is_longer: {flag}}}"
    )
    assert only_cell(tmp_path)["mean"] == pytest.approx(c_index(TABLE))


def test_a_reversed_risk_is_reported_as_it_is_with_a_warning(tmp_path):
    path = saved(TABLE.assign(risk=-RISK), tmp_path / "model.csv")
    result = cli("table", path, "--format", "json")
    assert json.loads(result.stdout)[0]["mean"] == pytest.approx(1 - c_index(TABLE))
    assert "worse-than-chance" in codes_in(result.stderr)


def test_a_column_called_censor_is_asked_about(tmp_path):
    path = saved(TABLE.rename(columns={"event": "cens"}), tmp_path / "model.csv")
    assert "whether 1 in cens means an event" in cli("table", path, exit_code=1).stderr
    assert only_cell(path, "--event-column", "cens")["mean"] == pytest.approx(c_index(TABLE))
    flipped = c_index(TABLE.assign(event=1 - EVENT))
    assert only_cell(path, "--censored-column", "cens")["mean"] == pytest.approx(flipped)


def test_a_time_and_an_event_are_no_classifier_unless_the_user_says_so(tmp_path):
    path = saved(TABLE, tmp_path / "model.csv")
    options = "--label-column", "event", "--score-column", "risk"
    assert "--task classification" in cli("table", path, *options, exit_code=1).stderr
    cell = only_cell(path, *options, "--task", "classification", "-m", "auroc")
    pairs = stats.mannwhitneyu(RISK[EVENT == 1], RISK[EVENT == 0]).statistic
    assert cell["mean"] == pytest.approx(pairs / EVENT.sum() / (1 - EVENT).sum())


def test_a_classifier_that_logs_its_time_and_status_stays_one(tmp_path):
    table = {"y_true": EVENT, "y_pred": (RISK > 0) * 1, "time": TABLE["time"] / 7, "status": 1}
    assert only_cell(saved(pd.DataFrame(table), tmp_path / "model.csv"))["metric"] == "macro_f1"


def test_a_clinical_sheet_beside_the_results_is_no_run(tmp_path):
    saved(TABLE, tmp_path / "model.csv")
    saved(TABLE.drop(columns="risk").assign(bmi=20 + RISK), tmp_path / "clinical.csv")
    assert [run.task for run in open_project(tmp_path)] == ["survival"]


def test_faulty_rows_are_named(tmp_path):
    table = TABLE.copy()
    table.loc[3, "time"], table.loc[5, "risk"] = -2, np.nan
    result = cli("table", path := saved(table, tmp_path / "model.csv"), "--format", "json")
    assert "the time is negative (P3)" in result.stderr
    assert "the risk is missing (P5)" in result.stderr
    assert json.loads(result.stdout)[0]["mean"] == pytest.approx(c_index(TABLE.drop([3, 5])))

    table.loc[7, "event"] = 2
    assert "(P7: 2)" in cli("table", saved(table, path), exit_code=1).stderr


def test_a_fold_without_a_comparable_pair_has_no_value_and_is_named(tmp_path):
    folds = [cohort(30, fold, f"F{fold}-") for fold in range(3)]
    folds[1]["event"] = 0
    for number, fold in enumerate(folds):
        saved(fold, tmp_path / f"fold_{number}.csv")
    result = cli("table", tmp_path, "--format", "json")
    assert "(fold_1.csv). The c-index has no value" in result.stderr
    expected = (c_index(folds[0]) + c_index(folds[2])) / 2
    assert json.loads(result.stdout)[0]["mean"] == pytest.approx(expected)


def test_slides_are_averaged_by_patient_and_folds_are_pooled(tmp_path):
    folds = []
    for fold in range(2):
        slides = pd.concat([cohort(30, fold, f"F{fold}-")] * 2, ignore_index=True)
        slides["risk"] += np.random.default_rng(fold).normal(size=60)
        folds.append(slides.assign(slide=[f"S{fold}-{at}" for at in range(60)]))
        saved(folds[-1], tmp_path / f"fold_{fold}.csv")
    patients = pd.concat(folds).groupby("patient")[["time", "event", "risk"]]
    for reduction in ("mean", "max"):
        cell = only_cell(tmp_path, "--level", "patient", "--combine-folds", "--reduce", reduction)
        assert cell["mean"] == pytest.approx(c_index(patients.agg(reduction)))


@pytest.fixture
def shifted_folds(tmp_path):
    """Two folds whose risks lie far apart, and their patients by each fold's own median."""
    folds = [cohort(60, fold, f"F{fold}-").eval(f"risk = risk + {100 * fold}") for fold in (0, 1)]
    for number, fold in enumerate(folds):
        saved(fold, tmp_path / "model" / f"fold_{number}.csv")
    return pd.concat(fold.assign(high=fold["risk"] > fold["risk"].median()) for fold in folds)


def test_risk_groups_are_formed_within_folds_and_agree_with_other_libraries(
    tmp_path, shifted_folds
):
    (run,) = serve(tmp_path, combine_folds=True).catalog.runs
    groups, table = RiskGroups.of(run.evaluate(), "median"), shifted_folds
    high, low = table[table["high"]], table[~table["high"]]

    times, survival = kaplan_meier_estimator(high["event"] == 1, high["time"])
    curve = groups.curves().query("group == 'High risk'").iloc[1:]
    assert curve["time"].tolist() == times.tolist()
    assert curve["survival"].to_numpy() == pytest.approx(survival)
    for row in groups.at_risk().query("group == 'Low risk'").itertuples():
        assert row.at_risk == (low["time"] >= row.time).sum()

    sides = [stats.CensoredData.right_censored(x["time"], x["event"] == 0) for x in (high, low)]
    assert groups.log_rank_p() == pytest.approx(stats.logrank(*sides).pvalue)
    outcome = Surv.from_arrays(table["event"] == 1, table["time"])
    cox = CoxPHSurvivalAnalysis(ties="efron").fit(table[["high"]].astype(float), outcome)
    assert groups.hazard_ratios()["hazard_ratio"][1] == pytest.approx(np.exp(cox.coef_[0]), 1e-6)


def test_the_kaplan_meier_page_opens_on_all_folds(tmp_path, shifted_folds):
    serve(tmp_path)
    page = visit("survival")
    assert "hazard ratio of" in answer(page)
    assert "within each of the 2 folds" in words(page)
    assert tables(page)[0]["Patients"].tolist() == list(np.bincount(shifted_folds["high"]))
    assert len(tables(visit("survival", risk_groups="tertiles"))[0]) == 3


def test_the_files_own_cut_off_divides_the_patients(tmp_path):
    table = TABLE.rename(columns={"risk": "pred_score"}).assign(**{"cut_off=0.7": ""})
    serve(saved(table, tmp_path / "patient-preds.csv"))
    sizes = tables(visit("survival", risk_groups="cut-off"))[0]["Patients"]
    assert sizes.tolist() == [(RISK <= 0.7).sum(), (RISK > 0.7).sum()]


def test_a_group_without_events_has_no_hazard_ratio(tmp_path):
    serve(saved(TABLE.assign(event=EVENT * (RISK.median() < RISK)), tmp_path / "model.csv"))
    assert "no finite hazard ratio" in answer(visit("survival"))


def test_mcats_pickles_give_the_papers_c_indices(samples):
    folder = samples / "trees" / "survival-pickles"
    expected = json.loads((folder / "expected.json").read_text())["c_index"]
    cells = cli_json("table", folder / "results")
    assert {f"{cell['row']}/{cell['column']}": cell["mean"] for cell in cells} == pytest.approx(
        {name: each["mean"] for name, each in expected.items()}, abs=1e-6
    )
    assert all(cell["low"] < cell["mean"] < cell["high"] for cell in cells)
    assert {run.status for run in open_project(folder / "results")} == {"verified"}


@pytest.mark.parametrize(
    "name", ["censorship-flag", "risk-direction", "slideflow-survival", "stamp-survival"]
)
def test_the_sample_layouts_need_no_option(samples, name):
    folder = samples / "layouts" / name
    right = json.loads((folder / "expected.json").read_text())["right"]["c_index"]
    cell = only_cell(folder / "input")
    assert (cell["mean"], cell["sd"]) == pytest.approx((right["mean"], right["sd"]), abs=1e-4)


@pytest.mark.parametrize("name", ["event_free", "no_event", "not_censored"])
def test_a_negated_name_for_the_event_is_asked_about(tmp_path, name):
    file = saved(cohort().rename(columns={"event": name}), tmp_path / "p.csv")
    assert (
        f"whether 1 in {name} means an event or censored" in cli("table", file, exit_code=1).stderr
    )


def test_a_time_that_only_those_with_an_event_have_is_refused(tmp_path):
    table = cohort()
    file = saved(table.assign(time=table["time"].where(table["event"] == 1)), tmp_path / "p.csv")
    assert "censored rows" in cli("table", file, exit_code=1).stderr
