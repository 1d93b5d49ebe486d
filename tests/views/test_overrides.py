"""Threshold overrides stay in the link until the visitor replaces or clears them."""

import pytest

from pathforge_core.confidence.packing import pack
from pathforge_core.confidence.threshold_config import Imported
from tests.builders import write_table
from tests.labs import synthetic, write_scores
from tests.pages import serve, settled, visit, words
from tests.problems import codes_in
from tests.views.test_linked_plan import CLASSES, MANY, MANY_VALUES, accepts, chosen

GROUPS = {"eel": "long", "cod": "round", "bib": "round", "ray": "flat", "dab": "flat"}
LINK = {"groups": "-", "rule": "flat", "flat": "0.5", "set": "eel:0.9", "label": "eel"}
OVERRIDDEN = [0.9, 0.5, 0.5, 0.5, 0.5]


@pytest.fixture(autouse=True)
def served(tmp_path):
    file = write_scores(tmp_path / "run" / "p.csv", CLASSES, *synthetic())
    serve(file, class_map=write_table(tmp_path / "map.csv", [["class", "shape"], *GROUPS.items()]))


def overridden(app, value):
    next(box for box in app.number_input if box.label == "Threshold").set_value(value)
    return settled(app)


def cleared(app):
    next(button for button in app.button if "Clear overrides (1)" in button.label).click()
    return settled(app)


def test_classes_and_groups_each_keep_their_overrides():
    app = chosen(visit("thresholds", **LINK), "Classes or groups", "shape")
    assert "Overridden" not in words(app)
    assert "Overridden: 1 class" in words(with_own := overridden(app, 0.7))
    assert accepts(thresholds=OVERRIDDEN) in words(chosen(with_own, "Classes or groups", "-"))
    assert accepts(thresholds=[0.5] * 5) in words(cleared(app))
    assert "Overridden: 1 class" in words(chosen(app, "Classes or groups", "shape"))


def test_an_edit_keeps_packed_overrides_that_only_other_labels_can_unpack():
    packed = pack(Imported(tuple(zip(MANY, MANY_VALUES, strict=True))), MANY)
    app = overridden(visit("thresholds", **LINK | {"set": packed}), 0.9)
    assert app.query_params["set"] == [packed, "eel:0.9"]
    assert accepts(thresholds=OVERRIDDEN) in words(app)


def test_overrides_apply_again_at_their_own_temperature():
    app = chosen(visit("thresholds", **LINK), "Temperature", "fitted")
    assert "were set for another temperature (1)" in words(app)
    assert "Overridden" not in words(app)
    assert accepts(thresholds=OVERRIDDEN) in words(chosen(app, "Temperature", "1"))


@pytest.mark.parametrize("typed", ["2..5", "0", "-2", "nan", "two"])
def test_a_typing_error_leaves_the_temperature_as_it_was(typed):
    said = words(visit("thresholds", **LINK, set_at="2", temperature=["2", typed]))
    assert "bad-temperature" in codes_in(said)
    assert accepts(thresholds=OVERRIDDEN, temperature=2) in said


@pytest.mark.parametrize("typed", ["2.5", "2,5", " 2.50 "])
def test_another_spelling_is_the_same_temperature(typed):
    said = words(visit("thresholds", **LINK, set_at="2.5", temperature=typed))
    assert accepts(thresholds=OVERRIDDEN, temperature=2.5) in said
