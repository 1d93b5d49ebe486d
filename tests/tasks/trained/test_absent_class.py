"""What is shown of a model whose validation set lacks a class."""

import pytest

from pathforge_core import open_project
from pathforge_core.sources.trained.artifacts import Artifacts
from pathforge_core.views.details.validation_curves import validation
from tests.pages import serve, tables, visit, words


def test_curves_from_another_classs_scores_are_not_drawn(samples):
    artifacts = Artifacts.of(samples / "pathforge" / "grid" / "training_artifacts")
    assert artifacts.curves().labels == ["0", "1", "3"]
    columns, _ = validation(artifacts)
    drawn = [{trace.name for trace in chart.figure.data} for _, chart in columns[0]]
    assert [names & {"0", "1", "3"} for names in drawn] == [{"0", "1"}] * 3


@pytest.mark.parametrize(
    ("scale", "meaning"),
    [("f1", "a plain count"), ("recall", "a plain count"), ("precision", "share of the column")],
)
def test_a_matrix_that_lacks_samples_has_no_shares_of_its_rows(samples, scale, meaning):
    (run,) = serve(samples / "pathforge" / "grid").catalog.derived_runs
    page = visit("confusion", run=run.id, task="classification", scale=scale)
    assert meaning in words(page)
    assert list(tables(page)[0]) == ["True", "Predicted", "n"]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_python_gives_no_recall_of_such_a_matrix(samples):
    (derived,) = serve(samples / "pathforge" / "grid").catalog.derived_runs
    run = open_project(samples / "pathforge" / "grid")[derived.id]
    assert run.confusion(scale="recall")["value"].isna().all()
    assert run.confusion(scale="precision")["value"].notna().any()
