"""Users' text stays text in every table format."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

from pathforge_core.export import tables
from pathforge_core.export.latex import escaped
from pathforge_core.model.problem import InputError
from pathforge_core.views.blocks.sheet import Sheet
from tests.builders import small_project
from tests.conftest import cli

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
    assert sheet.emphasis_of("loss") == ["", "best", "best", "", ""]


def test_only_a_downloaded_csv_file_is_marked_as_utf8():
    form = tables.FORMATS["csv"]
    assert form.download(SHEET).decode("utf-8") == "\ufeff" + form.write(SHEET).decode("ascii")


def test_latex_spells_out_what_pdflatex_lacks_and_has_no_id(tmp_path):
    assert escaped("β ≥ 5 µm é 中") == r"$\beta$ $\geq$ 5 $\mu$m \'{e} (U+4E2D)"
    small_project(tmp_path)
    header = cli("compare", tmp_path, "-m", "hit_at_1", "--format", "latex").stdout.splitlines()[3]
    assert header == r"Run & n & macro Hit@1 & Tied with best \\"


def test_excel_gets_more_sheets_for_more_rows_and_refuses_what_it_would_cut(monkeypatch):
    monkeypatch.setattr(tables, "_EXCEL_ROWS", 4)
    sheets = pd.read_excel(io.BytesIO(tables.to_xlsx(SHEET)), None, dtype=str, engine="openpyxl")
    found = {name: list(frame["+label"]) for name, frame in sheets.items()}
    assert found == {"Results": LABELS[:3], "Results 2": LABELS[3:]}
    for frame in (pd.DataFrame({"a": ["x" * 32_768]}), pd.DataFrame(np.zeros((1, 16_385)))):
        with pytest.raises(InputError, match="Excel holds"):
            tables.to_xlsx(Sheet("t", frame))
