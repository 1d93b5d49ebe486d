"""What is shown of a model whose validation set lacks a class."""

import pytest

from pathforge_core import InputError, open_project
from pathforge_core.sources.trained.artifacts import Artifacts
from pathforge_core.views.details.validation_curves import validation
from tests.conftest import cli
from tests.pages import serve, tables, visit, words
from tests.problems import codes_in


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
    (run,) = serve(samples / "pathforge" / "grid").catalog.unlisted_runs(bool)
    page = visit("confusion", run=run.id, task="classification", scale=scale)
    assert meaning in words(page)
    assert list(tables(page)[0]) == ["True", "Predicted", "n"]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_python_gives_no_recall_of_such_a_matrix(samples):
    (derived,) = serve(samples / "pathforge" / "grid").catalog.unlisted_runs(bool)
    run = open_project(samples / "pathforge" / "grid")[derived.id]
    assert run.confusion(scale="recall")["value"].isna().all()
    assert run.confusion(scale="precision")["value"].notna().any()


def test_a_link_to_the_matrices_without_a_run_opens_the_trained_models(samples):
    serve(samples / "pathforge" / "grid")
    with_task = visit("runs", task="classification")
    assert words(with_task) == words(visit("runs"))


def test_a_matrix_that_is_opened_by_its_id_follows_the_class_map(samples, tmp_path):
    (tmp_path / "map.csv").write_text("class,group\n0,low\n1,low\n3,high\n")
    (matrix,) = serve(samples / "pathforge" / "grid").catalog.unlisted_runs(bool)
    project = open_project(samples / "pathforge" / "grid", class_map=tmp_path / "map.csv")
    assert set(project[matrix.id].confusion(scale="count")["label"]) == {"low", "high"}


def test_a_matrix_is_not_compared_with_trained_models(samples):
    folder = samples / "pathforge" / "grid"
    (matrix,) = serve(folder).catalog.unlisted_runs(bool)
    refused = cli("compare", folder, "-m", "accuracy", "--baseline", matrix.id, exit_code=2)
    assert "unknown-run" in codes_in(refused.stderr)
    with pytest.raises(InputError) as raised:
        open_project(folder).compare("accuracy", runs=[matrix.id])
    assert raised.value.problem.code == "unknown-run"
