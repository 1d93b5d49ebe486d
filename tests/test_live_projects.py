"""Caches, refresh, background work and Dask."""

import shutil
import subprocess
import sys
import threading
from types import ModuleType

import pytest
from distributed import LocalCluster

from pathforge_core.formats import hits
from pathforge_core.model.metric import Metric
from pathforge_core.runtime import cache as memory
from pathforge_core.runtime import disk as disk_cache
from pathforge_core.workspace.workspace import Workspace
from tests.browser import COMMAND
from tests.builders import add_run, annotate, small_project
from tests.conftest import cli, cli_json
from tests.pages import opened, serve, settled


@pytest.fixture
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("PATHFORGE_DASHBOARD_CACHE", str(folder))
    return folder / "entries"


@pytest.fixture
def reads(monkeypatch):
    """The names of the runs whose results were parsed."""
    names, read = [], hits.read_hits
    monkeypatch.setattr(
        hits, "read_hits", lambda path: names.append(path.parent.name) or read(path)
    )
    return names


def test_only_runs_that_appear_or_change_are_read_again(tmp_path, reads):
    *_, gone = small_project(tmp_path, "abc")
    workspace, metric = Workspace(tmp_path), Metric("hit", 1)
    before = {run.identity.nickname: run.value(metric) for run in workspace.runs()}
    assert not workspace.refresh()
    reads.clear()
    shutil.rmtree(gone)
    add_run(tmp_path, {"s00": ["s06"]}, "b")
    add_run(tmp_path, {"s00": ["s02"]}, "d")
    assert workspace.refresh()
    after = {run.identity.nickname: run.value(metric) for run in workspace.runs()}
    assert (after, reads) == (
        {"run_a": before["run_a"], "run_b": 1, "run_d": 0},
        ["run_b", "run_d"],
    )


def test_new_annotations_rescore_without_parsing_again(tmp_path, reads):
    annotate(tmp_path, {"q": "A", "h": "B"})
    add_run(tmp_path, {"q": ["h"]})
    workspace = Workspace(tmp_path)
    assert workspace.runs()[0].value(Metric("hit", 1)) == 0
    annotate(tmp_path, {"q": "A", "h": "A"})
    workspace.refresh()
    assert (workspace.runs()[0].value(Metric("hit", 1)), reads) == (1, ["run_a"])


def test_saved_values_show_while_recomputation_goes_on_once(tmp_path, reads, monkeypatch, cache):
    small_project(tmp_path)
    cli("metrics", tmp_path, "--write")
    shutil.rmtree(cache)
    memory.forget_all()
    reads.clear()
    release, read = threading.Event(), hits.read_hits
    monkeypatch.setattr(hits, "read_hits", lambda path: release.wait(60) and read(path))
    serve(tmp_path)
    visitors = [opened().run(), opened().run()]
    early = visitors[0].dataframe[0].value
    assert (list(early["Status"]), early["macro Precision@5"].notna().all()) == (
        ["saved"] * 2,
        True,
    )
    assert "0 of 2 runs" in visitors[0].get("progress")[0].proto.text
    release.set()
    assert all(
        list(settled(app).dataframe[0].value["Status"]) == ["verified"] * 2 for app in visitors
    )
    assert sorted(reads) == ["run_a", "run_b"]


@pytest.mark.parametrize("spoil", [lambda data: data[:-9], lambda data: data[:-1] + b"\x01"])
def test_the_disk_cache_is_used_and_a_damaged_entry_is_not(tmp_path, reads, cache, spoil):
    small_project(tmp_path)
    first = cli_json("metrics", tmp_path)
    memory.forget_all()
    cli("metrics", tmp_path, "-m", "mrr_at_2")
    assert (cli_json("metrics", tmp_path), len(reads)) == (first, 2)
    memory.forget_all()
    for entry in cache.iterdir():
        entry.write_bytes(spoil(entry.read_bytes()))
    assert (cli_json("metrics", tmp_path), len(reads)) == (first, 4)


def test_the_disk_cache_stays_within_its_budget(tmp_path, cache, monkeypatch):
    small_project(tmp_path, "abcdef")
    monkeypatch.setattr(disk_cache, "BUDGET_BYTES", 2500)
    monkeypatch.setattr(disk_cache, "_TRIM_EVERY", 1)
    for run in Workspace(tmp_path).runs():
        run.scorecard()
    assert 0 < sum(entry.stat().st_size for entry in cache.iterdir()) <= 2500


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, monkeypatch):
    small_project(tmp_path)
    monkeypatch.setenv(
        "PATHFORGE_DASHBOARD_CACHE", str(tmp_path / "annotations.csv" / "below a file")
    )
    listing = sorted(tmp_path.rglob("*"))
    assert [run["status"] for run in cli_json("metrics", tmp_path)] == ["computed"] * 2
    assert sorted(tmp_path.rglob("*")) == listing


def test_two_processes_share_a_cache(tmp_path, cache):
    small_project(tmp_path, "abcdefgh")
    command = [*COMMAND, "metrics", tmp_path, "--format", "json"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    outputs = {process.communicate()[0] for process in processes}
    assert outputs == {subprocess.check_output(command)}
    assert len(list(cache.iterdir())) == 2 * 8


def test_memory_drops_the_oldest_values_to_stay_within_its_budget():
    class Heavy:
        nbytes = memory.BUDGET_BYTES // 3

    make = memory.remembered(lambda number: Heavy())
    first = make(0)
    assert make(0) is first
    make(1), make(2), make(3)
    assert make(0) is not first


def test_dask_gives_the_same_answers(tmp_path, monkeypatch):
    # A new process imports __main__ again, which AppTest has left pointing at the app.
    monkeypatch.setitem(sys.modules, "__main__", ModuleType("__main__"))
    bad, *_ = small_project(tmp_path, "abc")
    (bad / "query_results.xlsx").write_text("half")
    with LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        remote = cli_json("metrics", tmp_path, "--scheduler", cluster.scheduler_address, "--write")
        assert [run["status"] for run in remote] == ["unreadable", "computed", "computed"]
        local = cli_json("metrics", tmp_path)
        assert [run["metrics"] for run in remote] == [run["metrics"] for run in local]
        assert [run["status"] for run in local] == ["unreadable", "verified", "verified"]
