"""A task finds its metrics in a folder, and reads their names."""

import pytest

from pathforge_core.model.task import metrics_in
from pathforge_core.workspace.sources import metric_named


def test_a_file_in_the_folder_is_all_that_a_metric_needs(tmp_path, monkeypatch):
    (folder := tmp_path / "lab_metrics").mkdir()
    for file, name in (("second", "b"), ("first", "a")):
        imports = "from pathforge_core.model.metric import Metric"
        (folder / f"{file}.py").write_text(f"{imports}\nANY = Metric({name!r}, '', '', print)")
    monkeypatch.syspath_prepend(tmp_path)
    assert list(metrics_in("lab_metrics")) == ["a", "b"]


@pytest.mark.parametrize(
    ("key", "average", "task", "heading"),
    [
        (" Hit@5", None, "retrieval", "macro Hit@5"),
        ("macro_f1_at_3", "micro", "retrieval", "micro F1@3"),
        ("macro_f1", None, "classification", "Macro F1"),
        ("accuracy", "micro", "classification", "Accuracy"),
        ("accuracy", "macro", "classification", "macro Accuracy"),
    ],
)
def test_a_name_says_whose_metric_it_is(key, average, task, heading):
    found, metric = metric_named(key, average)
    assert (found.name, metric.full_heading) == (task, heading)


@pytest.mark.parametrize(
    ("key", "said"),
    [("hit", "No metric"), ("accuracy_at_5", "No metric"), ("hit_at_0", "from 1 to 1,000")],
)
def test_a_name_without_its_cutoff_or_with_a_wrong_one_is_refused(key, said):
    with pytest.raises(ValueError, match=said):
        metric_named(key)
