"""Exports in the programs that they are for. ``make test-programs`` installs those."""

import csv
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pathforge_core.export.tables import FORMATS
from pathforge_core.views.blocks.sheet import Sheet
from tests import trees
from tests.conftest import cli, cli_json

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


def words_of(pdf):
    """Return the first page's size, and each word with its box, in points."""
    run("pdftotext", "-bbox", pdf.name, "boxes.html", cwd=pdf.parent)
    markup = (pdf.parent / "boxes.html").read_text()
    size = re.search(r'<page width="([\d.]+)" height="([\d.]+)"', markup).groups()
    box = r'xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)</word>'
    found = [(text, *map(float, edges)) for *edges, text in re.findall(box, markup)]
    return tuple(map(float, size)), pd.DataFrame(found, columns=["text", "x0", "y0", "x1", "y1"])


@pytest.fixture(scope="module", params=["folds", "24 by 30"])
def paper(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("paper")
    if request.param == "folds":
        trees.write_tree(root / "results")
        options = ["-m", "auroc", "-m", "ppv", "--operating-point", "youden"]
        options += ["--fit-on", "tcga", "--reference", "tcga"]
    else:
        names = [(f"Method_{m}", f"DATASET{d:04}_Ki") for m in range(24) for d in range(30)]
        rows = pd.DataFrame(names, columns=["method", "dataset"])
        rows["rmse"] = np.random.default_rng(0).uniform(0.5, 1.5, len(rows))
        trees.save(root / "results" / "summary.csv", rows)
        options = []
    cli("export", root / "results", *options, "-o", root / "paper")
    values = [f"{cell['mean']:.3f}" for cell in cli_json("table", root / "results", *options)]
    return root / "paper", Counter(values)


def test_a_papers_latex_fits_the_page_and_has_every_value(paper, tmp_path):
    folder, values = paper
    body = "".join(rf"\input{{{table}}}" for table in sorted(folder.glob("*.tex")))
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}"
    (tmp_path / "paper.tex").write_text(document + r"\end{document}")
    run("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex", cwd=tmp_path)
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert not re.search("Overfull|Float too large|Missing character", log)
    assert values <= Counter(words_of(tmp_path / "paper.pdf")[1]["text"].str[:5])


def test_a_papers_word_table_fits_the_page_and_has_every_value(paper, tmp_path):
    folder, values = paper
    options = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"
    run("soffice", *options, "--convert-to", "pdf", folder / "table.docx", cwd=tmp_path)
    (width, _), words = words_of(tmp_path / "table.pdf")
    assert values <= Counter(words["text"].str[:5])
    assert words["x1"].max() < width - 40


def test_a_papers_figures_have_a_journals_width_and_legible_text(paper, tmp_path):
    figures = sorted(paper[0].glob("*.pdf"))
    assert len(figures) >= 2
    for figure in figures:
        (width, height), words = words_of(Path(shutil.copy(figure, tmp_path)))
        assert round(width / 72 * 25.4) in (89, 183)
        assert len(words) > 5
        level = words[(words["text"].str.len() > 2) & (words["x1"] - words["x0"] > 8)]
        # A line of Arial is 1.12 times as high as its size.
        assert (level["y1"] - level["y0"]).min() >= 6 * 1.12
        assert words["y1"].max() <= height + 1
        assert words["x1"].max() <= width + 1
