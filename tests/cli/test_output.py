"""Output reaches what ``-o`` or stdout leads to, whole, or the command fails in one line."""

import os
import stat
import subprocess
import sys

import pytest

from tests.browser.driver import free_port
from tests.builders import small_project, write_table
from tests.conftest import REPOSITORY, cli

#: Files may grow to this size, and stdout is a file that is a few bytes short of it.
ROOM = 2**20


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("output")
    small_project(folder, "a")
    rows = [["true_label", "pred_label", "confidence"], [0, 0, 0.9], [1, 0, 0.6], [1, 1, 0.8]]
    write_table(folder / "eval_classification" / "p.csv", rows)
    return folder


@pytest.fixture(scope="module")
def printed(project):
    return cli("metrics", project, "-m", "hit_at_1").stdout


def write_to(project, target, **expectation):
    return cli("metrics", project, "-m", "hit_at_1", "-o", target, **expectation)


def run(*arguments, stdout, room=ROOM, unbuffered=""):
    program = (
        f"from resource import *; setrlimit(RLIMIT_FSIZE, ({room},) * 2); "
        "from pathforge_dashboard.cli import main; main()"
    )
    return subprocess.run(
        [sys.executable, "-B", "-c", program, *map(str, arguments)],
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        cwd=REPOSITORY,
        env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
        timeout=120,
    )


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_is_written_through(project, printed, tmp_path, exists):
    target, link = tmp_path / "target", tmp_path / "link"
    if exists:
        target.write_text("old")
    link.symlink_to("target")
    write_to(project, link)
    assert (link.is_symlink(), target.read_text()) == (True, printed)


def test_a_loop_of_links_is_an_error(project, tmp_path):
    (link := tmp_path / "link").symlink_to("link")
    assert "could not be written" in write_to(project, link, exit_code=1).stderr
    assert link.is_symlink()


def test_a_fifo_is_written_through(project, printed, tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    with open(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_to(project, fifo)
        assert (fifo.is_fifo(), reader.read()) == (True, printed)


def test_a_device_is_written_through(project, tmp_path):
    null, full = tmp_path / "null", tmp_path / "full"
    try:
        for node, minor in ((null, 3), (full, 7)):
            os.mknod(node, stat.S_IFCHR | 0o600, os.makedev(1, minor))
        null.write_bytes(b"")
    except PermissionError:
        pytest.skip("Device nodes may not be made or used here.")
    write_to(project, null)
    assert "No space left" in write_to(project, full, exit_code=1).stderr
    assert (null.is_char_device(), full.is_char_device()) == (True, True)


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_regular_file_is_replaced_whole_and_keeps_its_mode(project, printed, tmp_path, mode):
    (file := tmp_path / "file").write_text("old")
    file.chmod(mode)
    with file.open() as reader:
        write_to(project, file)
        assert reader.read() == "old"
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == (printed, mode)


def test_a_failed_write_leaves_the_old_file(project, tmp_path):
    (file := tmp_path / "file").write_text("old")
    (link := tmp_path / "link").symlink_to(file)
    done = run("metrics", project, "-o", link, stdout=subprocess.PIPE, room=10)
    assert done.returncode == 1
    assert done.stderr.endswith("link could not be written: File too large.\n")
    assert (file.read_text(), sorted(tmp_path.iterdir())) == ("old", [file, link])


def test_a_link_to_stdouts_own_file_adds_to_it(project, printed, tmp_path):
    (log := tmp_path / "log").write_text("before\n")
    (link := tmp_path / "link").symlink_to(log)
    with log.open("a") as stdout:
        run("metrics", project, "-m", "hit_at_1", "-o", link, stdout=stdout)
    assert log.read_text() == f"before\n{printed}"


@pytest.mark.parametrize(
    ("command", "unbuffered"),
    [
        ("metrics", ""),
        ("metrics", "1"),
        ("classify", ""),
        ("thresholds", "1"),
        ("compare -m hit_at_1", ""),
        ("check --format csv", "1"),
        ("serve --no-browser --port {port}", ""),
        ("metrics --help", ""),
    ],
)
@pytest.mark.slow
def test_stdout_on_a_full_disk_is_one_line_and_exit_1(project, tmp_path, command, unbuffered):
    (file := tmp_path / "out").write_bytes(bytes(ROOM - 5))
    with file.open("ab") as stdout:
        arguments = command.format(port=free_port()).split()
        done = run(*arguments, project, stdout=stdout, unbuffered=unbuffered)
    *before, last = done.stderr.splitlines()
    assert (done.returncode, last.startswith("Error: "), "too large" in last) == (1, True, True)
    assert not any("Error" in line or "Traceback" in line for line in before)


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_is_quiet(project, unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as stdout:
        done = run("metrics", project, "-m", "hit_at_1", stdout=stdout, unbuffered=unbuffered)
    assert (done.returncode, done.stderr) == (1, "")
