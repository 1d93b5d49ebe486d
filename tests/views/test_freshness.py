"""What a page shows depends on the files and the link alone, never on what was asked before."""

import errno
import threading

import numpy as np
import pytest

import pathforge_core as pf
from pathforge_core.formats import hits
from pathforge_core.runtime import background
from pathforge_core.sources.predictions import run as classifier_run
from pathforge_core.tasks.classification.evaluation import ClassifierEvaluation
from pathforge_core.tasks.retrieval.evaluation import RetrievalEvaluation
from tests.builders import small_project, write_classifier, write_table
from tests.pages import answer, opened, rounded, serve, settled, tables, visit, words


@pytest.fixture
def gate(monkeypatch):
    """Make a function wait until the returned event is set."""
    release = threading.Event()

    def hold(owner, name):
        function = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args: release.wait(60) and function(*args))
        return release

    yield hold
    release.set()


def column(app, title):
    return list(tables(app)[0][title])


def test_a_page_follows_a_file_of_thresholds_outside_the_folder(tmp_path):
    _, chances = write_classifier(tmp_path / "runs" / "p.csv")
    workspace = serve(tmp_path / "runs", thresholds=(file := tmp_path / "thresholds.txt"))
    for threshold in (0.5, 0.85):
        file.write_text("".join(f"{name} {threshold}\n" for name in "abc"))
        assert workspace.refresh()
        assert f"accept {np.sum(chances.max(axis=1) >= threshold)} of" in answer(
            visit("thresholds")
        )


def test_a_page_follows_a_file_of_class_names_outside_the_folder(tmp_path):
    rows = [["cat", 0.9, 0.1]] * 3 + [["dog", 0.8, 0.2]]
    write_table(tmp_path / "runs" / "p.csv", [["label", "prob_0", "prob_1"], *rows])
    workspace = serve(tmp_path / "runs", class_names=(file := tmp_path / "names.txt"))
    for names, accuracy in (("cat\ndog\n", 0.75), ("dog\ncat\n", 0.25)):
        file.write_text(names)
        assert workspace.refresh()
        assert column(visit(), "Accuracy") == [accuracy]


def test_a_page_follows_the_config_and_survives_a_half_edited_one(tmp_path):
    small_project(tmp_path / "proj", "a")
    usual = f"experiment: {{project_name: proj, project_root: '{tmp_path}'}}\n"
    (config := tmp_path / "c.yaml").write_text(usual)
    workspace = serve(config)
    config.write_text(usual + "evaluation: {label_column: center}")
    workspace.refresh()
    assert "east" in answer(visit("labels"))
    config.write_text(usual + "evaluation: {")
    workspace.refresh()
    assert ("east" in answer(visit("labels")), "c.yaml" in words(visit("checks"))) == (True, True)


@pytest.fixture
def drive(monkeypatch):
    """The results cannot be read while this list holds anything."""
    offline, read = [True], hits.read_hits

    def read_if_online(path):
        if offline:
            raise OSError(errno.EIO, "")
        return read(path)

    monkeypatch.setattr(hits, "read_hits", read_if_online)
    monkeypatch.setattr(background, "_SHARE", float("inf"))
    return offline


def test_a_run_returns_in_python_once_it_can_be_read(tmp_path, drive):
    small_project(tmp_path, "a")
    (run,) = pf.open_project(tmp_path)
    assert run.status == "unreadable"
    drive.clear()
    assert (run.status, run.value("hit_at_5") > 0) == ("computed", True)


def test_a_run_returns_to_an_open_page_once_it_can_be_read(tmp_path, drive):
    small_project(tmp_path, "a")
    serve(tmp_path)
    app = visit()
    executor = app.session_state["visit"].executor
    assert (column(app, "Status"), "could not read" in words(app)) == (["unreadable"], True)
    drive.clear()
    while not executor.has_recovered():
        [executor.background.submit(call, in_bulk=True).future.result() for call in executor.failed]
    assert "1 computed" in words(settled(app))


def test_a_sliced_link_never_shows_the_whole_set_while_a_classifier_is_read(tmp_path, gate):
    truth, chances = write_classifier(tmp_path / "p.csv")
    right = (chances.argmax(axis=1) == truth)[np.arange(120) % 60 // 6 % 8 == 3]
    serve(tmp_path)
    release = gate(classifier_run, "evaluation_of")
    waiting = opened(slice="center:c3").run()
    assert "does not exist" not in words(waiting)
    threading.Timer(0.7, release.set).start()
    first = opened("confusion", slice="center:c3").run()
    assert answer(first).startswith(f"{right.sum()} of 12 samples")
    assert column(settled(waiting), "Accuracy") == rounded([right.mean()])


def test_the_first_of_many_slices_still_has_its_numbers(tmp_path):
    truth, chances = write_classifier(tmp_path / "p.csv")
    right, centers = chances.argmax(axis=1) == truth, np.arange(120) % 60 // 6 % 8
    serve(tmp_path)
    for center in (*range(8), 0):
        shown = column(visit(slice=f"center:c{center}"), "Accuracy")
        assert shown == rounded([right[centers == center].mean()])


def test_a_metric_asked_for_while_scoring_is_computed(tmp_path, gate):
    small_project(tmp_path)
    serve(tmp_path)
    release = gate(RetrievalEvaluation, "outcomes")
    opened().run()
    other = opened(metric="mrr", k="60").run()
    release.set()
    expected = pf.open_project(tmp_path).table("mrr_at_60")["value"]
    assert column(settled(other), "macro MRR@60") == rounded(list(expected.dropna()))


def test_a_background_job_that_fails_is_shown(tmp_path, monkeypatch):
    write_classifier(tmp_path / "p.csv")
    serve(tmp_path)
    monkeypatch.setattr(ClassifierEvaluation, "outcomes", lambda *_: 1 / 0)
    app = visit()
    assert (column(app, "Status"), "ZeroDivisionError" in words(app)) == (["unreadable"], True)
