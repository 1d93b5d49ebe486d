"""Worker processes: as many as may run, gone with their parent, and missed when they die."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from pathforge_core.runtime.parallel import in_processes, worker_count
from tests.builders import small_project
from tests.conftest import REPOSITORY, cli_json

#: ``metrics`` on two workers, each of which says who it is and then never finishes.
STUCK = """
import os, signal, time
import joblib
from pathforge_core.sources.retrieval import recompute
from pathforge_dashboard.cli import main

def stuck(run, **options):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(120)

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
joblib.cpu_count, recompute.recompute = lambda: 2, stuck
main()
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    small_project(folder, "abcdefgh", suffix="csv")
    return folder


@pytest.fixture
def stuck(project, tmp_path):
    """Yield the command, its two workers, and all the processes that it started."""
    with subprocess.Popen(
        [sys.executable, "-c", STUCK, "metrics", project],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=REPOSITORY,
        env=os.environ | {"PATHFORGE_DASHBOARD_CACHE": str(tmp_path)},
    ) as command:
        workers = [psutil.Process(int(command.stdout.readline())) for _ in range(2)]
        children = psutil.Process(command.pid).children(recursive=True)
        yield command, workers, children
        command.kill()
        for child in filter(is_alive, children):
            child.kill()


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def survivors(processes):
    deadline = time.monotonic() + 30
    while (alive := list(filter(is_alive, processes))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return alive


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL, signal.SIGINT])
def test_no_process_outlives_the_command(stuck, ending):
    command, workers, children = stuck
    assert set(workers) <= set(children)
    command.send_signal(ending)
    assert command.wait(30) != 0
    assert survivors(children) == []
    assert "Traceback" not in command.stderr.read()


def test_a_killed_worker_is_one_line(stuck):
    command, workers, children = stuck
    workers[0].kill()
    assert command.wait(30) == 1
    assert survivors(children) == []
    (line,) = command.stderr.read().splitlines()
    assert line.startswith("Error: A worker process was killed")


def test_a_limit_on_cores_is_kept_and_one_core_needs_no_worker(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert worker_count() == 1
    assert set(in_processes(lambda item: os.getpid(), range(100))) == {os.getpid()}


def test_workers_give_what_one_process_gives(project, tmp_path, monkeypatch):
    results = []
    for cores in (1, 2):
        monkeypatch.setattr("joblib.cpu_count", lambda cores=cores: cores)
        monkeypatch.setenv("PATHFORGE_DASHBOARD_CACHE", str(tmp_path / str(cores)))
        results.append(cli_json("metrics", project))
    assert results[0] == results[1]
    assert len({str(run["metrics"]) for run in results[1]}) == 8


def test_workers_start_though_stderr_is_no_file():
    script = (
        "import io, sys; from pathforge_core.runtime.parallel import in_processes; "
        "sys.stderr = io.StringIO(); print(list(in_processes(abs, [-1, -2], 1)))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[1, 2]\n"
