"""Decision rules, imports and overrides on the pages, and in links."""

import re

import numpy as np
import pytest
from scipy.special import softmax

from pathforge_core.confidence.packing import pack, unpack
from pathforge_core.confidence.threshold_config import Imported
from tests.builders import write_table
from tests.labs import RULES, predicted_labels, synthetic, write_scores
from tests.pages import serve, settled, visit, words

CLASSES = ["eel", "cod", "ray", "bib", "dab"]
VALUES = [0.8, 0.3, 0.6, 0.2, 0.5]
PAIRS = tuple(zip(CLASSES, VALUES, strict=True))
MANY = [f"Genus_species_{number}" for number in range(2000)]
MANY_VALUES = (np.random.default_rng(0).integers(1, 1000, 2000) / 1000).tolist()


@pytest.fixture
def runs(tmp_path):
    for seed, name in enumerate("ab"):
        write_scores(tmp_path / f"{name}.csv", CLASSES, *synthetic(seed))
    return [run.id for run in serve(tmp_path).catalog.runs]


def accepts(rule="top", thresholds=VALUES, seed=0, temperature=1):
    scores = synthetic(seed)[0]
    if temperature != 1:
        scores = softmax(np.log(scores.clip(1e-15)) / temperature, axis=1)
    return f"accept {sum(predicted_labels(rule, scores, thresholds) >= 0)} of 400"


def chosen(app, label, value):
    next(box for box in app.selectbox if box.label == label).set_value(value)
    return settled(app)


@pytest.mark.parametrize("rule", RULES)
def test_pages_follow_the_link_and_else_the_option(runs, tmp_path, rule):
    link = {"run": runs[0], "rule": "imported", "imported": pack(Imported(PAIRS))}
    assert accepts(rule) in words(visit("thresholds", decision=rule, **link))
    serve(tmp_path, decision=rule)
    assert accepts(rule) in words(visit("thresholds", **link))
    assert accepts("top") in words(visit("thresholds", decision="top", **link))
    rejected = sum(predicted_labels(rule, synthetic()[0], VALUES) < 0)
    said = words(visit("confusion", thresholds="after", **link))
    assert (f"and {rejected} are unclassified" in said) == (rejected > 0)


@pytest.mark.parametrize("is_old", [False, True])
def test_an_import_outlasts_a_change_of_run_or_temperature(runs, is_old):
    link = {"rule": "imported", "imported": pack(Imported(PAIRS, 1)), "temperature": "1"}
    if is_old:
        spelled = [f"{name}:{value}" for name, value in PAIRS]
        link = {"rule": "flat", "flat": "0", "temperature": "1", "set": spelled, "set_for": runs[0]}
    assert accepts(seed=1) in words(visit("thresholds", run=runs[1], **link))
    app = visit("thresholds", run=runs[0], **link)
    assert accepts() in words(app)
    said = words(chosen(app, "Temperature", "fitted"))
    temperature = float(re.search(r"is for temperature 1, not ([\d.]+\d)", said)[1])
    assert accepts(temperature=temperature) in said


def test_an_import_for_other_classes_is_named_and_not_used(runs):
    packed = pack(Imported(tuple(zip(MANY, MANY_VALUES, strict=True))), MANY)
    said = words(visit("thresholds", run=runs[0], rule="imported", imported=packed))
    assert ("for other classes" in said, "within 0.005 of its best" in said) == (True, True)


def test_thresholds_of_0_are_never_silent(runs):
    assert "Every threshold is 0" in words(visit("thresholds", rule="flat", flat="0"))


def test_a_class_that_never_passes_has_no_threshold_to_show(runs):
    link = {"rule": "imported", "imported": pack(Imported(PAIRS[1:])), "decision": "sykepic"}
    app = visit("thresholds", run=runs[0], label="eel", **link)
    assert accepts("sykepic", [None, *VALUES[1:]]) in words(app)
    assert app.number_input[0].value is None
    app.number_input[0].set_value(VALUES[0])
    assert accepts("sykepic") in words(settled(app))


def test_the_page_asks_which_of_two_files(tmp_path):
    write_scores(tmp_path / "p.csv", CLASSES, synthetic()[0])
    for name in ("thresholds_T1.csv", "thresholds_T2.csv"):
        write_table(tmp_path / name, [["Class Name", "Threshold"], *PAIRS])
    serve(tmp_path)
    app = visit("thresholds")
    assert "(thresholds_T1.csv, thresholds_T2.csv)" in words(app)
    assert accepts(temperature=2) in words(chosen(app, "File", "thresholds_T2.csv"))
    assert accepts() in words(visit("runs", file="thresholds_T1.csv"))


def test_packed_thresholds_come_back_exactly():
    few = Imported((("a:b", 0.1 + 0.2), ("é &", 0.0)), 1.23456789, "whoi")
    assert unpack(pack(few, MANY), ()) == few
    many = Imported(tuple(zip(MANY[1:], MANY_VALUES, strict=False)))
    packed = pack(many, MANY)
    assert len(packed) < 6000
    assert dict(unpack(packed, MANY[::-1]).thresholds) == dict(many.thresholds)
    assert [unpack(text, MANY) for text in (packed[:-200], "", "é", "abcd")] == [None] * 4
    assert unpack(packed, MANY[1:]) is None


def test_the_packed_form_never_changes():
    """Links hold it."""
    assert unpack("eNqLjlZKVIrViTbQMzKN1THSM9BRKs_Iz1SKBQBTpwai", ()) == Imported(
        (("a", 0.25),), 2, "whoi"
    )
