"""The forms that predictions come in, their bad rows, their splits, and threshold exports."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.special import log_softmax, softmax
from sklearn.metrics import log_loss

from pathforge_core import open_project
from pathforge_core.formats.threshold_file import read_thresholds
from tests.builders import scored_runs_of, write_table
from tests.conftest import cli, cli_json
from tests.problems import codes_in

RNG = np.random.default_rng(1)
CLASSES = ["zebra", "ant", "mole"]
TRUTH = RNG.integers(0, 3, 90)
LOGITS = 2 * (RNG.normal(size=(90, 3)) + np.eye(3)[TRUTH])
CHANCES = softmax(LOGITS, axis=1)
NAMES = np.array(CLASSES)[TRUTH]
NLL = log_loss(TRUTH, CHANCES)


def frame(pattern, values=CHANCES, classes=CLASSES, **columns):
    scores = {pattern.format(name): values[:, at] for at, name in enumerate(classes)}
    return pd.DataFrame(columns | scores)


def saved(table, path):
    writers = {".parquet": table.to_parquet, ".xlsx": table.to_excel}
    separator = {".csv": {"sep": ","}, ".tsv": {"sep": "\t"}}.get(path.suffix, {})
    writers.get(path.suffix, table.to_csv)(path, index=False, **separator)
    return path


def classified(path, *options):
    (record,) = cli_json("classify", path, *options)
    return record


def refusal(path, *options):
    return cli("classify", path, *options, exit_code=1).stderr


TABLES = {
    "prefixed": (frame("prob_{}", true_label=NAMES), "probabilities"),
    "logits": (frame("logit_{}", LOGITS, label=NAMES), "logits"),
    "log": (frame("score_{}", log_softmax(LOGITS, axis=1), label=NAMES), "log-probabilities"),
    "percent": (frame("prob_{}", 100 * CHANCES, label=NAMES), "probabilities"),
    "upper": (frame("prob_{}", label=NAMES).rename(columns=str.upper), "probabilities"),
    "bare": (
        frame("{}", obs=NAMES, age=RNG.random(90) * 80, purity=RNG.random(90)),
        "probabilities",
    ),
    "bare logits": (frame("{}", LOGITS, id=range(90), truth=NAMES), "logits"),
    "clam": (frame("p_{}", classes="012", slide_id=range(90), Y=TRUTH * 1.0), "probabilities"),
    "stamp": (
        frame("kind_{}", PATIENT=range(90), kind=NAMES, loss=RNG.random(90)),
        "probabilities",
    ),
    "slideflow": (frame("kind-y_pred{}", classes="012", **{"kind-y_true": TRUTH}), "probabilities"),
    "both": (frame("prob_{}", label=NAMES).join(frame("logit_{}", LOGITS)), "logits"),
}


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
@pytest.mark.parametrize("form", TABLES)
def test_every_form_of_table_gives_the_same_figures(tmp_path, form, suffix):
    table, kind = TABLES[form]
    record = classified(saved(table, tmp_path / f"p.{suffix}"))
    assert (record["n"], record["scores"], record["nll"]) == (90, kind, pytest.approx(NLL))


def test_score_columns_are_matched_by_name(tmp_path):
    file = write_table(tmp_path / "p.csv", [["label", "z", "a"], ["z", 0.9, 0.1], ["a", 0.2, 0.8]])
    assert classified(file)["nll"] == pytest.approx(0.16425, abs=1e-5)


def test_names_and_numbers_are_joined_only_by_a_class_list(tmp_path):
    names = write_table(tmp_path / "lists" / "order.csv", [[name] for name in CLASSES])
    for table in (frame("p_{}", classes="012", label=NAMES), frame("prob_{}", label=TRUTH)):
        file = saved(table, tmp_path / "p.csv")
        assert "labels-unmatched" in codes_in(refusal(file))
        assert classified(file, "--class-names", names)["nll"] == pytest.approx(NLL)


def test_labels_that_count_from_one_are_not_shifted(tmp_path):
    file = saved(frame("score{}", classes="012", label=TRUTH + 1), tmp_path / "p.csv")
    assert "labels run from 1 to 3" in refusal(file)


def test_scores_of_unclear_kind_are_asked_about(tmp_path):
    file = saved(frame("score_{}", CHANCES / 2, label=NAMES), tmp_path / "p.csv")
    assert "--scores" in refusal(file)
    assert classified(file, "--scores", "probabilities")["nll"] == pytest.approx(NLL)


def test_a_binary_score_needs_its_class_to_be_clear(tmp_path):
    rows = [["sick", 0.9], ["well", 0.2], ["well", 0.6]]
    file = write_table(tmp_path / "p.csv", [["label", "score"], *rows])
    assert "--positive-class" in refusal(file)
    nll = -np.log([0.9, 0.8, 0.4]).mean()
    assert classified(file, "--positive-class", "sick")["nll"] == pytest.approx(nll)
    assert classified(write_table(file, [["label", "prob_sick"], *rows]))["nll"] == pytest.approx(
        nll
    )


def test_arrays_are_told_apart_by_shape_and_named_by_a_text_file(tmp_path):
    np.save(tmp_path / "a.npy", TRUTH)
    np.save(tmp_path / "b.npy", LOGITS)
    (tmp_path / "names.txt").write_text("\n".join(CLASSES))
    record = classified(tmp_path)
    assert (list(record["per_class"]), record["nll"]) == (CLASSES, pytest.approx(NLL))


@pytest.mark.parametrize("labels", [TRUTH, TRUTH[:, None], np.eye(3)[TRUTH], NAMES])
def test_an_npz_may_hold_labels_in_any_usual_form(tmp_path, labels):
    guesses = LOGITS.argmax(axis=1)
    np.savez(tmp_path / "p.npz", y_pred=guesses, y_true=labels, outputs=LOGITS, classes=CLASSES)
    assert classified(tmp_path)["nll"] == pytest.approx(NLL)


def test_nothing_is_unpickled(tmp_path, monkeypatch):
    np.savez(tmp_path / "p.npz", labels=NAMES.astype(object), logits=LOGITS)
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("unpickled"))
    assert "pickled" in refusal(tmp_path)


def test_a_one_based_mat_file_is_known_by_its_scores(tmp_path):
    fields = {"input_classes": TRUTH + 1, "output_classes": LOGITS.argmax(axis=1) + 1}
    labels = np.array(CLASSES, object)
    savemat(tmp_path / "results.mat", {"class_labels": labels, "output_scores": CHANCES, **fields})
    assert classified(tmp_path)["nll"] == pytest.approx(NLL)


def test_sykepics_labels_are_joined_on_roi(tmp_path):
    saved(frame("{}", roi=range(90)), tmp_path / "D1.prob.csv")
    write_table(tmp_path / "D1.select.csv", list(enumerate(NAMES))[::-1])
    assert classified(tmp_path)["nll"] == pytest.approx(NLL)


def test_bad_rows_are_counted_and_named(tmp_path):
    table = frame("prob_{}", id=[f"i{row}" for row in range(90)], label=NAMES.astype(object))
    table.loc[3, "prob_ant"], table.loc[5, "label"], table.loc[7, "label"] = np.nan, "", "yeti"
    result = cli("classify", saved(table, tmp_path / "p.csv"), "--format", "json")
    (record,), rest = json.loads(result.stdout), np.delete(np.arange(90), [3, 5, 7])
    assert (record["n"], record["n_out_of_distribution"]) == (87, 1)
    assert record["nll"] == pytest.approx(log_loss(TRUTH[rest], CHANCES[rest]))
    assert all(name in result.stderr for name in ("(i3)", "(i5)", "(yeti)"))


def test_a_split_column_fits_on_validation_and_scores_on_test(tmp_path):
    table = frame("logit_{}", LOGITS, label=NAMES)
    whole = saved(table.assign(split=np.repeat(["Train", "val", "test"], 30)), tmp_path / "all.csv")
    validation, test = (
        saved(table[30:60], tmp_path / "v.csv"),
        saved(table[60:], tmp_path / "t.csv"),
    )
    record = classified(whole)
    assert record["temperature"] == classified(validation)["temperature"]
    assert record["per_class"] == classified(test)["per_class"]
    scaled = softmax(LOGITS[60:] / record["temperature"], axis=1)
    assert record["nll_after"] == pytest.approx(log_loss(TRUTH[60:], scaled))
    assert cli("thresholds", whole).stdout == cli("thresholds", validation).stdout


def test_without_a_split_held_out_figures_stand_beside_the_fitted(tmp_path):
    file = saved(TABLES["logits"][0], tmp_path / "p.csv")
    record = classified(file)
    assert record["nll_after"] < record["nll_cross_validated"] < record["nll"]
    assert record == classified(file)
    assert classified(file, "--holdout")["n"] == 90 - np.round(np.bincount(TRUTH) / 5).sum()


def test_runs_under_eval_classification_take_settings_from_their_manifests(demo):
    rows = cli_json("classify", demo)
    *records, summary = (row for row in rows if not re.search("fold|plankton", row["path"]))
    assert (len(records), summary["name"]) == (4, "trained")
    assert max(record["temperature"] for record in records) > 2
    assert all(record["n_out_of_distribution"] for record in records)


@pytest.mark.parametrize(("form", "suffix"), [("csv", "csv"), ("sykepic", "txt"), ("smhi", "json")])
def test_exports_read_back(tmp_path, form, suffix):
    file, output = saved(TABLES["logits"][0], tmp_path / "p.csv"), tmp_path / f"out.{suffix}"
    options = ("--set", "ant=0.123456", "--temperature", "fitted")
    (record,) = cli_json("thresholds", file, *options)
    said = cli("thresholds", file, *options, "--format", form, "-o", output).stderr
    assert list(read_thresholds(output).thresholds.items()) == list(record["thresholds"].items())
    assert (list(record["thresholds"]), record["thresholds"]["ant"]) == (CLASSES, 0.123456)
    assert f"temperature {classified(file)['temperature']:.6g}" in said


def test_exports_are_as_their_loaders_expect(tmp_path):
    source = tmp_path / "thresholds.yaml"
    source.write_text("001: 0.5\nno: 0.25\n")
    assert cli("thresholds", source).stdout_bytes == b"Class Name,Threshold\n001,0.50\nno,0.25\n"
    assert cli("thresholds", source, "--format", "sykepic").stdout == "001 0.50\nno 0.25\n"
    smhi = json.loads(cli("thresholds", source, "--format", "smhi").stdout)
    assert smhi["class_metrics"]["1"] == {"class_name": "no", "threshold": 0.25}
    source.write_text("a b: 0.5\n")
    assert "space" in cli("thresholds", source, "--format", "sykepic", exit_code=1).stderr


def test_class_names_rename_the_true_labels_as_they_do_the_predicted_ones(tmp_path):
    (tmp_path / "x.csv").write_text("y_true,y_pred\n0,0\n1,1\n2,1\n2,2\n")
    (names := tmp_path / "names.txt").write_text("fat\nmucus\ntumour\n")
    queries = open_project(tmp_path / "x.csv", class_names=names)["x.csv"].queries()
    assert sorted(zip(queries["label"], queries["predicted"], strict=True)) == [
        ("fat", "fat"),
        ("mucus", "mucus"),
        ("tumour", "mucus"),
        ("tumour", "tumour"),
    ]


def test_both_orders_of_two_unnamed_score_columns_are_offered(tmp_path):
    rows = "".join(f"{label},{x / 10},{1 - x / 10:.1f}\n" for x, label in enumerate("abababab", 1))
    (tmp_path / "x.csv").write_text(f"label,prob_0,prob_1\n{rows}")
    (scored,) = scored_runs_of(tmp_path)
    (problem,) = scored.summary.problems
    assert dict(problem.questions) == {"class_names": (("a", "b"), ("b", "a"))}
