"""Whole folders as labs keep them: their names, their side files, and the remedy for a stop."""

import json

import numpy as np
import pandas as pd
import pytest

from pathforge_core import open_project
from tests import trees
from tests.conftest import cli, cli_json
from tests.pages import answer, serve, tables, visit
from tests.problems import codes_in


def expected(folder):
    return json.loads((folder / "expected.json").read_text())


def table(*arguments):
    return {(cell["row"], cell["column"]): cell for cell in cli_json("table", *arguments)}


def test_clams_pickles(samples):
    folder = samples / "trees" / "clam-pickles"
    cells = {row: cell for (row, _), cell in table(folder / "results", "-m", "auroc").items()}
    for name, right in expected(folder)["right"].items():
        cell = cells.pop(name.removesuffix("_s1"))
        figures = right["auroc"], right["auroc_sd"], right["folds"]
        assert (cell["mean"], cell["sd"], cell["n"]) == pytest.approx(figures, abs=1e-4)
    assert not cells


def test_a_long_table_of_tasks(samples):
    folder = samples / "trees" / "long-table"
    right = expected(folder)["right"]
    for key, options in (("auroc", ()), ("pooled_auroc", ["--combine-folds"])):
        cells = table(folder / "results", "-m", "auroc", *options)
        assert {
            column.replace(" · ", "/"): cell["mean"] for (_, column), cell in cells.items()
        } == (pytest.approx({name: each[key] for name, each in right.items()}, abs=1e-4))


def test_a_table_of_saved_metrics(samples):
    folder = samples / "trees" / "metrics-only"
    cells = table(folder / "results")
    assert len(cells) == 24 * 30
    assert {row.replace(" · ", "/"): cell["mean_rank"] for (row, _), cell in cells.items()} == (
        pytest.approx(expected(folder)["mean_rank"], abs=1e-4)
    )


def test_folders_that_repeat_their_parents(samples):
    folder = samples / "trees" / "survival-pickles"
    cells, right = table(folder / "results"), expected(folder)["c_index"]
    for key in ("mean", "sd"):
        assert {"/".join(place): cell[key] for place, cell in cells.items()} == pytest.approx(
            {name: each[key] for name, each in right.items()}, abs=1e-6
        )
    assert cli("table", folder / "results").stdout.splitlines()[1].startswith("MCATsm_concat ")


def test_two_targets_of_stamp(samples):
    folder = samples / "layouts" / "stamp-two-targets"
    cells = table(folder / "input", "-m", "auroc")
    assert {column: cell["mean"] for (_, column), cell in cells.items()} == pytest.approx(
        {name: each["auroc"]["mean"] for name, each in expected(folder)["right"].items()}, abs=1e-6
    )


def test_patho_benchs_layouts(samples):
    def opened(name, *options):
        return table(samples / "layouts" / f"patho-bench-{name}" / "input", *options)

    assert set(opened("readme")) == {
        (model, f"cptac_ccrcc/{task}") for model in ("prism", "titan") for task in ("BAP1", "VHL")
    }
    single = opened("one-split", "-m", "auroc")["prism_linprobe", "bracs/coarse"]
    assert (single["mean"], single["low"], single["high"]) == (0.8, 0.7, 0.9)
    for metric, value in (("macro_recall", 0.5), ("balanced_accuracy", 0.75)):
        assert [cell["mean"] for cell in opened("recall", "-m", metric).values()] == [value]
    assert [cell["mean"] for cell in opened("survival").values()] == pytest.approx([0.625, 0.605])
    groups = {}
    for run in cli_json("runs", samples / "layouts" / "patho-bench-survival" / "input"):
        groups.setdefault(run["group"], set()).add(
            (run["settings"]["split"], run["settings"]["fold"])
        )
    assert list(map(len, groups.values())) == [1] * 4


def test_a_link_to_patho_benchs_survival_models_as_trained_ones_still_opens_them(samples):
    serve(samples / "layouts" / "patho-bench-survival" / "input")
    app = visit("table", task="trained", experiment="cptac/OS", metric="c_index")
    assert answer(app).startswith("titan_coxnet")
    assert "bad-link" not in codes_in("".join(x.proto.body for x in app.get("html")))


def test_a_link_to_one_of_patho_benchs_survival_experiments_shows_that_cohort(samples):
    folder = samples / "layouts" / "patho-bench-survival" / "input"
    serve(folder)
    ranking = tables(visit(task="trained", experiment="cptac/OS"))[0]
    cohorts = [run["settings"]["cohort"] for run in cli_json("runs", folder)]
    assert len(ranking) == cohorts.count("cptac/OS") > 0


def test_a_metric_that_trained_models_also_save_means_the_runs_with_predictions(demo):
    recomputed = table(demo, "-m", "balanced_accuracy")
    assert recomputed.keys() == table(demo, "-m", "mcc").keys()
    assert recomputed.keys().isdisjoint(table(demo, "-m", "val_balanced_accuracy"))


def test_patho_benchs_retrieval_folds(tmp_path):
    def figures(value):
        classes = {0: {"support": 3, "mAP@5": value}, 1: {"support": 1, "mAP@5": 0.0}}
        return {"overall": {"top1_acc": 0.5, "mAP@5": 0.75 * value}, "per_class": classes}

    values = trees.write_patho_bench(tmp_path, figures)
    for average, share in (("micro", 0.75), ("macro", 0.5)):
        cells = table(tmp_path, "-m", "map_pathobench_at_5", "--average", average)
        assert {place: cell["mean"] for place, cell in cells.items()} == pytest.approx(
            {place: share * np.mean(each) for place, each in values.items()}
        )
    assert "error" not in cli("check", tmp_path).stdout
    serve(tmp_path)
    assert all(answer(visit(page)) for page in ("runs", "table", "details", "checks"))


@pytest.mark.parametrize(
    "layout",
    [
        "{method}_cross{fold}/{cohort}.csv",
        "{method}/{cohort}/{fold}/preds.csv",
        "{cohort}/{method}_{fold}.csv",
        "{method}/{cohort}_{method}/held_out_{fold}.csv",
    ],
)
def test_a_folds_number_can_follow_any_word(tmp_path, layout):
    values = trees.write_tree(tmp_path, layout).groupby(["method", "cohort"])["value"]
    cells = table(tmp_path, "-m", "auroc")
    assert {place: cell["mean"] for place, cell in cells.items()} == pytest.approx(
        values.mean().to_dict()
    )


@pytest.mark.parametrize(("name", "sizes"), [("site{}", [60] * 3), ("c{}", [40, 60, 150])])
def test_numbered_cohorts_are_no_folds(tmp_path, name, sizes):
    for at, size in enumerate(sizes):
        for method in "ab":
            rows = trees.predicted(trees.cohort(f"c{at}", size).drop(columns="fold"), 1, method)
            trees.save(tmp_path / method / f"{name.format(at + 1)}.csv", rows)
    assert {cell["n"] for cell in table(tmp_path).values()} == {1}


def test_numbered_models_on_the_same_samples_are_no_folds(tmp_path):
    for at in range(4):
        rows = trees.predicted(trees.cohort("c").drop(columns="fold"), 1, at)
        trees.save(tmp_path / f"v{at}.csv", rows)
    assert [cell["n"] for cell in table(tmp_path).values()] == [1] * 4


def test_side_files_are_counted_and_are_no_failed_runs(tmp_path):
    trees.write_tree(tmp_path, "{method}/fold_{fold}.csv", ["tcga"])
    ids, numbers = [f"s{at}" for at in range(30)], np.linspace(0, 1, 30)
    others = {
        "partition.csv": {"train": ids, "test": ids},
        "train_indices.csv": {"train_indices": range(30)},
        "s1_attention.csv": {"x": range(30), "y": range(30), "score": numbers},
        "roc.csv": {"fpr": numbers, "tpr": numbers**0.5},
        "slides.csv": {"slide_id": ids, "scanner": "A"},
    }
    for name, columns in others.items():
        trees.save(tmp_path / "weak" / name, pd.DataFrame(columns))
    (tmp_path / "weak" / "predictions.pt").write_bytes(b"PK")
    assert len(open_project(tmp_path)) == 15
    said = cli("check", tmp_path).stdout
    assert [name for name in (*others, "predictions.pt") if name not in said] == []
    assert all(line.startswith("note") for line in said.splitlines())


@pytest.fixture
def unclear(tmp_path):
    """Two kinds of file, of which one leaves two questions open."""
    values = {}
    for fold, rows in trees.cohort("c", 300, 1).groupby("fold"):
        own = trees.predicted(rows, 3, fold)
        named = own["label"].map({0: "MSS", 1: "MSI"})
        files = {
            "old": own[["id", "label"]].assign(rf_prob=own["prob_1"], svm_prob=own["prob_1"] ** 2),
            "new": pd.DataFrame({"id": own["id"], "label": named, "prob": own["prob_0"]}),
        }
        for name, columns in files.items():
            trees.save(tmp_path / name / f"fold_{fold}.csv", columns)
        values[fold] = trees.auroc(own)
    return np.mean(list(values.values()))


def test_a_stop_names_each_cause_once_and_the_layout_leaves_the_answers_blank(tmp_path, unclear):
    (tmp_path / "dashboard.yaml").write_text("version: 1\nnames: {rf_prob: Ours}\n")
    said = cli("table", tmp_path, exit_code=1).stderr
    assert ("Choose another metric" in said, said.count("and 4 more files")) == (False, 2)
    (tmp_path / "dashboard.yaml").write_text(text := cli("layout", tmp_path).stdout)
    cli("table", tmp_path, exit_code=1)
    text = text.replace("models:  #", "models:").replace("positive_class:", "positive_class: MSS")
    (tmp_path / "dashboard.yaml").write_text(text)
    cells = cli_json("table", tmp_path, "-m", "auroc")
    assert [cell["mean"] for cell in cells] == pytest.approx([unclear] * 3)
    assert "Ours" in {cell["row"] for cell in cells}


def test_one_answer_in_an_old_link_serves_all_files_with_that_header(tmp_path, unclear):
    serve(tmp_path / "new")
    # Release 6c5c806 gave this id to the header id, label, prob.
    app = visit("table", metric="auroc", read="header-77dae0b3:positive_class:MSS")
    assert f"{unclear:.3f}" in "".join(element.proto.body for element in app.get("html"))


def test_a_typing_error_in_the_settings_is_the_stated_cause(tmp_path):
    trees.write_tree(tmp_path)
    (tmp_path / "dashboard.yaml").write_text("version: 1\ncolumns: [\n")
    said = cli("table", tmp_path, exit_code=1).stderr
    assert "No run could be scored. dashboard.yaml: The file is not valid YAML" in said


def test_a_file_that_its_siblings_roles_do_not_fit_is_read_by_itself(tmp_path):
    values = trees.write_tree(tmp_path, "{method}/fold_{fold}.csv", ["tcga"])
    rows = pd.read_csv(path := tmp_path / "weak" / "fold_0.csv").head(30)
    rows.assign(label=rows["label"].map({0: "a", 1: "b"})).to_csv(path, index=False)
    statuses = cli_json("runs", tmp_path)
    assert [run["path"] for run in statuses if run["status"] != "computed"] == ["weak/fold_0.csv"]
    assert len(statuses) == len(values)
