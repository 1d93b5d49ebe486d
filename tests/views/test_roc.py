"""The curves that are drawn enclose the areas that are reported."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from pathforge_core.views.blocks.choices import Choices
from pathforge_core.views.blocks.view import Chart
from pathforge_core.views.classes.page import labels
from pathforge_core.views.shared.request import Request
from tests.builders import run_set_of, write_classifier


@pytest.mark.parametrize(
    ("classes", "linked", "shown"), [("abc", ["c"], 2), ("ab", [], 1), ("ab", ["a"], 0)]
)
def test_each_selected_run_has_its_two_curves(tmp_path, classes, linked, shown):
    runs = [write_classifier(tmp_path / f"{n}.csv", seed=n, classes=classes) for n in (0, 1)]
    run_set = run_set_of(tmp_path)
    link = {"view": ["roc"], "label": linked, "run": [run.id for run in run_set.runs]}
    charts = labels(Request.linked(run_set, Choices(link))).all(Chart)
    for chart, area in zip(charts, (roc_auc_score, average_precision_score), strict=True):
        lines = [trace for trace in chart.figure.data if trace.name]
        expected = [area(truth == shown, chances[:, shown]) for truth, chances in runs]
        assert [np.trapezoid(line.y, line.x) for line in lines] == pytest.approx(expected)
