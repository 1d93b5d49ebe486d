"""Caches, refresh, background work and Dask."""

import errno
import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import ModuleType

import diskcache
import pytest
from distributed import LocalCluster

from pathforge_core.formats import hits
from pathforge_core.formats.files import blaming
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.runtime import cache as memory
from pathforge_core.runtime import disk
from pathforge_core.tasks.retrieval.task import RETRIEVAL
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.workspace import Workspace
from tests.browser.driver import COMMAND
from tests.builders import add_run, annotate, small_project
from tests.conftest import cli, cli_json
from tests.pages import opened, serve, settled, tables, words
from tests.seasons import write_season


@pytest.fixture
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("PATHFORGE_DASHBOARD_CACHE", str(folder))
    return folder / "results"


@pytest.fixture
def reads(monkeypatch):
    """The names of the runs whose results were parsed."""
    names, read = [], hits.read_hits
    monkeypatch.setattr(
        hits, "read_hits", lambda path: names.append(path.parent.name) or read(path)
    )
    return names


def hits_at_1(workspace):
    scored_runs = RunSet.of(workspace.catalog, RETRIEVAL).scored_runs()
    return {e.run.identity.nickname: e.value(RETRIEVAL.parse("hit_at_1")) for e in scored_runs}


def test_only_runs_that_appear_or_change_are_read_again(tmp_path, reads):
    *_, gone = small_project(tmp_path, "abc")
    workspace = Workspace(tmp_path)
    before = hits_at_1(workspace)
    assert not workspace.refresh()
    reads.clear()
    shutil.rmtree(gone)
    add_run(tmp_path, {"s00": ["s06"]}, "b")
    add_run(tmp_path, {"s00": ["s02"]}, "d")
    assert workspace.refresh()
    after = hits_at_1(workspace)
    assert (after, sorted(reads)) == (
        {"run_a": before["run_a"], "run_b": 1, "run_d": 0},
        ["run_b", "run_d"],
    )


def test_new_annotations_rescore_without_parsing_again(tmp_path, reads):
    annotate(tmp_path, {"q": "A", "h": "B"})
    add_run(tmp_path, {"q": ["h"]})
    workspace = Workspace(tmp_path)
    assert hits_at_1(workspace)["run_a"] == 0
    annotate(tmp_path, {"q": "A", "h": "A"})
    workspace.refresh()
    assert (hits_at_1(workspace)["run_a"], reads) == (1, ["run_a"])


def test_saved_values_show_while_recomputation_goes_on_once(tmp_path, reads, monkeypatch, cache):
    small_project(tmp_path)
    cli("metrics", tmp_path, "--write")
    disk.clear()
    memory.forget_all()
    reads.clear()
    release, read = threading.Event(), hits.read_hits
    monkeypatch.setattr(hits, "read_hits", lambda path: release.wait(60) and read(path))
    serve(tmp_path)
    visitors = [opened().run(), opened().run()]
    early = tables(visitors[0])[0]
    assert (list(early["Status"]), early["macro Precision@5"].notna().all()) == (
        ["saved"] * 2,
        True,
    )
    assert "0 of 2 runs" in visitors[0].get("progress")[0].proto.text
    release.set()
    assert all("2 verified" in words(settled(app)) for app in visitors)
    assert sorted(reads) == ["run_a", "run_b"]


@pytest.mark.parametrize("spoil", [lambda data: data[:-9], lambda data: data[:-1] + b"\x01"])
def test_the_disk_cache_is_used_and_a_damaged_entry_is_not(tmp_path, reads, cache, spoil):
    small_project(tmp_path)
    first = cli_json("metrics", tmp_path)
    memory.forget_all()
    cli("metrics", tmp_path, "-m", "mrr_at_2")
    assert (cli_json("metrics", tmp_path), len(reads)) == (first, 2)
    memory.forget_all()
    with diskcache.Cache(cache) as scored_runs:
        for key in list(scored_runs):
            scored_runs[key] = spoil(scored_runs[key])
    assert (cli_json("metrics", tmp_path), len(reads)) == (first, 4)


def test_the_disk_cache_stays_within_its_budget(cache, monkeypatch):
    monkeypatch.setattr(disk, "BUDGET_BYTES", 2_000_000)
    for number in range(100):
        disk.store(str(number), bytes(100_000))
    assert (disk.load("0"), disk.load("99")) == (None, bytes(100_000))
    assert diskcache.Cache(cache).volume() <= 2_000_000


def test_an_older_cache_and_a_damaged_index_are_never_misread(tmp_path, cache):
    small_project(tmp_path)
    for file in (cache.parent / "entries" / ("0" * 32), cache / "cache.db"):
        file.parent.mkdir()
        file.write_text("from another release" * 100)
    assert [run["status"] for run in cli_json("metrics", tmp_path)] == ["computed"] * 2
    disk.store("key", "value")
    assert disk.load("key") == "value"


def test_an_index_with_damaged_settings_is_replaced(cache):
    disk.store("key", 1)
    with closing(sqlite3.connect(cache / "cache.db", isolation_level=None)) as index:
        index.execute("INSERT INTO Settings VALUES (x'00', 0)")
    with ThreadPoolExecutor(1) as thread:  # Each thread reads the settings anew.
        assert thread.submit(disk.load, "key").result() is None
    disk.store("key", 2)
    assert disk.load("key") == 2


def test_a_refusal_is_kept_but_nothing_that_met_a_failure():
    calls = []

    @memory.cached
    def read(error):
        calls.append(error)
        with blaming(Path("file")):
            raise error

    @memory.cached
    def summarise(error):
        with pytest.raises(InputError) as raised:
            read(error)
        return raised.value.problem.cause

    unclear, offline = refuse("unclear", "Unclear", ""), OSError(errno.EIO, "")
    assert summarise(unclear) == summarise(unclear) == memory.peek(summarise, unclear)
    assert summarise(offline) == summarise(offline) != memory.peek(summarise, offline)
    assert calls == [unclear, offline, offline]


def test_large_results_do_not_push_out_small_ones():
    class Heavy:
        nbytes = memory.BUDGET_BYTES // 3

    make = memory.cached(lambda number: Heavy() if number else object())
    small = make(0)
    make(1), make(2), make(3), make(4)
    assert make(0) is small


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
    assert len(diskcache.Cache(cache)) == 2 * 8


def test_memory_drops_the_oldest_values_to_stay_within_its_budget():
    class Heavy:
        nbytes = memory.BUDGET_BYTES // 3

    make = memory.cached(lambda number: Heavy())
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
        write_season(season := tmp_path / "season")
        remote = cli_json("counts", season, "--scheduler", cluster.scheduler_address)
    disk.clear()
    assert remote == cli_json("counts", season)
