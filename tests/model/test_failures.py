"""A failure is put down to what caused it, and only a parser may call a file damaged."""

import csv
import errno
import io
import json
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from pyarrow import parquet
from python_calamine import CalamineWorkbook
from scipy.io import loadmat

from pathforge_core.formats.files import blaming
from pathforge_core.model.problem import InputError
from tests.builders import small_project
from tests.conftest import cli


def blamed(work):
    with pytest.raises(InputError) as caught, blaming(Path("some.csv")):
        work()
    assert caught.value.problem.file == "some.csv"
    return caught.value.problem


def raising(error):
    def work(*args, **kwargs):
        raise error

    return work


@pytest.mark.parametrize(
    ("work", "cause"),
    [
        (lambda: np.empty(2**62, np.uint8), "out of memory"),
        (raising(MemoryError()), "out of memory"),
        (raising(OSError(errno.ENOMEM, "")), "out of memory"),
        (raising(OSError(errno.EIO, "")), "could not read the file (Input/output error)"),
        (raising(OSError(errno.EMFILE, "")), "Too many open files"),
        (raising(PermissionError()), "may not be read"),
        (raising(FileNotFoundError()), "missing"),
        (lambda: __import__("no_such_parser"), "could not be loaded"),
        (lambda: [][0], "error of its own"),
        (lambda: None + 1, "error of its own"),
        (lambda: np.column_stack([[1], [1, 2]]), "error of its own"),
    ],
)
def test_a_sound_file_is_not_called_damaged(work, cause):
    assert cause in blamed(work).cause


@pytest.mark.parametrize(
    "parse",
    [
        *(json.load, zipfile.ZipFile, np.load, h5py.File, loadmat, Image.open),
        *(parquet.ParquetFile, CalamineWorkbook.from_filelike),
        lambda file: list(csv.reader([file.read().decode()], strict=True)),
    ],
)
def test_what_a_parser_rejects_is_damaged(parse):
    assert "damaged" in blamed(lambda: parse(io.BytesIO(b'"a"b' * 100))).cause


def test_a_failing_disk_is_not_blamed_on_the_parser_that_met_it():
    class Failing(io.BytesIO):
        read = raising(OSError(errno.EIO, ""))

    assert "Input/output error" in blamed(lambda: json.load(Failing())).cause


def test_a_command_says_that_memory_ran_out(tmp_path, monkeypatch):
    small_project(tmp_path, "a")
    monkeypatch.setattr("pathforge_dashboard.cli.output.emit", raising(MemoryError()))
    last = cli("metrics", tmp_path, exit_code=1).stderr.splitlines()[-1]
    assert last.startswith("Error: The computer ran out of memory")
