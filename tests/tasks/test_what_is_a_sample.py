"""Totals, codes for missing values, reruns and respelled names, on synthetic files."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, mean_absolute_error, roc_auc_score

from tests.conftest import cli, cli_json
from tests.problems import codes_in
from tests.trees import auroc, cohort, predicted, save

RNG = np.random.default_rng(1)
SLIDES = predicted(cohort("T", 120), 1.5, 0).rename(columns={"id": "slide_id"})
BY_FOLD, SLIDES = SLIDES.groupby("fold"), SLIDES.drop(columns="fold")
PATIENTS = SLIDES.groupby("patient", as_index=False)[["label", "prob_0", "prob_1"]].mean()
TIME = RNG.uniform(5, 55, 120).round(1)
VALUES = SLIDES[["slide_id"]].assign(y_true=TIME, y_pred=(TIME + RNG.normal(0, 4, 120)).round(2))
SURVIVAL = SLIDES[["slide_id"]].assign(time=TIME, event=SLIDES["label"], risk=-VALUES["y_pred"])
NAMES = np.array(["low grade", "tumor"])
TOP = SLIDES[["slide_id"]].assign(
    y_true=NAMES[SLIDES["label"]], y_pred=NAMES[(SLIDES["prob_1"] > 0.5) * 1]
)


def c_index(rows):
    time, event, risk = (rows[name].to_numpy(float) for name in ("time", "event", "risk"))
    comes_first = (time[:, None] < time) | ((time[:, None] == time) & (event == 0))
    scores = (risk[:, None] > risk) + (risk[:, None] == risk) / 2
    return scores[comes_first & (event[:, None] == 1)].mean()


def mae(rows):
    return mean_absolute_error(rows["y_true"], rows["y_pred"])


def accuracy(rows):
    return accuracy_score(rows["y_true"], rows["y_pred"])


TASKS = [(SLIDES, auroc), (VALUES, mae), (SURVIVAL, c_index)]


def scored(folder, rows, metric, *options):
    """Return the number of samples and the value, for ``rows`` or for the files in ``folder``."""
    if rows is not None:
        save(folder / "predictions.csv", rows)
    (cell,) = cli_json("table", folder, "-m", metric, *options)
    return cell["samples"], pytest.approx(cell["mean"])


def refusal(folder, rows, *options):
    if rows is not None:
        save(folder / "predictions.csv", rows)
    return cli("table", folder, *options, exit_code=1).stderr


@pytest.mark.parametrize(("rows", "metric"), TASKS)
@pytest.mark.parametrize(
    "summaries",
    [
        {"Total": "sum"},
        {"mean": "mean", "SD": "std"},
        {"Gesamt": "sum"},
        {"Mittelwert": "mean"},
        {"": "mean"},
    ],
)
def test_a_total_or_a_mean_is_no_sample(tmp_path, rows, metric, summaries):
    numbers = rows.select_dtypes("number")
    more = [{"slide_id": title, **numbers.agg(how).round(3)} for title, how in summaries.items()]
    saved = pd.concat([rows, pd.DataFrame(more)])
    assert scored(tmp_path, saved, metric.__name__) == (120, metric(rows))
    assert "a total or a mean is no sample (row 122" in cli("table", tmp_path).stderr


def test_a_class_or_a_patient_may_have_the_name_of_a_statistic(tmp_path):
    rows = TOP.replace({"tumor": "average", "T-s3": "SD"})
    assert scored(tmp_path, rows, "accuracy") == (120, accuracy(TOP))
    assert scored(tmp_path, rows.drop(columns="slide_id"), "accuracy") == (120, accuracy(TOP))


@pytest.mark.parametrize(
    ("rows", "metric", "column", "code"),
    [
        (VALUES, mae, "y_true", -999),
        (VALUES, mae, "y_pred", 9999),
        (SURVIVAL, c_index, "risk", -999),
        (SURVIVAL, c_index, "time", 999),
        (TOP.replace({"low grade": "0", "tumor": "1"}), accuracy, "y_true", "-999"),
        (TOP, accuracy, "y_true", "NA"),
    ],
)
def test_a_code_for_a_missing_value_is_left_out(tmp_path, rows, metric, column, code):
    marked = rows.assign(**{column: rows[column].mask(rows.index < 3, code)})
    assert scored(tmp_path, marked, metric.__name__) == (117, metric(rows[3:]))


def test_999_days_are_a_time(tmp_path):
    rows = SURVIVAL.assign(time=np.append(999, TIME[1:] * 30))
    assert scored(tmp_path, rows, "c_index") == (120, c_index(rows))


def test_an_infinite_predicted_time_is_the_lowest_risk(tmp_path):
    median = VALUES["y_pred"].mask(VALUES["y_pred"] > 25, np.inf)
    rows = SURVIVAL.drop(columns="risk").assign(predicted_time=median)
    assert scored(tmp_path, rows, "c_index") == (120, c_index(rows.assign(risk=-median)))
    (cell,) = cli_json("table", tmp_path)
    assert cell["low"] < cell["mean"] < cell["high"]


def test_an_infinite_logit_is_a_probability_of_one(tmp_path):
    chance = SLIDES["prob_1"].mask(SLIDES["prob_1"] > 0.85, 1)
    with np.errstate(divide="ignore"):
        rows = SLIDES[["slide_id", "label"]].assign(logit=np.log(chance / (1 - chance)))
    assert scored(tmp_path, rows, "auroc") == (120, roc_auc_score(rows["label"], chance))


def test_an_infinite_error_is_not_left_out(tmp_path):
    rows = VALUES.assign(y_pred=VALUES["y_pred"].mask(VALUES.index == 7, np.inf))
    assert "y_pred is infinite in 1 row, and so is the error (T-s7)" in refusal(tmp_path, rows)


def test_days_are_not_pooled_with_months(tmp_path):
    for fold, (name, scale) in enumerate({"os_months": 1, "os_days": 30}.items()):
        rows = SURVIVAL[fold::2].assign(time=TIME[fold::2] * scale).rename(columns={"time": name})
        save(tmp_path / f"fold_{fold}.csv", rows)
    assert "their columns are os_months, os_days" in refusal(tmp_path, None, "--combine-folds")
    by_fold = [c_index(SURVIVAL[fold::2]) for fold in (0, 1)]
    assert scored(tmp_path, None, "c_index") == (120, np.mean(by_fold))


def stale(rows):
    return rows.assign(prob_0=rows["prob_1"], prob_1=rows["prob_0"])


TILES = SLIDES.loc[SLIDES.index.repeat(5)]
RERUNS = {
    "aborted": pd.concat([stale(SLIDES[:15]), SLIDES]),
    "one row": pd.concat([SLIDES, stale(SLIDES[-1:])]),
    "five times": pd.concat([SLIDES, *[stale(SLIDES)] * 4]),
    "sorted": pd.concat([SLIDES, stale(SLIDES)]).sort_values("slide_id"),
    "shuffled": pd.concat([SLIDES, stale(SLIDES)]).sample(frac=1, random_state=0),
    "respelled": pd.concat([SLIDES, stale(SLIDES[:2]).replace("T-s", "t-S", regex=True)]),
    "in another order": pd.concat([SLIDES, stale(SLIDES[::-1])])
    .drop(columns="patient")
    .rename(columns={"slide_id": "id"}),
    "tiles": pd.concat([stale(TILES[:50]), TILES]),
    "numbered tiles": pd.concat([stale(TILES[:5]), TILES]).assign(tile=np.arange(605) % 5),
    "patients": pd.concat([stale(PATIENTS[:15]), PATIENTS]),
}


@pytest.mark.parametrize("level", [[], ["--level", "slide"], ["--level", "patient"]])
@pytest.mark.parametrize("rerun", RERUNS)
def test_the_rows_of_a_rerun_are_not_averaged_in(tmp_path, rerun, level):
    assert "rerun" in codes_in(refusal(tmp_path, RERUNS[rerun], *level))


@pytest.mark.parametrize(("rows", "metric"), [*TASKS, (PATIENTS, auroc), (TOP, accuracy)])
def test_equal_rows_count_once(tmp_path, rows, metric):
    twice = pd.concat([rows[:15], rows])
    assert scored(tmp_path, twice, metric.__name__) == (len(rows), metric(rows))


def test_the_parts_of_a_sample_are_no_rerun(tmp_path):
    tiles = predicted(TILES, 1.5, 1).sample(frac=1, random_state=0)
    slides = tiles.groupby("slide_id")[["label", "prob_1"]].mean()
    assert scored(tmp_path, tiles, "auroc", "--level", "slide") == (120, auroc(slides))
    by_patient = SLIDES.drop(columns="slide_id")
    assert scored(tmp_path, by_patient, "auroc", "--level", "patient") == (60, auroc(PATIENTS))
    numbered_in_each_fold = by_patient.assign(id=np.arange(120) % 40)
    assert scored(tmp_path, numbered_in_each_fold, "auroc") == (120, auroc(SLIDES))


def retyped(texts, step=3):
    return texts.mask(texts.index % step == 0, texts.str.swapcase().str.replace(" ", "  "))


NAMED = SLIDES.assign(label=TOP["y_true"]).rename(
    columns={"prob_0": "prob_low grade", "prob_1": "prob_tumor"}
)


@pytest.mark.parametrize("rows", [NAMED, NAMED.drop(columns="prob_low grade")])
def test_case_and_spacing_make_no_other_label_or_patient(tmp_path, rows):
    typed = rows.assign(label=retyped(rows["label"]), patient=retyped(rows["patient"]))
    assert scored(tmp_path, typed, "auroc", "--level", "patient") == (60, auroc(PATIENTS))


def test_case_makes_no_other_class_without_scores(tmp_path):
    typed = TOP.assign(y_true=retyped(TOP["y_true"]))
    assert scored(tmp_path, typed, "accuracy") == (120, accuracy(TOP))


def test_classes_that_the_model_tells_apart_stay_apart(tmp_path):
    letters = TOP.replace({"low grade": "a", "tumor": "A"})
    assert scored(tmp_path, letters, "accuracy") == (120, accuracy(TOP))
    rows = SLIDES.assign(label=letters["y_true"], pred=letters["y_pred"])
    rows = rows.rename(columns={"prob_0": "prob_a", "prob_1": "prob_A"})
    assert scored(tmp_path, rows, "auroc") == (120, auroc(SLIDES))


def shouted(rows):
    texts = {name: rows[name].str.upper() for name in ("slide_id", "patient", "label")}
    return rows.assign(**texts).rename(columns=str.upper)


def test_folds_may_spell_their_classes_differently(tmp_path):
    save(tmp_path / "fold_0.csv", NAMED[:60])
    save(tmp_path / "fold_1.csv", shouted(NAMED[60:]))
    assert scored(tmp_path, None, "auroc", "--combine-folds") == (120, auroc(SLIDES))


@pytest.mark.parametrize("metric", ["auroc", "macro_f1", "sensitivity"])
def test_runs_that_spell_ids_and_labels_differently_are_compared(tmp_path, metric):
    save(tmp_path / "a.csv", NAMED)
    save(tmp_path / "b.csv", shouted(NAMED))
    cells = cli_json("table", tmp_path, "-m", metric, "--positive-class", "tumor")
    first, second = ({key: cell[key] for key in ("mean", "low", "compared")} for cell in cells)
    assert first == second
    assert first["compared"]


def test_a_clinical_sheet_is_joined_whatever_its_case(tmp_path):
    sex = pd.Series(np.where(PATIENTS.index < 24, "male", "female"))
    save(
        tmp_path / "sheet.csv",
        pd.DataFrame({"patient": retyped(PATIENTS["patient"], 2), "sex": retyped(sex)}),
    )
    save(tmp_path / "p.csv", SLIDES)
    options = "--annotations", tmp_path / "sheet.csv", "--by", "sex"
    cells = cli_json("table", tmp_path / "p.csv", *options)
    assert {cell["group"]: cell["samples"] for cell in cells[1:]} == {"male": 48, "female": 72}


@pytest.mark.parametrize("name", ["T-p0", "t-P0"])
def test_folds_that_share_one_patient_are_pooled_and_name_them(tmp_path, name):
    again = stale(SLIDES[:1]).assign(slide_id="extra", patient=name)
    for fold, rows in BY_FOLD:
        rows = rows.drop(columns="fold")
        save(tmp_path / f"fold_{fold}.csv", pd.concat([rows, again]) if fold == 1 else rows)
    options = "--level", "patient", "--combine-folds"
    expected = PATIENTS.copy()
    expected.loc[0, "prob_1"] = (PATIENTS["prob_1"][0] + again["prob_1"][0]) / 2
    assert scored(tmp_path, None, "auroc", *options) == (60, auroc(expected))
    for each in (options, options[2:], ()):
        assert "1 patient in more than one fold (T-p0)" in cli("table", tmp_path, *each).stderr


def test_folds_that_overlap_in_part_are_counted_rightly(tmp_path):
    for fold, start in enumerate((0, 30, 60)):
        save(tmp_path / f"fold_{fold}.csv", SLIDES[start : start + 40])
    said = refusal(tmp_path, None, "--combine-folds")
    assert "of 100 samples, 20 are in more than one fold and 0 in all (T-s30," in said


def test_a_patient_in_two_cohorts_is_named(tmp_path):
    external = predicted(cohort("E", 80), 1, 0).drop(columns="fold")
    for method in ("a", "b"):
        save(tmp_path / method / "tcga.csv", SLIDES)
        save(tmp_path / method / "cptac.csv", external)
    assert "share" not in cli("table", tmp_path).stderr
    for method in ("a", "b"):
        save(tmp_path / method / "cptac.csv", external.replace("E-p3", "t-p7"))
    for options in ([], ["--reference", "tcga"], ["--level", "patient"]):
        said = cli("table", tmp_path, *options).stderr.lower()
        assert said.count("cptac and tcga share 1 patient (t-p7)") == 1


def test_subgroups_that_only_case_tells_apart_stay_apart(tmp_path):
    rows = SLIDES.assign(genotype=np.repeat(["AA", "Aa", "aa"], 40), sex=["F", "f", "M"] * 40)
    save(tmp_path / "p.csv", rows)
    cells = cli_json("table", tmp_path, "-m", "auroc", "--by", "genotype", "--by", "sex")
    expected = {name: auroc(own) for name, own in rows.groupby("genotype")}
    expected |= {name: auroc(own) for name, own in rows.groupby(rows["sex"].str.upper())}
    assert {c["group"]: c["mean"] for c in cells if c["group"]} == pytest.approx(expected)


def only_cell(folder, metric, *options):
    (cell,) = cli_json("table", folder, "-m", metric, *options)
    return cell["samples"], cell["mean"]


@pytest.mark.parametrize(
    "titles",
    [
        {"Site A Total": "sum", "Grand Total": "sum"},
        {"Total (n=120)": "sum", "Std. dev.": "std"},
        {"Gesamt": "sum", "Mittelwert": "mean"},
        {"mean": "mean", "25%": "median", "max": "max"},
        {"Median": "median"},
    ],
)
def test_several_rows_of_statistics_are_no_samples(tmp_path, titles):
    rows = [VALUES[["y_true", "y_pred"]].agg(name) for name in titles.values()]
    statistics = pd.DataFrame(rows).assign(slide_id=[*titles])
    save(tmp_path / "p.csv", pd.concat([VALUES, statistics]))
    assert only_cell(tmp_path, "mae") == (120, pytest.approx(mae(VALUES)))


@pytest.mark.parametrize("name", ["SUM 14{}", "total gastrectomy no. {}", "mean_{}"])
def test_ids_that_hold_such_a_word_are_samples(tmp_path, name):
    save(tmp_path / "p.csv", VALUES.assign(slide_id=list(map(name.format, range(120)))))
    assert only_cell(tmp_path, "mae") == (120, pytest.approx(mae(VALUES)))


@pytest.mark.parametrize(
    ("column", "codes"), [("y_true", [-999, -998, -888]), ("y_pred", [-99, -99, -99])]
)
def test_several_codes_in_one_column_are_all_missing(tmp_path, column, codes):
    rows = VALUES.assign(y_pred=VALUES["y_pred"] * 3 - 30)
    save(tmp_path / "p.csv", rows.assign(**{column: [*codes, *rows[column][3:]]}))
    assert only_cell(tmp_path, "mae") == (117, pytest.approx(mae(rows[3:])))


def test_thousands_with_a_point_are_not_taken_for_decimals_beside_a_risk(tmp_path):
    days = [f"{round(each * 40):,}".replace(",", ".") for each in TIME]
    save(tmp_path / "p.csv", SURVIVAL.assign(time=days))
    assert "unclear-decimal" in codes_in(cli("table", tmp_path, exit_code=1).stderr)


def test_folds_in_days_and_in_months_are_not_pooled_under_one_name(tmp_path):
    save(tmp_path / "fold_0.csv", SURVIVAL[:60])
    save(tmp_path / "fold_1.csv", SURVIVAL[60:].assign(time=(TIME[60:] * 30).round()))
    assert "units-differ" in codes_in(cli("table", tmp_path, "--combine-folds", exit_code=1).stderr)


def test_a_slides_few_cores_in_adjacent_rows_are_no_rerun(tmp_path):
    cores = predicted(SLIDES.loc[SLIDES.index.repeat(3)], 1.5, 1)
    save(tmp_path / "p.csv", cores)
    slides = cores.groupby("slide_id")[["label", "prob_1"]].mean()
    assert only_cell(tmp_path, "auroc", "--level", "slide") == (120, pytest.approx(auroc(slides)))
