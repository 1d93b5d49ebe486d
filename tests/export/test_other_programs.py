"""Exports in the programs that they are for. ``make test-programs`` installs those."""

import csv
import shutil
import subprocess

import pandas as pd
import pytest

from pathforge_core.export.tables import FORMATS
from pathforge_core.views.blocks.sheet import Sheet
from tests import trees
from tests.conftest import cli

pytestmark = pytest.mark.programs

LABELS = ["≥ 5 µm", "β-catenin", "Étroit_é & 5%", "001", "=1+1", "中", "[x] <y> \\z ~^#"]
SHEET = Sheet("t", pd.DataFrame({"label": LABELS, "value": 0.123456789}), best={"value": 1})


def run(program, *arguments, cwd):
    if not shutil.which(program):
        pytest.fail(f"{program} is not installed.")
    done = subprocess.run([program, *arguments], cwd=cwd, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stdout[-2000:]


def test_pdflatex_compiles_a_table_of_every_character_up_to_the_arrows(tmp_path):
    lines = ["".join(map(chr, range(start, start + 8))) for start in range(0, 0x2280, 8)]
    for name, sheet in {"a": SHEET, "b": Sheet("t", pd.DataFrame({"text": lines}))}.items():
        (tmp_path / f"{name}.tex").write_bytes(FORMATS["latex"].write(sheet))
    trees.write_tree(tree := tmp_path / "tree", "[{method}]_&/{cohort}#/fold_{fold}.csv")
    next(tree.rglob("fold_0.csv")).unlink()
    cli("table", tree, "-m", "auroc", "-m", "nll", "-o", tmp_path / "c.tex")
    preamble = r"\documentclass{article}\usepackage{booktabs}"
    body = r"\begin{document}\input{a}\newpage\input{b}\input{c}\end{document}"
    (tmp_path / "paper.tex").write_text(preamble + body)
    run("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex", cwd=tmp_path)
    assert "Missing character" not in (tmp_path / "paper.log").read_text(errors="replace")


@pytest.mark.parametrize("form", ["xlsx", "csv"])
def test_libreoffice_reads_a_download_as_it_was_meant(tmp_path, form):
    (tmp_path / f"t.{form}").write_bytes(FORMATS[form].download(SHEET))
    options = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"
    as_utf8 = "--convert-to", "csv:Text - txt - csv (StarCalc):44,34,76", "--outdir", "out"
    if form == "csv":  # Without its dialog, LibreOffice must be told the encoding.
        options += ("--infilter=Text - txt - csv (StarCalc):44,34,76",)
    run("soffice", *options, *as_utf8, f"t.{form}", cwd=tmp_path)
    _, *rows = csv.reader((tmp_path / "out" / "t.csv").read_text("utf-8-sig").splitlines())
    # A CSV file cannot mark a cell as text, so it loses the zeros and shows the apostrophe.
    as_csv = {"001": "1", "=1+1": "'=1+1"} if form == "csv" else {}
    assert rows == [[as_csv.get(label, label), "0.123456789"] for label in LABELS]
