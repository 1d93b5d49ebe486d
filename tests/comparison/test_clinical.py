"""Operating points, reference cohorts and subgroups, against scikit-learn and plain sums."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix, roc_auc_score, roc_curve

from pathforge_core import InputError, open_project
from pathforge_core.model.operating_point import OperatingPoint
from tests import trees
from tests.conftest import cli, cli_json
from tests.pages import answer, serve, tables, visit, words
from tests.problems import codes_in

MEASURES = ["sensitivity", "specificity", "ppv", "npv"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Five folds on test, and each fold's model on all of external, whose scores are shifted."""
    root, parts = tmp_path_factory.mktemp("study") / "results", []
    test, external = trees.cohort("test", 300), trees.cohort("external", 120)
    for method, skill in {"good": 2.5, "poor": 1.0}.items():
        for fold, rows in test.groupby("fold"):
            for name, cohort in {"test": rows, "external": external}.items():
                own = trees.predicted(cohort.drop(columns="fold"), skill, (method, fold, name))
                risk = own["prob_1"] ** (2 if name == "external" else 1)
                own = own.assign(prob_0=1 - risk, prob_1=risk)
                trees.save(root / method / name / f"fold_{fold}.csv", own)
                parts.append(own.assign(method=method, cohort=name, fold=fold))
    patients = pd.concat([test, external])["patient"].unique()
    rng = np.random.default_rng(0)
    sheet = {"Patient ID": patients, "Sex": rng.choice(["F", "M"], len(patients))}
    sheet["Age"] = np.where(
        rng.random(len(patients)) < 0.1, None, rng.integers(40, 90, len(patients))
    )
    sheet["site"] = ["tiny"] * 4 + ["large"] * (len(patients) - 4)
    pd.DataFrame(sheet).to_excel(root.parent / "clinical.xlsx", index=False)
    clinical = pd.DataFrame(sheet).rename(columns={"Patient ID": "patient"})
    return root, pd.concat(parts).merge(clinical)


def by_patient(rows):
    return rows.groupby("patient").agg(
        {"label": "first", "prob_1": "mean", "Sex": "first", "Age": "first"}
    )


def measures(rows, cut_off):
    tn, fp, fn, tp = confusion_matrix(rows["label"], rows["prob_1"] >= cut_off - 1e-12).ravel()
    return [tp / (tp + fn), tn / (tn + fp), tp / (tp + fp), tn / (tn + fn)]


def sensitive_cut_off(rows, target):
    _, sensitivity, cuts = roc_curve(rows["label"], rows["prob_1"], drop_intermediate=False)
    return cuts[sensitivity >= target - 1e-9][0]


def with_clinical_sheet(root):
    return "--annotations", root.parent / "clinical.xlsx", "--level", "patient", "--combine-folds"


def table(*arguments):
    return pd.DataFrame(cli_json("table", *arguments))


@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 9)), min_size=2, max_size=30).filter(
        lambda rows: len({is_positive for is_positive, _ in rows}) == 2
    ),
    st.sampled_from([0.1, 0.5, 0.8, 0.95, 1]),
)
def test_a_fitted_cut_off_is_the_one_on_scikit_learns_curve(rows, target):
    truth, risks = np.array([row[0] for row in rows]), np.array([row[1] / 9 for row in rows])
    fpr, tpr, cuts = roc_curve(truth, risks, drop_intermediate=False)

    def fitted(*point):
        return OperatingPoint(*point).fit(risks, truth)

    assert fitted("sensitivity", target) == cuts[tpr >= target - 1e-9][0]
    lowest = cuts[1 - fpr >= target - 1e-9][-1]
    assert list(risks >= fitted("specificity", target)) == list(risks >= lowest)
    youden = (tpr - fpr)[list(cuts).index(fitted("youden"))]
    assert youden == pytest.approx((tpr - fpr).max())


@pytest.mark.parametrize("text", ["sensitivity=95", "ppv=0.9", "1.5", "sensitivity=0", "high"])
def test_an_impossible_operating_point_is_refused(study, text):
    result = cli("table", study[0], "--operating-point", text, exit_code=1)
    assert "is no operating point" in result.stderr


def test_each_row_is_fitted_on_one_cohort_and_scored_on_all(study):
    root, rows = study
    options = "--level", "patient", "--combine-folds", "--fit-on", "test"
    cells = table(root, *options, "--operating-point", "sensitivity=0.95")
    assert list(cells["row"].unique()) == ["good", "poor"]
    for (method, cohort), own in cells.groupby(["row", "column"]):
        model = rows[rows["method"] == method]
        cut_off = sensitive_cut_off(by_patient(model[model["cohort"] == "test"]), 0.95)
        assert list(own["metric"]) == MEASURES
        assert list(own["cut_off"]) == pytest.approx([cut_off] * 4)
        expected = measures(by_patient(model[model["cohort"] == cohort]), cut_off)
        assert list(own["mean"]) == pytest.approx(expected)
        assert ((own["low"] <= own["mean"]) & (own["mean"] <= own["high"])).all()
        assert set(own["optimistic"]) == {cohort == "test"}
    assert "Intervals take the cut-off as given." in cells["caption"][0]
    assert not cells.query("metric == 'sensitivity' and column == 'test'")["best"].any()


def test_with_folds_apart_each_folds_model_has_its_own_cut_off(study):
    root, rows = study
    cells = open_project(root).summary_table(
        MEASURES, operating_point="sensitivity=0.9", fit_on="test"
    )
    expected = [
        measures(
            fold.query("cohort == 'external'"),
            sensitive_cut_off(fold.query("cohort == 'test'"), 0.9),
        )
        for _, fold in rows.query("method == 'good'").groupby("fold")
    ]
    own = cells.query("row == 'good' and column == 'external'")
    assert list(own["mean"]) == pytest.approx(np.mean(expected, axis=0))


def test_columns_that_are_other_models_do_not_share_a_cut_off(tmp_path):
    cut_offs, cohort = {}, trees.cohort("c").drop(columns="fold")
    for encoder in ("uni", "ctp"):
        for head in ("abmil", "mean"):
            rows = trees.predicted(cohort, 2, (encoder, head))
            trees.save(tmp_path / encoder / head / "predictions.csv", rows)
            cut_offs[encoder, head] = sensitive_cut_off(rows, 0.9)
    cells = table(tmp_path, "--operating-point", "sensitivity=0.9", "-m", "specificity")
    assert sorted(cells["cut_off"]) == pytest.approx(sorted(cut_offs.values()))
    assert cells["optimistic"].all()


def test_a_cut_off_can_be_fitted_on_a_files_validation_rows(tmp_path):
    rows = trees.predicted(trees.cohort("c"), 2, 0)
    rows["split"] = np.where(rows.pop("fold") < 2, "val", "test")
    trees.save(tmp_path / "p.csv", rows)
    cells = table(tmp_path, "--operating-point", "sensitivity=0.9", "--fit-on", "val")
    cut_off = sensitive_cut_off(rows.query("split == 'val'"), 0.9)
    assert list(cells["mean"]) == pytest.approx(measures(rows.query("split == 'test'"), cut_off))
    assert not cells["optimistic"].any()


def test_the_cohort_to_fit_on_is_never_guessed_by_a_command(study):
    result = cli("table", study[0], "--operating-point", "youden", exit_code=1)
    assert "Give --fit-on one of external, test." in result.stderr
    with pytest.raises(InputError, match="No column of the table is the cohort 'cptac'"):
        open_project(study[0]).summary_table("auroc", reference="cptac")


def test_a_difference_between_cohorts_has_an_unpaired_interval(study):
    root, rows = study
    cells = table(
        root, "-m", "auroc", "--level", "patient", "--combine-folds", "--reference", "test"
    )
    poor = cells.query("row == 'poor'").set_index("column")
    areas = {
        name: trees.auroc(by_patient(own))
        for name, own in rows.query("method == 'poor'").groupby("cohort")
    }
    external = poor.loc["external"]
    assert external["difference"] == pytest.approx(areas["external"] - areas["test"])
    assert pd.isna(poor.loc["test", "difference"])
    independent = np.hypot(*(poor["high"] - poor["low"]))
    width = external["difference_high"] - external["difference_low"]
    assert width == pytest.approx(independent, rel=0.15)


def test_a_patient_in_two_cohorts_is_named(tmp_path):
    for name in ("test", "external"):
        rows = trees.predicted(trees.cohort(name, 60), 2, name).drop(columns="fold")
        rows.loc[:1, "patient"] = "twice"
        trees.save(tmp_path / "uni" / f"{name}.csv", rows)
    warnings = cli("table", tmp_path, "--reference", "test").stderr
    assert "external and test share 1 patient (twice)" in warnings


def test_subgroups_come_from_a_clinical_sheet_by_patient(study):
    root, rows = study
    options = with_clinical_sheet(root)
    arguments = root, *options, "-m", "auroc", "--by", "sex", "--by", "AGE:60"
    assert "warning" not in cli("table", root, *options).stderr
    cells = table(*arguments).query("row == 'good' and column == 'test'")
    patients = by_patient(rows.query("method == 'good' and cohort == 'test'"))
    age = patients["Age"].astype(float)
    groups = {"F": patients["Sex"] == "F", "M": patients["Sex"] == "M", "under 60": age < 60}
    groups |= {"60 or more": age >= 60, "(missing)": age.isna()}
    assert cells["group"].isna().sum() == 1
    own = cells.dropna(subset="group")
    assert list(own["group"]) == list(groups)
    assert list(own["samples"]) == [chosen.sum() for chosen in groups.values()]
    assert list(own["mean"]) == pytest.approx([trees.auroc(patients[at]) for at in groups.values()])
    assert "exploratory" in cells["caption"].iloc[0]
    printed = pd.read_csv(io.StringIO(cli("table", *arguments, "--format", "csv").stdout))
    women = printed.query("Row == 'good' and Column == 'test' and Subgroup == 'F'").iloc[0]
    assert women["Events"] == patients.loc[groups["F"], "label"].sum()


def test_numbers_are_banded_by_tertiles_and_a_tiny_subgroup_gets_no_interval(study):
    root, _ = study
    arguments = root, "--annotations", root.parent / "clinical.xlsx", "--combine-folds"
    arguments += "-m", "accuracy", "--by", "age", "--by", "site"
    cells = table(*arguments).query("row == 'good'")
    sizes = cells.query("by == 'age' and group != '(missing)'").groupby("group")["samples"].sum()
    assert len(sizes) == 3
    assert sizes.max() < 1.3 * sizes.min()
    tiny = cells.query("group == 'tiny'")
    assert tiny["mean"].notna().all()
    assert tiny["low"].isna().all()
    assert "¶ Too small for a CI." in cli("table", *arguments).stdout


def test_a_subgroup_keeps_the_cut_off_of_its_whole_cohort(study):
    root, rows = study
    options = with_clinical_sheet(root)
    cells = table(
        root, *options, "--operating-point", "sensitivity=0.9", "--fit-on", "test", "--by", "sex"
    )
    patients = by_patient(rows.query("method == 'good' and cohort == 'test'"))
    expected = measures(patients.query("Sex == 'F'"), sensitive_cut_off(patients, 0.9))
    own = cells.query("row == 'good' and column == 'test' and group == 'F'")
    assert list(own["mean"]) == pytest.approx(expected)


def test_subgroups_of_a_regression_model(tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"patient": range(90), "y_true": rng.normal(size=90), "arm": [*"abc"] * 30})
    rows["y_pred"] = rows["y_true"] + rng.normal(size=90)
    trees.save(tmp_path / "p.csv", rows)
    cells = table(tmp_path, "-m", "mae", "--by", "arm").dropna(subset="group")
    errors = (rows["y_pred"] - rows["y_true"]).abs().groupby(rows["arm"]).mean()
    assert list(cells["mean"]) == pytest.approx(list(errors))


def test_the_yaml_and_the_link_are_twins_of_the_options(tmp_path):
    trees.write_tree(tmp_path)
    expected = table(tmp_path, "--operating-point", "youden", "--fit-on", "tcga", "-m", "ppv")
    serve(tmp_path)
    link = {"operating_point": "youden", "fit_on": "tcga", "metric": "ppv", "show": "ppv"}
    assert f"{expected['mean'][0]:.3f}" in str(tables(visit("table", **link))[0].values)
    (tmp_path / "dashboard.yaml").write_text(
        "version: 1\nmetrics: ppv\noperating_point: youden\nfit_on: tcga\n"
    )
    assert table(tmp_path).equals(expected)
    assert table(tmp_path, "--operating-point", "none")["cut_off"].isna().all()


def test_the_rarer_class_is_positive_unless_the_page_names_the_other(tmp_path):
    rows = trees.predicted(trees.cohort("c"), 2, 0).query("label == 0 or fold == 0")
    named = {"label": rows["label"].map({0: "MSS", 1: "MSI"}), "prob_MSI": rows["prob_1"]}
    trees.save(
        tmp_path / "p.csv", pd.DataFrame({"id": rows["id"], **named, "prob_MSS": rows["prob_0"]})
    )
    assert "Sensitivity for MSI" in cli("table", tmp_path, "-m", "sensitivity").stdout
    serve(tmp_path)
    sensitivity, specificity = measures(rows, 0.5)[:2]
    assert f"for MSI, sensitivity is {sensitivity:.2f}" in answer(visit("thresholds"))
    page = visit("thresholds", positive="MSS")
    assert f"for MSS, sensitivity is {specificity:.2f}" in answer(page)


def test_thresholds_opens_on_one_cut_off_with_each_cohorts_counts(study):
    root, rows = study
    serve(root)
    page = visit("thresholds", operating_point="0.3", where="method:good")
    counts = tables(page)[0].iloc[:, 1:].astype(int).to_numpy()
    expected = []
    for _, own in rows.query("method == 'good'").groupby("cohort"):
        slides = own.groupby("id")[["label", "prob_1"]].mean()
        expected += confusion_matrix(slides["label"], slides["prob_1"] >= 0.3)[::-1, ::-1].tolist()
    assert counts.tolist() == expected
    assert "Decision" not in [box.label for box in page.selectbox]
    assert "Choose thresholds by" in [
        box.label for box in visit("thresholds", rule="knee").selectbox
    ]


def test_a_threshold_under_a_half_is_pointed_to_the_operating_point(samples):
    folder = samples / "layouts" / "cut-off-below-half" / "input"
    idle = cli("classify", folder / "p.csv", "--thresholds", folder / "cut.txt")
    assert "--operating-point" in idle.stderr
    options = "--operating-point", "0.2", "--positive-class", "MSI", "-m", "sensitivity"
    assert list(table(folder / "p.csv", *options)["mean"]) == [1]


@pytest.mark.slow
def test_the_forest_plot_shows_the_weak_site_and_no_effect_of_sex(samples, tmp_path):
    if not (script := samples.parent / "make_study.py").exists():
        pytest.skip("The script that writes the synthetic study is not beside the samples.")
    subprocess.run([sys.executable, script, tmp_path], check=True, capture_output=True)
    serve(tmp_path / "results" / "msi", annotations=tmp_path / "clinical.xlsx")
    link = {"metric": "auroc", "level": "patient", "pool": "folds", "column": "test"}
    page = visit("table", **link, view="subgroups", by=["sex", "site"])
    finding = next(line for line in words(page).split(". ") if "CI excludes" in line)
    assert "site: TCGA-AG" in finding
    assert "sex:" not in finding
    folds = sorted((tmp_path / "results/msi/virchow2/abmil").glob("*/test_predictions.csv"))
    patients = (
        pd.concat(map(pd.read_csv, folds))
        .groupby("patient_id")
        .agg({"y_true": "first", "prob_MSI": "mean"})
    )
    assert f"{roc_auc_score(patients['y_true'] == 'MSI', patients['prob_MSI']):.3f}" in finding


@pytest.mark.parametrize(
    "column",
    [{"split": ["train", "test"]}, {"cohort": ["training", "validation"]}, {"fold": [0, 1]}],
)
def test_a_sheet_of_patients_changes_no_figure_and_one_of_slides_warns(tmp_path, column):
    rows = trees.predicted(trees.cohort("c", 80, 1), 1, 0).drop(columns="fold")
    trees.save(file := tmp_path / "results" / "p.csv", rows)
    for key in ("patient", "id"):
        sheet = rows[[key]].assign(**{name: values * 40 for name, values in column.items()})
        trees.save(tmp_path / f"{key}.csv", sheet)
    cells = table(file, "-m", "auroc", "--annotations", tmp_path / "patient.csv")
    assert cells[["mean", "samples", "n"]].values.tolist() == [
        [pytest.approx(trees.auroc(rows)), 80, 1]
    ]
    assert "annotated-splits" in codes_in(
        cli("table", file, "--annotations", tmp_path / "id.csv").stderr
    )


def test_a_column_that_is_mostly_zero_is_still_divided(tmp_path):
    rows = trees.predicted(trees.cohort("c", 80, 1), 1, 0).drop(columns="fold")
    trees.save(tmp_path / "p.csv", rows.assign(pack_years=[0] * 60 + list(range(5, 25))))
    cells = table(tmp_path, "--by", "pack_years").dropna(subset="group")
    assert cells[["group", "samples"]].values.tolist() == [["under 5", 60], ["5 or more", 20]]


def test_models_that_are_named_after_their_cohort_stay_rows(tmp_path):
    for name, cohort in {"tcga_test_sb": "a", "tcga_test_mb": "a", "cptac_sb": "b"}.items():
        rows = trees.predicted(trees.cohort(cohort, 60), 2, name).drop(columns="fold")
        trees.save(tmp_path / f"{name}.csv", rows)
    assert table(tmp_path)["row"].nunique() == 3
