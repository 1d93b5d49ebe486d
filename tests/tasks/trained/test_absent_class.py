"""What is shown of a model whose validation set lacks a class."""

from pathforge_core.tasks.trained.artifacts import Artifacts
from pathforge_core.views.details.validation_curves import validation


def test_curves_from_another_classs_scores_are_not_drawn(samples):
    artifacts = Artifacts.of(samples / "pathforge" / "grid" / "training_artifacts")
    assert artifacts.curves().labels == ["0", "1", "3"]
    columns, _ = validation(artifacts)
    drawn = [{trace.name for trace in chart.figure.data} for _, chart in columns[0]]
    assert [names & {"0", "1", "3"} for names in drawn] == [{"0", "1"}] * 3
