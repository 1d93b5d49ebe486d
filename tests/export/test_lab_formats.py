"""Exports do in a lab's code what was counted here, or say why not; and they import again."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax

from pathforge_core.formats.threshold_file import stated_in_name
from tests.builders import small_project, write_table
from tests.conftest import cli, cli_json
from tests.labs import loaded, predicted_labels, synthetic, write_scores
from tests.problems import codes_in

CLASSES = ["eel", "cod", "ray", "bib", "dab"]
SCORES, TRUTH = synthetic()
TOP_1 = ["true_label", "pred_label", "confidence"]
LAB_OF = {"csv": "cencoos", "sykepic": "sykepic", "smhi": "top"}


@pytest.fixture
def file(tmp_path):
    return write_scores(tmp_path / "run" / "p.csv", CLASSES, SCORES, TRUTH)


@pytest.fixture
def top_only(tmp_path):
    names = np.array(CLASSES)
    rows = zip(names[TRUTH], names[SCORES.argmax(1)], SCORES.max(1), strict=True)
    return write_table(tmp_path / "top" / "p.csv", [TOP_1, *rows])


def accepted(file, *options):
    return list(cli_json("classify", file, *options)[0]["accepted"].values())


def counts(predicted):
    return np.bincount(predicted + 1, minlength=6)[1:].tolist()


def written(path, text):
    path.write_text(text)
    return path


@pytest.mark.parametrize(("form", "rule"), LAB_OF.items())
def test_an_export_keeps_in_the_lab_what_was_said(samples, form, rule):
    folder = samples / "classifiers" / "npz_netcal_cifar10"
    arrays = np.load(next(folder.glob("*.npz")))
    scores, truth = arrays["predictions"], arrays["ground_truth"]
    options = ("--rule", "precision", "--target", 0.95, "--decision", rule)
    result = cli("thresholds", folder, *options, "--format", form)
    predicted = predicted_labels(rule, scores, loaded(form, result.stdout, list("0123456789")))
    table = json.loads(cli("thresholds", folder, *options, "--format", "smhi").stdout)
    for code, said in enumerate(table["class_metrics"].values()):
        assert said["precision"] == np.mean(truth[predicted == code] == code)
        assert said["precision"] >= 0.95 or said["threshold"] == 0.99
        assert said["recall"] == np.mean(predicted[truth == code] == code)
    assert "warning" not in result.stderr


@pytest.mark.parametrize("form", LAB_OF)
@pytest.mark.parametrize("rule", ["top", "sykepic", "cencoos", "whoi"])
def test_an_export_says_when_its_lab_has_another_rule(file, form, rule):
    said = cli("thresholds", file, "--decision", rule, "--format", form).stderr
    advice = re.findall(r"warning: .* decision rule (\w+), but .*--decision (\w+)", said)
    assert advice == ([] if rule == LAB_OF[form] else [(rule, LAB_OF[form])])


@pytest.mark.parametrize("form", LAB_OF)
def test_an_export_warns_of_its_temperature(file, form):
    for temperature in (1, 2):
        said = cli("thresholds", file, "--temperature", temperature, "--format", form).stderr
        assert ("no lab's loader applies" in said) == (temperature != 1)


def test_an_export_warns_of_percentages(tmp_path, file):
    percent = write_scores(tmp_path / "percent.csv", CLASSES, (SCORES * 100).round(), TRUTH)
    result = cli("thresholds", percent)
    assert "scale-differs" in codes_in(result.stderr)
    assert result.stdout == cli("thresholds", file).stdout


@pytest.mark.parametrize(("form", "warns"), [("csv", True), ("smhi", True), ("sykepic", False)])
def test_a_top_1_table_does_not_give_the_class_order(top_only, form, warns):
    assert ("--class-names" in cli("thresholds", top_only, "--format", form).stderr) == warns


def test_class_names_give_a_top_1_table_its_order(top_only, tmp_path):
    names = written(tmp_path / "names.txt", "\n".join(CLASSES))
    result = cli("thresholds", top_only, "--class-names", names)
    assert [line.split(",")[0] for line in result.stdout.splitlines()[1:]] == CLASSES
    assert "class order" not in result.stderr


def test_numbered_thresholds_are_not_dealt_to_sorted_names(top_only, tmp_path):
    scored_runs = {str(number): {"threshold": number / 10} for number in range(5)}
    given = written(tmp_path / "t.json", json.dumps({"class_metrics": scored_runs}))
    options = ("thresholds", top_only, "--thresholds", given)
    assert "class-count" in codes_in(cli(*options, exit_code=1).stderr)
    names = written(tmp_path / "names.txt", "\n".join(CLASSES))
    (record,) = cli_json(*options, "--class-names", names)
    assert record["thresholds"] == {name: at / 10 for at, name in enumerate(CLASSES)}


def test_a_conversion_to_a_positional_form_needs_the_order(tmp_path):
    source = written(tmp_path / "thresholds.yaml", "cod: 0.2\neel: 0.1\n")
    assert "order-unknown" in codes_in(cli("thresholds", source).stderr)
    names = written(tmp_path / "order", "eel\ncod\n")
    result = cli("thresholds", source, "--class-names", names)
    assert result.stdout == "Class Name,Threshold\neel,0.10\ncod,0.20\n"
    assert "class order" not in result.stderr
    names.write_text("eel\ncod\nray\n")
    assert "(ray)" in cli("thresholds", source, "--class-names", names, exit_code=1).stderr


def test_a_class_without_a_threshold_fares_as_in_each_lab(file, tmp_path):
    given = written(tmp_path / "t.txt", "eel 0.6\nray 0.2\nbib 0.3\ndab 0.4\n")
    for rule in ("top", "sykepic"):
        theirs = predicted_labels(rule, SCORES, [0.6, None, 0.2, 0.3, 0.4])
        assert accepted(file, "--thresholds", given, "--decision", rule) == counts(theirs)
    options = ("thresholds", file, "--thresholds", given, "--decision")
    assert "cod" not in cli(*options, "sykepic", "--format", "sykepic").stdout
    assert "cod,1.00" in cli(*options, "sykepic").stdout
    for rule in ("cencoos", "whoi"):
        assert "no threshold for 1 class (cod)" in cli(*options, rule, exit_code=1).stderr
        assert "cod,0.50" in cli(*options, rule, "--set", "cod=0.5").stdout


def test_a_reordered_file_is_named_where_the_lab_goes_by_position(file, tmp_path):
    rows = [["Class Name", "Threshold"], *([name, 0.5] for name in sorted(CLASSES))]
    given = write_table(tmp_path / "t.csv", rows)
    for rule in ("cencoos", "sykepic"):
        said = cli("classify", file, "--thresholds", given, "--decision", rule).stderr
        assert ("goes by position" in said) == (rule == "cencoos")


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("thresholds_T2.5.csv", "csv"),
        ("thresholds_T2.5 (1).txt", "sykepic"),
        ("thresholds.json", "smhi"),
    ],
)
def test_an_import_restores_the_temperature_and_the_totals(tmp_path, name, form):
    logits = 4 * np.log(SCORES + 0.01) + 3
    run = tmp_path / "run"
    run.mkdir()
    np.savez(run / "p.npz", logits=logits, labels=TRUTH)
    cli("thresholds", run, "--temperature", 2.5, "--format", form, "-o", tmp_path / name)
    thresholds = loaded(form, (tmp_path / name).read_text(), list("01234"))
    theirs = counts(predicted_labels("top", softmax(logits / 2.5, axis=1), thresholds))
    given = ("--thresholds", tmp_path / name)
    assert accepted(run, *given) == theirs
    assert cli_json("thresholds", run, *given)[0]["temperature"] == 2.5
    assert cli_json("thresholds", tmp_path / name)[0]["temperature"] == 2.5
    assert "for temperature 2.5, not 1" in cli("thresholds", run, *given, "--temperature", 1).stderr
    assert cli_json("thresholds", run, *given, "--rule", "knee")[0]["temperature"] == 1
    (tmp_path / name).rename(run / name)
    assert accepted(run) == theirs


def test_the_advised_name_has_digits_enough_to_change_no_verdict(tmp_path):
    """At T = 2.0000004 the first row is just under 0.75; at 2.00000 it would be just over."""
    logits = np.array([[2.0000002 * np.log(3), 0], [-1, 5], [4, -1]])
    np.savez(tmp_path / "p.npz", logits=logits, labels=[0, 1, 1])
    options = ("--temperature", 2.0000004, "--set", "0=0.75", "--scores", "logits")
    assert "Call it thresholds_top_T2.0000004.csv" in cli("thresholds", tmp_path, *options).stderr


@pytest.mark.parametrize(
    ("name", "stated"),
    [
        ("thresholds_T0.625.csv", (0.625, "top")),
        ("net_thresholds_whoi_T3 (2).txt", (3, "whoi")),
        ("thresholds_T1_best.csv", (1, "top")),
        ("thresholds_T2w.csv", (None, None)),
        ("thresholds_T20240412.csv", (None, None)),
        ("class_thresholds_cencoos_classifier.csv", (None, None)),
    ],
)
def test_what_a_name_states(name, stated):
    assert stated_in_name(Path(name)) == stated


def test_a_files_decision_rule_is_used_unless_another_is_given(file, tmp_path):
    given = tmp_path / "t.json"
    cli("thresholds", file, "--decision", "whoi", "-o", given)
    as_top = ("--thresholds", given, "--decision", "top")
    assert "give --decision whoi" in cli("classify", file, *as_top).stderr
    restored = accepted(file, "--thresholds", given)
    assert restored == accepted(file, "--thresholds", given, "--decision", "whoi")
    assert restored != accepted(file, *as_top)
    assert "rule" not in cli("classify", file, "--thresholds", given, "--decision", "whoi").stderr
    assert "rule whoi, but CeNCOOS" in cli("thresholds", given).stderr


@pytest.mark.parametrize("form", ["csv", "sykepic"])
def test_an_export_under_top_class_is_not_taken_calmly_for_another_rule(file, tmp_path, form):
    exported = cli("thresholds", file, "--format", form)
    advised = exported.stderr.partition("Call it ")[2].split()[0].removesuffix(".")
    assert advised.startswith("thresholds_top_T1.")
    for name in (advised, advised.replace("_top", "")):
        given = written(tmp_path / name, exported.stdout)
        said = cli("classify", file, "--thresholds", given, "--decision", "sykepic").stderr
        assert "The file is for the decision rule top, not sykepic" in said
        assert "decision rule" not in cli("classify", file, "--thresholds", given).stderr


def test_of_two_files_beside_the_predictions_one_must_be_named(file):
    lines = ("".join(f"{name} {value}\n" for name in CLASSES) for value in (0.5, 0.8))
    _, second = (written(file.parent / f"thresholds_{n}.txt", next(lines)) for n in "ab")
    for command in ("classify", "thresholds"):
        said = cli(command, file).stderr
        assert "(thresholds_a.txt, thresholds_b.txt). Name one with --thresholds" in said
    assert accepted(file, "--thresholds", second) == counts(
        predicted_labels("top", SCORES, [0.8] * 5)
    )
    file.unlink()
    assert (
        "thresholds_a.txt, thresholds_b.txt" in cli("thresholds", file.parent, exit_code=1).stderr
    )


def test_a_retrieval_run_takes_a_given_file(tmp_path):
    small_project(tmp_path / "project", "a")
    given = written(tmp_path / "thresholds_T2.txt", "A 0.3\nB 0.4\nC 0.5\n")
    (record,) = cli_json("thresholds", tmp_path / "project", "--thresholds", given)
    assert (record["temperature"], record["thresholds"]) == (2, {"A": 0.3, "B": 0.4, "C": 0.5})
