"""The reader of large numeric tables gives what the general reader gives."""

import numpy as np
import pytest

from pathforge_core.formats import large_tables, limits
from pathforge_core.formats.predictions.headers import header_rule
from pathforge_core.formats.table_files import read_table
from pathforge_core.model.problem import InputError
from pathforge_core.model.rule import Rule
from tests.formats.test_ordinary_files import SAVED_AS, text_of

RNG = np.random.default_rng(3)
HEADER = ["id", "true_label", "dose", "prob_é", "prob_b"]
BODY = [
    [f"{row // 10}.{row % 10}0", "éb"[row % 2], "007", f"{share:.6f}", f"{1 - share:.3e}"]
    for row, share in enumerate(RNG.random(900))
]
LAYOUT = header_rule(Rule())


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(large_tables, "_HEAD_BYTES", 2000)
    monkeypatch.setattr(large_tables, "_BLOCK_BYTES", 3000)


def late(row):
    return lambda rows: text_of([*rows[:700], row, *rows[700:]]).encode()


FORMS = SAVED_AS | {
    "no header": lambda rows: text_of(rows[1:]).encode(),
    "a wrapped header": lambda rows: text_of(
        [["id", "true\nlabel", *HEADER[2:]], *rows[1:]]
    ).encode(),
    "a late blank row": late([""] * 5),
    "a late header": late(HEADER),
    "a late NA": late(["9.9", "b", "", "NA", ""]),
    "a late percentage": late(["x", "b", "", "40%", "60%"]),
    "a late short row": late(["x", "b"]),
    "a late line break": late(["x", "b", "two\nlines", "0.5", "0.5"]),
    "old line ends": lambda rows: text_of(rows, ending="\r").encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_both_readers_give_the_same_table(tmp_path, form):
    (file := tmp_path / "p.csv").write_bytes(FORMS[form]([HEADER, *BODY]))
    quick, general = large_tables.read_numeric_table(file, LAYOUT), read_table(file, LAYOUT)
    assert (quick.header, len(quick.lines)) == (general.header, len(general.lines))
    for at in range(len(general.header)):
        assert quick.texts(at) == general.texts(at)
        np.testing.assert_array_equal(quick.numbers(at), general.numbers(at))


@pytest.mark.parametrize("form", ["a BOM", "tabs", "a title", "no header", "a late NA"])
def test_a_tidy_file_is_parsed_straight_into_numbers(tmp_path, form):
    (file := tmp_path / "p.csv").write_bytes(FORMS[form]([HEADER, *BODY]))
    assert isinstance(large_tables.read_numeric_table(file, LAYOUT).columns[3], np.ndarray)


def test_a_cut_off_file_and_one_past_the_limit_are_refused(tmp_path, monkeypatch):
    (file := tmp_path / "p.csv").write_text(text_of([HEADER, *BODY])[:-20])
    with pytest.raises(InputError, match="ends in the middle of row 901"):
        large_tables.read_numeric_table(file, LAYOUT)
    monkeypatch.setattr(limits, "TABLE_CELLS", 4000)
    with pytest.raises(InputError, match=r"4,50\d cells in the table, over the limit"):
        large_tables.read_numeric_table(file, LAYOUT)
