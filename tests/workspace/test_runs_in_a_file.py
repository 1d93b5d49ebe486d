"""One file can hold many runs, by its rows or by its columns. All data here is synthetic."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from pathforge_core import open_project
from tests import trees
from tests.conftest import cli, cli_json


def cells(*arguments, metric="auroc"):
    records = cli_json("table", *arguments, "-m", metric)
    return {(cell["row"], cell["column"]): cell for cell in records}


def means(*arguments, **options):
    return {place: cell["mean"] for place, cell in cells(*arguments, **options).items()}


def study(column, values, **constant):
    """Return the same patients under each value, with labels of its own."""
    parts = []
    for value in values:
        rows = trees.cohort("c", 100, 1).drop(columns="id")
        rows["label"] = trees.cohort(str(value), 100, 1)["label"]
        parts.append(trees.predicted(rows, 1.5, (value, constant)).assign(**{column: value}))
    return pd.concat(parts).assign(**constant)


def fold_mean(rows):
    return np.mean([trees.auroc(fold) for _, fold in rows.groupby("fold")])


@pytest.mark.parametrize("name", ["task", "gene", "Was gefragt ist"])
def test_a_column_of_any_name_that_separates_patients_makes_columns(tmp_path, name):
    rows = pd.concat(study(name, ["KRAS", "BRAF"], method=method) for method in ("a", "b"))
    trees.save(tmp_path / "oof.csv", rows.sample(frac=1, random_state=0))
    expected = {key: fold_mean(part) for key, part in rows.groupby(["method", name])}
    assert means(tmp_path) == pytest.approx(expected)
    assert all(cell["compared"] and cell["n"] == 5 for cell in cells(tmp_path).values())


def test_tasks_that_only_some_cohorts_have_are_not_pooled_over_them(tmp_path):
    first = study("marker", ["TP53", "MSI"], organ="colon")
    second = study("marker", ["TP53", "IDH"], organ="brain")
    second["patient"] += "b"
    trees.save(tmp_path / "oof.csv", rows := pd.concat([first, second]))
    expected = {" · ".join(key): fold_mean(part) for key, part in rows.groupby(["marker", "organ"])}
    assert {column: x for (_, column), x in means(tmp_path).items()} == pytest.approx(expected)


def test_numbered_draws_of_the_test_set_are_folds_and_kinds_of_split_are_columns(tmp_path):
    everyone, parts = trees.cohort("c", 300, 1).drop(columns=["fold", "patient"]), []
    for kind, cycle, method in product(("random", "by site"), range(4), "ab"):
        chosen = everyone.sample(90, random_state=cycle + 10 * len(kind))
        predicted = trees.predicted(chosen, 1.5, (kind, cycle, method))
        parts.append(predicted.assign(split=kind, cycle=cycle, method=method))
    trees.save(tmp_path / "all.csv", rows := pd.concat(parts))
    values = rows.groupby(["method", "split", "cycle"]).apply(trees.auroc)
    assert means(tmp_path) == pytest.approx(values.groupby(["method", "split"]).mean().to_dict())


def test_methods_are_split_though_their_rows_have_no_ids_and_another_order(tmp_path):
    rows = trees.cohort("c", 60, 1)[["label"]]
    parts = [trees.predicted(rows.sample(frac=1), 2, m).assign(model=m) for m in ("svm", "rf")]
    trees.save(tmp_path / "p.csv", pd.concat(parts))
    values = {row: mean for (row, _), mean in means(tmp_path).items()}
    assert values == pytest.approx({"svm": trees.auroc(parts[0]), "rf": trees.auroc(parts[1])})


def test_a_patients_slides_stay_in_one_run(tmp_path):
    rows = trees.predicted(trees.cohort("c", 120, 2), 2, 0).drop(columns=["id", "fold"])
    trees.save(tmp_path / "p.csv", rows.assign(stain=["HE", "IHC"] * 60))
    assert list(means(tmp_path).values()) == pytest.approx([trees.auroc(rows)])


def test_patients_with_several_labels_and_nothing_to_separate_them_are_named(tmp_path):
    trees.save(tmp_path / "p.csv", study("task", "ab").drop(columns=["task", "fold"]))
    assert "patients with several labels" in cli("table", tmp_path).stderr


def test_the_axes_take_any_column_of_the_files(tmp_path):
    rows = trees.cohort("c", 200, 1).drop(columns="fold").assign(Scanner=["A", "B"] * 100)
    parts = {method: trees.predicted(rows, 2, method) for method in "xy"}
    for method, part in parts.items():
        trees.save(tmp_path / f"{method}.csv", part)
    expected = {
        (method, scanner): trees.auroc(group)
        for method, part in parts.items()
        for scanner, group in part.groupby("Scanner")
    }
    assert means(tmp_path, "--columns", "Scanner") == pytest.approx(expected)
    averaged = means(tmp_path, "--over", "scanner")["x", "all"]
    assert averaged == pytest.approx((expected["x", "A"] + expected["x", "B"]) / 2)
    assert "method, scanner" in cli("table", tmp_path, "--rows", "stain", exit_code=1).stderr


@pytest.mark.parametrize(
    "identified", [{"wsi_name": "id"}, {"patient": "patient"}, {"id": "patient"}]
)
def test_the_same_rows_in_another_order_are_the_same_samples(tmp_path, identified):
    rows = trees.cohort("c", 120, 2)
    rows = pd.DataFrame(
        {"label": rows["label"]} | {new: rows[old] for new, old in identified.items()}
    )
    first, second = trees.predicted(rows, 2, 0), trees.predicted(rows, 0.2, 1)
    for folder, other in (("same", second), ("shuffled", second.sample(frac=1, random_state=0))):
        trees.save(tmp_path / folder / "a.csv", first)
        trees.save(tmp_path / folder / "b.csv", other)
    same, shuffled = (cells(tmp_path / folder)["b", "all"] for folder in ("same", "shuffled"))
    assert (shuffled["compared"], shuffled["tied_with_best"], shuffled["samples"]) == (
        True,
        False,
        120,
    )
    assert (shuffled["low"], shuffled["high"]) == pytest.approx((same["low"], same["high"]))


@pytest.mark.parametrize(
    ("truth", "score"),
    [("true_{}", "prob_{}"), ("{}", "{}_pred"), ("{}-y_true", "{}-y_pred1"), ("label_{}", "{}")],
)
@pytest.mark.parametrize("targets", [("edema", "mass", "mass_large"), ("0", "1", "2")])
def test_independent_sigmoids_are_a_run_each_and_are_not_normalised(
    tmp_path, truth, score, targets
):
    table, expected = {"id": [f"s{at}" for at in range(80)]}, {}
    for target in targets:
        rows = trees.predicted(trees.cohort(target, 80, 1), 1.5, target)
        table |= {truth.format(target): rows["label"], score.format(target): rows["prob_1"]}
        expected[target] = trees.auroc(rows)
    trees.save(tmp_path / "p.csv", pd.DataFrame(table))
    values = {run.settings["target"]: run.value("auroc") for run in open_project(tmp_path)}
    assert values == pytest.approx(expected)
    assert {column for _, column in means(tmp_path)} == set(targets)


def test_one_hot_labels_beside_a_softmax_are_one_run(tmp_path):
    rows = trees.predicted(trees.cohort("c", 40, 1), 2, 0)[["label", "prob_0", "prob_1"]]
    trees.save(tmp_path / "p.csv", rows.assign(true_0=1 - rows["label"], true_1=rows["label"]))
    assert len(open_project(tmp_path)) == 1


@pytest.fixture
def models(tmp_path):
    rows = trees.cohort("c", 80, 1)[["id", "label"]]
    for model in ("rf", "svm"):
        rows[f"{model}_prob"] = trees.predicted(rows, 1.5, model)["prob_1"]
        rows[f"{model}_pred"] = (rows[f"{model}_prob"] > 0.5).astype(int)
    trees.save(tmp_path / "p.csv", rows)
    return rows


def test_repeated_options_name_a_column_for_each_model(tmp_path, models):
    scores = means(tmp_path, "--score-column", "rf_prob", "--score-column", "svm_prob")
    assert scores == pytest.approx(
        {(x, "all"): roc_auc_score(models["label"], models[x]) for x in ("rf_prob", "svm_prob")}
    )
    project = open_project(tmp_path, prediction_column=["rf_pred", "svm_pred"])
    for run, name in zip(project, ("rf", "svm"), strict=True):
        labels = models["label"]
        assert run.value("accuracy") == accuracy_score(labels, models[f"{name}_pred"])
        assert run.value("auroc") == pytest.approx(roc_auc_score(labels, models[f"{name}_prob"]))


def test_a_misspelled_model_is_named(tmp_path, models):
    options = "--prediction-column", "rf_pred", "--prediction-column", "knn_pred"
    assert "no column 'knn_pred'" in cli("table", tmp_path, *options, exit_code=1).stderr


def test_slideflows_ensemble_is_its_mean_beside_its_members(tmp_path):
    expected = {}
    for fold in (1, 2):
        rows, whole = trees.cohort(f"k{fold}", 40, 1), {}
        for member in (1, 2):
            own = trees.predicted(rows, 1, (fold, member))
            table = {"er-y_true": own["label"], "er-y_pred0": own["prob_0"]}
            table["er-y_pred1"] = own["prob_1"]
            folder = f"0000{member}-ensemble_{member}/0000{fold}-er-HP0-kfold{fold}"
            path = tmp_path / "00000-er-ensemble" / folder / "slide_predictions_val_epoch1.csv"
            trees.save(path, pd.DataFrame({"slide": rows["id"], **table}))
            whole |= {f"{name}_ens{member}": values for name, values in table.items()}
            expected.setdefault(f"ensemble_{member}", []).append(trees.auroc(own))
        whole |= {name: (whole[f"{name}_ens1"] + whole[f"{name}_ens2"]) / 2 for name in table}
        name = f"ensemble_slide_predictions_kfold{fold}_epoch1.csv"
        trees.save(
            tmp_path / "00000-er-ensemble" / name, pd.DataFrame({"slide": rows["id"], **whole})
        )
        expected.setdefault("ensemble", []).append(
            roc_auc_score(rows["label"], whole["er-y_pred1"])
        )
    assert means(tmp_path) == pytest.approx({(x, "all"): np.mean(expected[x]) for x in expected})


def test_slideflows_mil_files_have_the_level_of_their_id_column(tmp_path):
    for number, level in enumerate(("slide", "patient")):
        rows = trees.predicted(trees.cohort(level, 40, 1), 1, level)
        table = {level: rows["id"], "y_true": rows["label"], "y_pred0": rows["prob_0"]}
        path = tmp_path / "mil" / f"0000{number}-attention_mil-er" / "predictions.parquet"
        trees.save(path, pd.DataFrame(table | {"y_pred1": rows["prob_1"]}))
    assert {(x["column"], x["level"]) for x in cells(tmp_path).values()} == {
        ("slide", "slide"),
        ("patient", "patient"),
    }


@pytest.mark.parametrize(
    "names",
    [
        ("y_true", "oof_proba"),
        ("slide_label", "mean_prob"),
        ("label_idx", "val_score"),
        ("MSI", "MSI_prob"),
    ],
)
def test_the_only_plausible_label_and_score_are_taken_and_shown(tmp_path, names):
    rows = trees.predicted(trees.cohort("c", 40, 1), 0, 0)
    trees.save(tmp_path / "p.csv", rows[["id", "label", "prob_1"]].set_axis(["id", *names], axis=1))
    assert list(means(tmp_path).values()) == pytest.approx([trees.auroc(rows)])
    assert f"label: {names[0]}, scores: [{names[1]}]" in cli("layout", tmp_path).stdout


def test_a_target_may_be_named_like_a_score_and_be_picked_by_its_label_column(tmp_path):
    parts = {
        name: trees.predicted(trees.cohort(name, 60, 1), 1, name) for name in ("ER", "PR", "X")
    }
    table = {f"true_{name}": rows["label"] for name, rows in parts.items()}
    table |= {f"prob_{name}": rows["prob_1"] for name, rows in parts.items()}
    trees.save(tmp_path / "p.csv", pd.DataFrame(table))
    assert list(means(tmp_path).values()) == pytest.approx(list(map(trees.auroc, parts.values())))
    picked = means(tmp_path, "--label-column", "true_PR")
    assert list(picked.values()) == pytest.approx([trees.auroc(parts["PR"])])


def test_one_hot_labels_alone_are_the_classes_of_one_question(tmp_path):
    rng = np.random.default_rng(0)
    truth, scores = rng.integers(3, size=90), rng.dirichlet(np.ones(3), 90)
    names = [f"{role}_{name}" for role in ("true", "prob") for name in "ABC"]
    table = pd.DataFrame(np.hstack([np.eye(3)[truth], scores]), columns=names)
    trees.save(tmp_path / "p.csv", table)
    expected = roc_auc_score(truth, scores, multi_class="ovr")
    assert list(means(tmp_path).values()) == pytest.approx([expected])


@pytest.mark.parametrize("name", ["model", "patch_encoder", "tile_size"])
def test_methods_are_split_beside_a_running_id_and_under_a_tiles_word(tmp_path, name):
    rows = trees.cohort("c", 60, 1)[["patient", "label"]]
    parts = [trees.predicted(rows, 2, value).assign(**{name: value}) for value in (224, 512)]
    trees.save(tmp_path / "p.csv", pd.concat(parts).assign(id=range(120)))
    assert sorted(means(tmp_path).values()) == pytest.approx(sorted(map(trees.auroc, parts)))
    assert all(cell["compared"] for cell in cells(tmp_path).values())


def test_tasks_on_different_samples_are_not_pooled(tmp_path):
    parts = [trees.predicted(trees.cohort(x), 1, x).assign(task=x) for x in ("braf", "msi")]
    trees.save(tmp_path / "p.csv", pd.concat(parts))
    assert list(means(tmp_path).values()) == pytest.approx(list(map(fold_mean, parts)))


def test_a_column_for_each_fold_is_not_one_for_each_class(tmp_path, models):
    columns = {"label": "label", "rf_prob": "prob_fold0", "svm_prob": "prob_fold1"}
    trees.save(tmp_path / "p.csv", models[list(columns)].rename(columns=columns))
    cli("table", tmp_path, exit_code=1)
    assert "models:  # [prob_fold0, prob_fold1]" in cli("layout", tmp_path).stdout


def measured(days, seed):
    """Return readings that only a station and a day identify, a tenth of them logged twice."""
    rows = pd.DataFrame(product("ABCDEF", days), columns=["station", "day"])
    rows["y_true"] = np.random.default_rng(seed).gamma(2, size=len(rows))
    return pd.concat([rows, rows[::10]])


def estimated(rows, seed):
    return rows.assign(y_pred=rows["y_true"] + np.random.default_rng(seed).normal(size=len(rows)))


def mae(rows):
    return (rows["y_true"] - rows["y_pred"]).abs().mean()


def test_settings_are_found_without_an_id_and_a_broken_file_does_not_hide_cohorts(tmp_path):
    expected = {}
    for part, days in (("oof", range(25)), ("test", range(25, 33))):
        rows, runs = measured([f"day {day}" for day in days], len(part)), []
        for seed, (model, window) in enumerate(product(("rf", "svm"), (16, 32, 64))):
            kept = rows[: len(rows) * 2 // 3] if window == 64 else rows
            runs.append(estimated(kept, seed).assign(model=model, window=window))
            expected[f"{model} · window={window}", part] = mae(runs[-1])
        trees.save(tmp_path / f"{part}.csv", pd.concat(runs))
    (tmp_path / "map_predictions.csv").write_text("east,north,a,b\n1.5,2.5,0.3,0.4\n")
    assert means(tmp_path, metric="mae") == pytest.approx(expected)
    assert "(110 rows against 165)" in cli("table", tmp_path).stderr


@pytest.mark.parametrize(("size", "sites"), [(60, 2), (300, 5), (2000, 20)])
def test_rounded_values_that_recur_by_chance_do_not_split_a_run(tmp_path, size, sites):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        values = rng.integers(size // 3, size=size) / 10
        rows = pd.DataFrame({"y_true": values, "site": rng.integers(sites, size=size)})
        trees.save(path := tmp_path / str(seed) / "p.csv", rows := estimated(rows, seed))
        assert list(means(path, metric="mae").values()) == pytest.approx([mae(rows)])


def test_training_rows_under_dataset_make_no_runs_in_a_table_without_ids(tmp_path):
    rows = measured([f"day {day}" for day in range(18)], 0)
    rows["dataset"] = np.where(rows["station"] < "D", "train", "test")
    runs = {window: estimated(rows, window).assign(window=window) for window in (16, 32, 64)}
    trees.save(tmp_path / "p.csv", pd.concat(runs.values()).sample(frac=1, random_state=0))
    values = {tuple(run["settings"].items()): run["value"] for run in cli_json("runs", tmp_path)}
    assert values == pytest.approx(
        {(("window", str(at)),): mae(run[run["dataset"] == "test"]) for at, run in runs.items()}
    )


@pytest.mark.parametrize("name", ["seed", "model", "encoder_id"])
def test_numbered_runs_without_ids_are_not_pooled(tmp_path, name):
    rows = trees.cohort("c", 60, 1)[["label"]]
    parts = [trees.predicted(rows, x, x).sample(frac=1, random_state=x) for x in (1, 2, 4)]
    trees.save(tmp_path / "p.csv", pd.concat(x.assign(**{name: at}) for at, x in enumerate(parts)))
    values = [run.value("auroc") for run in open_project(tmp_path)]
    assert sorted(values) == pytest.approx(sorted(map(trees.auroc, parts)))


def test_a_column_that_repeats_all_of_a_patients_rows_makes_runs(tmp_path):
    rows = trees.cohort("c", 120, 3)[["patient", "label"]]
    parts = {mtry: trees.predicted(rows, mtry, mtry).assign(mtry=mtry) for mtry in (2, 4)}
    trees.save(tmp_path / "p.csv", pd.concat(parts.values()))
    values = {int(run.settings["mtry"]): run.value("auroc") for run in open_project(tmp_path)}
    assert values == pytest.approx({mtry: trees.auroc(part) for mtry, part in parts.items()})


def test_a_label_that_follows_the_score_is_asked_about(tmp_path):
    rows = trees.predicted(trees.cohort("c", 60, 1), 1.5, 0)
    table = {"label": (rows["prob_1"] > 0.5) * 1, "score": rows["prob_1"], "class": rows["label"]}
    trees.save(tmp_path / "p.csv", pd.DataFrame(table))
    assert "label:  # " in cli("layout", tmp_path).stdout
