"""What a user's rule can say, and what inference takes or asks. All data here is synthetic."""

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.metrics import accuracy_score, mean_absolute_error, roc_auc_score

from pathforge_core import open_project
from tests import trees
from tests.builders import annotate, write_table
from tests.conftest import cli, cli_json

ROWS = trees.predicted(trees.cohort("c", 120, 2), 1.5, 0)
PLAIN = ROWS[["id", "label", "prob_1"]]
RNG = np.random.default_rng(0)


def with_rules(folder, *rules):
    (folder / "dashboard.yaml").write_text(yaml.safe_dump({"version": 2, "files": list(rules)}))
    return folder


def cells(folder, *options, metric="auroc"):
    return {(x["row"], x["column"]): x for x in cli_json("table", folder, "-m", metric, *options)}


def only_cell(folder, *options, metric="auroc"):
    (cell,) = cells(folder, *options, metric=metric).values()
    return cell


def test_a_later_rule_overrides_key_by_key_and_one_with_holds_starts_afresh(tmp_path):
    for name in "abc":
        trees.save(
            tmp_path / f"{name}.csv", PLAIN.assign(other=ROWS["prob_0"], second=1 - ROWS["label"])
        )
    with_rules(
        tmp_path,
        {"match": "{model}.csv", "columns": {"label": "second", "scores": "prob_1"}},
        {"match": "b.csv", "columns": {"scores": "other"}, "settings": {"model": "Ours"}},
        {"match": "c.csv", "holds": "predictions", "settings": {"model": "c"}},
    )
    right = trees.auroc(ROWS)
    values = {run.settings["model"]: run.value("auroc") for run in open_project(tmp_path)}
    assert values == pytest.approx({"a": 1 - right, "Ours": right, "c": right})


def test_the_saved_patterns_fit_runs_that_are_added_later(tmp_path):
    values = trees.write_tree(tmp_path)
    (later := tmp_path.parent / "later").mkdir()
    (tmp_path / "weak").rename(later / "weak")
    cli("layout", tmp_path, "-o", tmp_path / "dashboard.yaml")
    assert (
        "'{method}/{cohort}/fold_{fold}.csv'  # 20 files"
        in (tmp_path / "dashboard.yaml").read_text()
    )
    (later / "weak").rename(tmp_path / "weak")
    means = values.groupby(["method", "cohort"])["value"].mean().to_dict()
    assert {place: x["mean"] for place, x in cells(tmp_path).items()} == pytest.approx(means)
    assert "# 30 files" in cli("layout", tmp_path).stdout


def test_only_an_unedited_layout_is_replaced(tmp_path):
    trees.save(tmp_path / "p.csv", PLAIN)
    file = tmp_path / "dashboard.yaml"
    for _ in range(2):
        cli("layout", tmp_path, "-o", file)
    for own in (
        f"{file.read_text()}level: patient\n",
        file.read_text().replace("id: id", "id: none"),
        "version: 1\n",
    ):
        file.write_text(own)
        cli("layout", tmp_path, "-o", file, exit_code=2)
        assert file.read_text() == own
    cli("layout", tmp_path, "-o", tmp_path / "p.csv", exit_code=2)


def test_a_file_of_version_1_is_printed_as_version_2_with_its_other_keys(tmp_path):
    for method in ("x/a", "x/b[1]"):
        trees.save(
            tmp_path / method / "f1.csv",
            PLAIN.rename(columns={"prob_1": "s"}).assign(t=RNG.random(120)),
        )
    old = "version: 1\nnames: {a: A}\npattern: 'x/{net}/f{fold}.csv'\nmetrics: auroc\n"
    (tmp_path / "dashboard.yaml").write_text(
        old + "columns: {'x/a*': {scores: s}, 'x/b?1?/*': {scores: s}}"
    )
    before = cli_json("table", tmp_path)
    (tmp_path / "dashboard.yaml").write_text(cli("layout", tmp_path).stdout)
    assert cli_json("table", tmp_path) == before
    assert {x["row"]: x["mean"] for x in before} == pytest.approx(
        dict.fromkeys(["A", "b[1]"], trees.auroc(ROWS))
    )


def test_options_name_the_id_the_patient_the_split_and_the_fold(tmp_path):
    rows = ROWS.assign(part=np.where(ROWS.index < 20, "train", "test"))
    trees.save(tmp_path / "usual" / "p.csv", rows.rename(columns={"part": "split"}))
    names = {"id": "Probe", "patient": "Spender", "fold": "Runde", "part": "Teil"}
    trees.save(tmp_path / "own" / "p.csv", rows.rename(columns=names))
    options = [
        "--id-column=Probe",
        "--patient-column=Spender",
        "--fold-column=Runde",
        "--split-column=Teil",
    ]
    own, usual = only_cell(tmp_path / "own", *options), only_cell(tmp_path / "usual")
    keys = ("mean", "sd", "low", "high", "samples", "n")
    assert [own[key] for key in keys] == [usual[key] for key in keys]
    assert (own["samples"], own["n"]) == (100, 5)
    denied = only_cell(
        tmp_path / "usual", "--fold-column=none", "--split-column=none", "--patient-column=none"
    )
    assert (denied["mean"], denied["samples"], denied["n"]) == (
        pytest.approx(trees.auroc(ROWS)),
        120,
        1,
    )
    assert "resamples of samples" in denied["caption"]


def test_named_labels_need_no_scores(tmp_path):
    guess = (ROWS["prob_1"] > 0.4).astype(int)
    rows = ROWS[["id"]].assign(
        a=ROWS["label"], b=guess, probs_raw=ROWS["prob_1"], probs_smooth=RNG.random(120)
    )
    trees.save(tmp_path / "p.csv", rows)
    cell = only_cell(tmp_path, "--label-column", "a", "--prediction-column", "b", metric="accuracy")
    assert cell["mean"] == pytest.approx(accuracy_score(ROWS["label"], guess))


@pytest.mark.parametrize("score", ["y_pred{}", "percent_tiles_positive{}", "prob_{}"])
def test_numbered_true_columns_are_one_hot_labels(tmp_path, score):
    truth = {"y_true0": 1 - ROWS["label"], "y_true1": ROWS["label"]}
    scores = {score.format(at): ROWS[f"prob_{at}"] for at in (0, 1)}
    trees.save(tmp_path / "p.csv", ROWS[["id"]].assign(**truth, **scores))
    assert only_cell(tmp_path)["mean"] == pytest.approx(trees.auroc(ROWS))
    accuracy = accuracy_score(ROWS["label"], ROWS["prob_1"] > 0.5)
    assert only_cell(tmp_path, metric="accuracy")["mean"] == pytest.approx(accuracy)


def test_a_label_beside_a_time_may_be_an_event(tmp_path):
    time = RNG.exponential(20, 120).round(2)
    rows = pd.DataFrame({"time": time, "label": ROWS["label"], "pred": ROWS["prob_1"]})
    trees.save(tmp_path / "p.csv", rows)
    assert "--task survival" in cli("table", tmp_path, exit_code=1).stderr
    assert only_cell(tmp_path, "--task", "classification")["mean"] == pytest.approx(
        trees.auroc(ROWS)
    )
    is_pair = (time[:, None] < time) & (ROWS["label"].to_numpy()[:, None] == 1)
    is_pair |= (time[:, None] == time) & (
        ROWS["label"].to_numpy()[:, None] > ROWS["label"].to_numpy()
    )
    risk = ROWS["prob_1"].to_numpy()
    cell = only_cell(tmp_path, "--event-column=label", "--risk-column=pred", metric="c_index")
    assert cell["mean"] == pytest.approx((risk[:, None] > risk)[is_pair].mean())


def test_a_death_is_not_taken_for_the_event_of_another_endpoint(tmp_path):
    rows = {"PFS_MONTHS": RNG.exponential(20, 50), "vital_status": ["Dead", "Alive"] * 25}
    trees.save(tmp_path / "p.csv", pd.DataFrame(rows).assign(risk=RNG.random(50)))
    assert "the event of PFS_MONTHS" in cli("table", tmp_path, exit_code=1).stderr


def test_a_rule_states_the_decimal_mark_missing_codes_and_the_rows_to_read(tmp_path):
    true = RNG.integers(1100, 9000, 40)
    predicted = true + RNG.integers(-90, 90, 40)
    rows = [[f"{a:,}", f"{b:,}", "yes"] for a, b in zip(true, predicted, strict=True)]
    write_table(
        tmp_path / "p.csv",
        [["y_true", "y_pred", "keep"], *rows, ["-9", "2,000", "yes"], ["1,000", "7,000", "no"]],
    )
    assert "decimal" in cli("table", tmp_path, exit_code=1).stderr
    with_rules(
        tmp_path, {"match": "p.csv", "decimal": ".", "missing": [-9], "where": {"keep": "yes"}}
    )
    assert only_cell(tmp_path, metric="mae")["mean"] == pytest.approx(
        mean_absolute_error(true, predicted)
    )


@pytest.mark.parametrize("which", ["first", "last", "parts"])
def test_a_rule_says_which_of_the_rows_with_one_id_count(tmp_path, which):
    passes = {"first": PLAIN, "last": PLAIN.assign(prob_1=RNG.random(120))}
    trees.save(tmp_path / "p.csv", both := pd.concat(passes.values()))
    assert "repeated_ids:  # last or first or parts" in cli("layout", tmp_path).stdout
    with_rules(tmp_path, {"match": "*", "repeated_ids": which})
    assert only_cell(tmp_path)["mean"] == pytest.approx(trees.auroc(passes.get(which, both)))


def test_a_rule_splits_a_table_or_keeps_it_whole(tmp_path):
    parts = {
        at: trees.predicted(trees.cohort(at, 60, 1), 1, at).drop(columns="fold") for at in "xy"
    }
    trees.save(
        tmp_path / "p.csv", both := pd.concat(part.assign(lab=at) for at, part in parts.items())
    )
    assert only_cell(tmp_path)["mean"] == pytest.approx(trees.auroc(both))
    with_rules(tmp_path, {"match": "p.csv", "split_by": {"site": "lab"}, "cohorts": ["site"]})
    found = {column: cell["mean"] for (_, column), cell in cells(tmp_path).items()}
    assert found == pytest.approx({at: trees.auroc(part) for at, part in parts.items()})
    trees.save(tmp_path / "p.csv", both.assign(task=["a"] * 60 + ["b"] * 60))
    with_rules(tmp_path, {"match": "p.csv", "split_by": "none"})
    assert only_cell(tmp_path)["mean"] == pytest.approx(trees.auroc(both))


def test_the_tasks_of_one_table_are_each_read_by_their_values(tmp_path):
    age = RNG.normal(60, 9, 120)
    measured = pd.DataFrame({"id": ROWS["id"], "y_true": age, "y_pred": age + RNG.normal(size=120)})
    classes = pd.DataFrame({"id": ROWS["id"], "y_true": ROWS["label"], "y_pred": ROWS["prob_1"]})
    trees.save(
        tmp_path / "p.csv", pd.concat([measured.assign(task="age"), classes.assign(task="msi")])
    )
    right = [mean_absolute_error(age, measured["y_pred"]), trees.auroc(ROWS)]
    for _ in range(2):
        found = cli_json("table", tmp_path, "-m", "mae", "-m", "auroc")
        assert [cell["mean"] for cell in found] == pytest.approx(right)
        cli("layout", tmp_path, "-o", tmp_path / "dashboard.yaml")


def test_true_labels_without_ids_are_joined_in_order_only_if_the_rule_says_so(tmp_path):
    for fold in (0, 1):
        trees.save(tmp_path / f"pred_{fold}.csv", ROWS[["prob_0", "prob_1"]])
        trees.save(tmp_path / f"true_{fold}.csv", ROWS[["label"]].assign(weight=1))
    rule = {"match": "pred_{fold}.csv", "labels": "true_*.csv"}
    assert "set id to none" in cli("table", with_rules(tmp_path, rule), exit_code=1).stderr
    with_rules(tmp_path, rule | {"columns": {"id": "none"}})
    assert only_cell(tmp_path)["mean"] == pytest.approx(trees.auroc(ROWS))


@pytest.mark.parametrize("name", ["../secret.csv", ".hidden.csv"])
def test_labels_never_come_from_outside_the_folder_or_a_hidden_file(tmp_path, name):
    trees.save(tmp_path / "in" / "p.csv", ROWS[["id", "prob_1"]])
    trees.save(tmp_path / "in" / name, ROWS[["id", "label"]])
    cli("table", with_rules(tmp_path / "in", {"match": "p.csv", "labels": name}), exit_code=1)


def test_a_rule_names_the_columns_of_a_table_of_hits(tmp_path):
    annotate(tmp_path, {"a": "x", "b": "x", "c": "y", "d": "y"})
    write_table(
        tmp_path / "found.csv",
        [["from", "to", "place"], ["a", "b", 1], ["c", "a", 1], ["d", "c", 1]],
    )
    with_rules(
        tmp_path, {"match": "found.csv", "columns": {"query": "from", "hit": "to", "rank": "place"}}
    )
    assert only_cell(tmp_path, "--average", "micro", metric="hit_at_1")["mean"] == pytest.approx(
        2 / 3
    )


def test_a_rule_names_a_summarys_metrics_and_the_columns_of_several_methods(tmp_path):
    rows = [["dataset", "rf_auc", "svm_auc", "odd"], ["x", 0.7, 0.6, 0.51], ["w", 0.8, 0.9, 0.52]]
    write_table(tmp_path / "scores.csv", rows)
    right = {("rf", "x"): 0.7, ("svm", "x"): 0.6, ("rf", "w"): 0.8, ("svm", "w"): 0.9}
    assert {place: cell["mean"] for place, cell in cells(tmp_path).items()} == right
    with_rules(tmp_path, {"match": "scores.csv", "metrics": {"odd": "test auroc"}})
    assert sorted(cell["mean"] for cell in cells(tmp_path).values()) == [0.51, 0.52]


def test_a_grid_whose_file_is_named_after_a_metric_needs_no_answer(tmp_path):
    for method, value in {"a": 1.5, "b": 2.5}.items():
        rows = [["", 0, 1, 2], *([name, value, value + 0.1, value + 0.5] for name in "xw")]
        write_table(tmp_path / f"{method}_rmse.csv", rows)
    found = {place: cell["mean"] for place, cell in cells(tmp_path, metric="rmse").items()}
    assert found == pytest.approx(
        {(f"{m}_rmse", x): at + 0.2 for m, at in (("a", 1.5), ("b", 2.5)) for x in "xw"}
    )


def test_the_caption_counts_every_result_file_that_the_table_lacks(tmp_path):
    for name in "ab":
        trees.save(tmp_path / f"{name}.csv", PLAIN)
    assert "lacks" not in cells(tmp_path)["a", "all"]["caption"]
    trees.save(tmp_path / "a (copy).csv", PLAIN)
    trees.save(tmp_path / "c.csv", PLAIN.assign(prob_1=""))
    trees.save(
        tmp_path / "d.csv", pd.DataFrame({"y_true": RNG.random(40), "y_pred": RNG.random(40)})
    )
    (tmp_path / "predictions.pt").write_bytes(b"PK")
    assert "The table lacks 4 result files" in next(iter(cells(tmp_path).values()))["caption"]
    with_rules(tmp_path, {"match": ["*copy*", "c.csv", "d.csv", "*.pt"], "holds": "nothing"})
    assert "lacks" not in cells(tmp_path)["a", "all"]["caption"]


def test_a_sheet_with_other_columns_is_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "p.xlsx") as workbook:
        PLAIN.to_excel(workbook, sheet_name="ours", index=False)
        PLAIN.rename(columns={"prob_1": "score"}).assign(score=1 - ROWS["prob_1"]).to_excel(
            workbook, sheet_name="theirs", index=False
        )
    assert "theirs" in cli("check", tmp_path).stdout
    assert "lacks 1 result file" in only_cell(tmp_path)["caption"]
    with_rules(tmp_path, {"match": "p.xlsx", "sheet": ["ours", "theirs"]})
    right = roc_auc_score(ROWS["label"], ROWS["prob_1"])
    found = {row: cell["mean"] for (row, _), cell in cells(tmp_path).items()}
    assert found == pytest.approx({"ours": right, "theirs": 1 - right})


def test_a_large_file_that_is_sorted_by_label_is_inferred_from_all_over_it(tmp_path):
    rows = trees.predicted(trees.cohort("c", 40_000, 1), 1, 0).sort_values("label")
    rows = rows[["id", "label"]].assign(
        label=rows["label"].map({0: "no", 1: "yes"}), resnet=rows["prob_1"]
    )
    trees.save(tmp_path / "p.csv", rows)
    assert (tmp_path / "p.csv").stat().st_size > 2**20
    (run,) = open_project(tmp_path)
    assert run.value("auroc") == pytest.approx(roc_auc_score(rows["label"], rows["resnet"]))


def survival_rows(codes):
    times = np.arange(60) + 1.5
    return pd.DataFrame({"time": times, "state": np.resize(codes, 60), "risk": RNG.normal(size=60)})


def test_a_mistyped_event_code_is_asked_about_and_censors_no_one(tmp_path):
    trees.save(tmp_path / "p.csv", survival_rows(["Relapse", "Death", "Well"]))
    rule = {"match": "p.csv", "columns": {"event": "state"}, "event_values": ["Relapse", "Dead"]}
    with_rules(tmp_path, rule)
    assert [run["status"] for run in cli_json("runs", tmp_path)] == ["unreadable"]
    assert "event_values:  # Death or Relapse or Well" in cli("layout", tmp_path).stdout
    with_rules(tmp_path, rule | {"censored_values": ["Death", "Well"]})
    assert [run["status"] for run in cli_json("runs", tmp_path)] == ["computed"]


def test_an_event_with_codes_of_its_own_is_offered_and_then_its_codes(tmp_path):
    trees.save(tmp_path / "p.csv", survival_rows(["P", "N"]))
    with_rules(tmp_path, {"match": "p.csv", "task": "survival"})
    assert "event:  # state" in cli("layout", tmp_path).stdout
    with_rules(tmp_path, {"match": "p.csv", "columns": {"event": "state"}})
    assert "event_values:  # N or P" in cli("layout", tmp_path).stdout


def test_a_sheet_that_is_added_after_the_layout_was_saved_is_named(tmp_path):
    def save(*names):
        with pd.ExcelWriter(tmp_path / "p.xlsx") as workbook:
            for name in names:
                trees.predicted(trees.cohort(name), 1, 0).to_excel(workbook, sheet_name=name)

    save("east", "west")
    cli("layout", tmp_path, "-o", tmp_path / "dashboard.yaml")
    save("east", "west", "north")
    assert "north" in cli("table", tmp_path).stderr
    assert all("lacks 1 result file" in cell["caption"] for cell in cells(tmp_path).values())


@pytest.mark.parametrize(
    ("lines", "named"),
    [
        ("columns: {lable: second}", "Did you mean label?"),
        ("columns: {label: second, label: label}", "line 4"),
        ("holds: predictions\n    match: other.csv", "line 5"),
    ],
)
def test_a_mistyped_or_repeated_key_scores_nothing(tmp_path, lines, named):
    trees.save(tmp_path / "p.csv", PLAIN.assign(second=1 - ROWS["label"]))
    (tmp_path / "dashboard.yaml").write_text(f"version: 2\nfiles:\n  - match: p.csv\n    {lines}\n")
    for command in ("table", "layout"):
        assert named in cli(command, tmp_path, exit_code=1).stderr


def test_a_role_outweighs_ignore(tmp_path):
    trees.save(tmp_path / "p.csv", PLAIN.rename(columns={"prob_1": "prob_tta"}))
    with_rules(
        tmp_path, {"match": "p.csv", "columns": {"scores": "prob_tta", "ignore": "prob_tta"}}
    )
    assert only_cell(tmp_path)["mean"] == pytest.approx(trees.auroc(ROWS))


def test_an_open_question_does_not_fix_the_task(tmp_path):
    truth = RNG.normal(20, 5, 60)
    rows = pd.DataFrame(
        {"manual": truth, "auto": truth + RNG.normal(size=60), "grade": [1, 2] * 30}
    )
    trees.save(tmp_path / "p.csv", rows)
    assert "task:" not in cli("layout", tmp_path).stdout


def test_scores_without_names_are_offered_the_labels_beside_them(tmp_path):
    trees.save(
        tmp_path / "scores.csv", ROWS[["id"]].assign(forest=ROWS["prob_1"], lasso=RNG.random(120))
    )
    trees.save(tmp_path / "truth.csv", ROWS[["id"]].assign(grade=ROWS["label"]))
    assert "labels:  # truth.csv or none" in cli("layout", tmp_path).stdout


@pytest.mark.parametrize(
    "layout", ["{method}_mil_{cohort}_f{fold}.csv", "{cohort}_{method}_mil/{fold}.csv"]
)
def test_a_name_that_joins_a_method_and_a_cohort_is_divided(tmp_path, layout):
    values = trees.write_tree(tmp_path, layout, cohorts=("north_east", "west"))
    means = values.groupby(["method", "cohort"])["value"].mean()
    expected = {(f"{method}_mil", cohort): mean for (method, cohort), mean in means.items()}
    assert {place: x["mean"] for place, x in cells(tmp_path).items()} == pytest.approx(expected)
