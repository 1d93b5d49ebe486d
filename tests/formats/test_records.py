"""Tables that a running job may still be writing."""

import pytest

from pathforge_core.formats.records import read_records
from pathforge_core.formats.table import HeaderRule

HEADER = HeaderRule(lambda names: "loss" in names, "a column loss")


@pytest.mark.parametrize(
    ("rows", "ends_in_data", "cells", "is_cut"),
    [
        ("1,0.25,x\n", False, {"step": "1", "loss": "0.25", "note": "x"}, False),
        ("1,0.25,x", False, {"step": "1", "loss": "0.25", "note": "x"}, False),
        ("1,0.25,x", True, {"step": "1", "loss": "0.25"}, True),
        # An editor dropped the blank last cell.
        ("1,0.25\n", False, {"step": "1", "loss": "0.25"}, False),
        ("1,0.2", False, {"step": "1"}, True),
        ("1\n", False, {}, True),
    ],
)
def test_a_cell_that_may_be_incomplete_is_not_read(tmp_path, rows, ends_in_data, cells, is_cut):
    (file := tmp_path / "log.csv").write_text(f"step,loss,note\n0,0.5,y\n{rows}")
    last = read_records(file, HEADER, ends_in_data=ends_in_data)[-1]
    assert (last.cells, last.is_cut, last.line) == (cells, is_cut, 3)
