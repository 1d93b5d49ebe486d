"""Corrections of labels are offered only where they can be read back."""

import re

import pytest

from pathforge_core import open_project
from pathforge_core.confidence.corrections import mark, marked
from pathforge_core.export.corrections import as_annotations
from tests.builders import scored_runs_of, write_table
from tests.pages import cards, serve, tables, visit, words
from tests.problems import codes_in

#: The third and the sixth row have a label that the prediction contradicts.
ROWS = [[*"aa", 0.9], [*"bb", 0.8], [*"ab", 0.95], [*"aa", 0.7], [*"bb", 0.6], [*"ba", 0.85]]
HEADER = ["true_label", "pred_label", "confidence"]


def write(folder, column, names):
    rows = [[name, *row] for name, row in zip(names, ROWS, strict=True)]
    return write_table(folder / "run" / "p.csv", [[column, *HEADER], *rows])


def ticks(app):
    return [card.mark for card in cards(app) if card.mark]


@pytest.mark.parametrize("column", ["id", "slide", "patient", "filename"])
def test_offered_corrections_read_back(tmp_path, column):
    serve(file := write(tmp_path, column, "uvwxyz"))
    (scored,) = scored_runs_of(file)
    corrections = marked(scored, ticks(visit("queries", view="errors")))
    (back := tmp_path / "labels.csv").write_bytes(as_annotations(scored, corrections))
    assert [run.value("accuracy") for run in open_project(file, annotations=back)] == [1]


@pytest.mark.parametrize(
    ("column", "names"),
    [("remark", "------"), ("id", "uuvvww"), ("id", [*"uvwxy", ""]), ("patient", "uvuwvx")],
)
def test_rows_without_unique_ids_are_listed_to_correct_by_hand(tmp_path, column, names):
    serve(write(tmp_path, column, names))
    app = visit("queries", view="errors")
    assert (ticks(app), "Corrections cannot be marked" in words(app)) == ([], True)
    assert [re.search(r"row (\d)", row)[1] for row in tables(app)[0]["Row"]] == ["3", "6"]


def test_marks_and_downloads_that_name_rows_by_number_still_open(tmp_path):
    serve(file := write(tmp_path, "remark", "------"))
    app = visit("queries", view="errors", fix=mark("row 3", "b"))
    assert tables(app)[1].to_numpy().tolist() == [["row 3", "a", "b"]]
    assert not app.get("download_button")
    old = write_table(tmp_path / "labels.csv", [["id", "label", "former_label"], ["row 3", *"ba"]])
    assert "ids-unmatched" in codes_in(open_project(file, annotations=old).problems().to_dict())
