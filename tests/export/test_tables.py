"""Users' text stays text in every table format."""

import csv
import io

import numpy as np
import pandas as pd
from openpyxl import load_workbook

from pathforge_core.export import tables
from pathforge_core.views.sheet import Sheet

LABELS = ["=1+1", "<script>", "a_b & 5%", "001", "@x|y\nz", "[-1]"]
SHEET = Sheet(
    "t",
    pd.DataFrame(
        {
            "+label": LABELS,
            "value": [0.5, 0.123456789, 0.9, np.nan, -0.25, 0.9],
            "low": [0.4, 0.1, 0.8, np.nan, -0.3, np.nan],
            "high": [0.6, 0.2, 1.0, np.nan, -0.2, np.nan],
        }
    ),
    best={"value": 1},
    intervals={"value": ("low", "high")},
)


def test_csv_disarms_formulas_and_keeps_every_digit():
    header, *rows = csv.reader(io.StringIO(tables.to_csv(SHEET).decode()))
    assert header[0] == "'+label"
    assert [row[0] for row in rows] == ["'=1+1", "<script>", "a_b & 5%", "001", "'@x|y\nz", "[-1]"]
    assert [row[1] for row in rows] == ["0.5", "0.123456789", "0.9", "", "-0.25", "0.9"]


def test_excel_cells_are_text_or_numbers_never_formulas():
    _, *rows = load_workbook(io.BytesIO(tables.to_xlsx(SHEET))).active.iter_rows()
    assert [(row[0].value, row[0].data_type) for row in rows] == [(label, "s") for label in LABELS]
    assert (rows[1][1].value, rows[3][1].value) == (0.123456789, None)


def test_markdown_escapes_and_marks_the_best():
    lines = tables.to_markdown(SHEET).decode().splitlines()
    assert lines[3] == r"| \<script\> | 0.123 \[0.100, 0.200\] |"
    assert lines[4] == r"| a\_b \& 5% | **0.900 \[0.800, 1.000\]** |"
    assert lines[6].startswith(r"| \@x\|y z |")


def test_latex_escapes_and_uses_booktabs():
    lines = tables.to_latex(SHEET).decode().splitlines()
    assert lines[1:5] == [r"\begin{tabular}{lr}", r"\toprule", r"+label & value \\", r"\midrule"]
    assert lines[6].startswith(r"\textless{}script\textgreater{} &")
    assert lines[7] == r"a\_b \& 5\% & \textbf{0.900 [0.800, 1.000]} \\"
    assert lines[8] == r"001 & -- \\"
    assert lines[10].startswith("{[}-1]")


def test_each_group_has_its_own_best_and_a_lone_row_has_none():
    frame = pd.DataFrame({"group": list("aabbc"), "loss": [2, 1, 3, 4, 0]})
    sheet = Sheet("t", frame, best={"loss": -1}, group="group")
    assert sheet.winning_cells()["loss"] == [False, True, True, False, False]
