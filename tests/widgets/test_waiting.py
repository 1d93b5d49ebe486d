"""What pages show while files are still being read."""

import threading

import pytest

from pathforge_core.model.run import Run
from pathforge_core.runtime import cache, executors
from pathforge_core.runtime.background import Background
from pathforge_core.workspace import run_set
from tests.builders import write_classifier
from tests.pages import answer, opened, serve, settled, tables, visit, words
from tests.tasks.classification.test_folders import CLEAR, UNCLEAR, save
from tests.trees import write_tree
from tests.widgets.test_url import menu


@pytest.fixture
def hold(monkeypatch):
    """Keep the background from scoring the runs that pass a test, until an event is set."""
    release = threading.Event()

    def start(is_held):
        run_job = Background._run

        def held(background, call):
            if isinstance(run := call[1][0], Run) and is_held(run):
                release.wait(60)
            return run_job(background, call)

        monkeypatch.setattr(Background, "_run", held)
        return release

    yield start
    release.set()


def test_progress_counts_combined_folds_as_one_run(tmp_path, hold):
    write_tree(tmp_path)
    assert len(serve(tmp_path).catalog.runs) == 30
    hold(lambda _: True)
    app = opened("runs", pool="folds").run()
    assert not app.exception
    assert [bar.proto.text for bar in app.get("progress")] == ["Recomputed 0 of 6 runs"]


@pytest.mark.parametrize(("held", "rest"), [("ab", ""), ("b", " So far, a leads with")])
def test_runs_draws_no_conclusion_before_all_are_scored(tmp_path, hold, held, rest):
    for seed, name in enumerate("ab"):
        write_classifier(tmp_path / f"{name}.csv", skill=1 + seed, seed=seed)
    for run in serve(tmp_path).catalog.runs:
        if run.path[0] not in held:
            run_set._scored(run.without_path_settings, run_set.WHOLE, range(1))
    release = hold(lambda run: run.path[0] in held)
    assert answer(app := opened().run()).startswith(f"The runs are still being scored.{rest}")
    release.set()
    assert answer(settled(app)).startswith("b leads with")


def test_a_change_of_k_has_its_intervals_after_one_script_run(demo, monkeypatch):
    serve(demo)
    app = visit()
    monkeypatch.setattr(executors, "WAIT_SECONDS", 60)  # However slow the machine is.
    cache.forget_all()
    menu(app, "k").select("3").run()
    executor = app.session_state["visit"].executor
    assert (executor.in_bulk, executor.single, "@3" in answer(app)) == ({}, {}, True)
    assert tables(app)[0].filter(like="95%").squeeze().str.contains(r"\d").all()


def test_files_stays_with_its_group_while_that_is_read_again(tmp_path, hold):
    for name in "abc":
        save(tmp_path / f"{name}.csv", UNCLEAR | {f"note_{name}": 1})
    save(tmp_path / "c.csv", CLEAR | {"bob": UNCLEAR["bob"]})
    last = serve(tmp_path).catalog.runs[-1]
    menu(app := visit("files"), "Group of files").select("c.csv")
    [box for box in settled(app).selectbox if box.label == "True label"][-1].select("bob")
    release = hold(lambda run: run.id == last.id)
    assert menu(app.run(), "Group of files").value == "c.csv"
    release.set()
    assert "The start of c.csv" in words(settled(app))
