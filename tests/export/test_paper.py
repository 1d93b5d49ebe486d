"""The paper's files. All but one test go without a browser."""

import hashlib
import io
import json
import re
import sys
import zipfile
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import pytest
from docx import Document

from pathforge_core.export.paper import files as paper_files
from pathforge_core.export.paper.pictures import pictures
from pathforge_core.export.tables import FORMATS
from pathforge_core.figures.roc import roc_curves
from pathforge_core.views.blocks.sheet import Sheet
from tests import trees
from tests.builders import small_project, write_table
from tests.conftest import cli, cli_json
from tests.pages import serve, tables, visit, words
from tests.problems import codes_in

COMBINED = "-m", "auroc", "--level", "patient", "--combine-folds"


@pytest.fixture
def results(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "kaleido", None)
    trees.write_tree(tmp_path / "results")
    return tmp_path / "results"


def exported(results, *options, exit_code=0):
    folder = results.parent / "paper"
    return folder, cli("export", results, "-o", folder, *options, exit_code=exit_code).stderr


def record(folder):
    return json.loads((folder / "provenance.json").read_text())


def word_cells(file):
    return [
        [cell.text for cell in row.cells] for table in Document(file).tables for row in table.rows
    ]


def test_the_word_table_has_the_values_the_marks_and_the_caption(results):
    folder, _ = exported(results, *COMBINED)
    cells = pd.DataFrame(cli_json("table", results, *COMBINED))
    document = Document(folder / "table.docx")
    assert document.paragraphs[0].text == cells["caption"][0]
    head, *rows = document.tables[0].rows
    columns = [cell.text for cell in head.cells]
    by_name = {row.cells[0].text: row.cells for row in rows}
    for cell in cells.itertuples():
        written = by_name[cell.row][columns.index(cell.column)]
        assert written.text == f"{cell.mean:.3f} ({cell.low:.3f}–{cell.high:.3f})"
        value = written.paragraphs[0].runs[0]
        assert (bool(value.bold), bool(value.underline)) == (
            cell.best,
            cell.tied_with_best and not cell.best,
        )
    cli("table", results, *COMBINED, "-o", alone := results.parent / "table.docx")
    assert word_cells(alone) == word_cells(folder / "table.docx")
    assert (folder / "table.tex").read_text() == cli(
        "table", results, *COMBINED, "--format", "latex"
    ).stdout


def test_word_takes_any_text_and_writes_a_negative_interval_clearly():
    frame = pd.DataFrame({"name": ["<b>\x00&"], "value": [-0.1], "low": [-0.2], "high": [0.1]})
    written = FORMATS["docx"].write(Sheet("t", frame, intervals={"value": ("low", "high")}))
    assert word_cells(io.BytesIO(written))[1] == ["<b>\ufffd&", "-0.100 (-0.200 to 0.100)"]


def test_an_ending_that_cannot_be_written_is_refused(results):
    assert ".docx" in cli("table", results, "-o", results.parent / "t.pdf", exit_code=2).stderr
    assert not (results.parent / "t.pdf").exists()
    cli("table", results, "-o", text := results.parent / "t.txt")
    assert text.read_text().startswith("Method")


def test_without_kaleido_the_rest_is_written(results):
    folder, said = exported(results, *COMBINED)
    assert "'.[figures]'" in said
    expected = "methods.md provenance.json source_data.xlsx table.docx table.tex table.xlsx"
    assert sorted(file.name for file in folder.iterdir()) == expected.split()


@pytest.mark.slow
def test_each_figure_is_drawn_as_text_at_a_journals_width(tmp_path):
    trees.write_tree(tmp_path / "results", cohorts=["tcga"])
    folder, _ = exported(tmp_path / "results", *COMBINED)
    assert [each["name"] for each in record(folder)["figures"]] == [
        "roc",
        "risk_calibration",
        "decision_curve",
    ]
    svg = (folder / "roc.svg").read_text()
    width, view_width = re.search(r'width="(\d+)mm".*?viewBox="0 0 (\d+)', svg).groups()
    points = [
        float(size) * int(width) / int(view_width) / 25.4 * 72
        for size in re.findall(r"font-size: ([\d.]+)px", svg)
    ]
    assert (width, min(points) >= 6) == ("89", True)
    best = cli_json("table", tmp_path / "results", *COMBINED)[0]
    assert f"{best['mean']:.3f} ({best['low']:.3f}–{best['high']:.3f})</text>" in svg
    assert (folder / "roc.pdf").read_bytes().startswith(b"%PDF")


def test_the_source_data_and_the_methods_hold_the_right_numbers(results):
    folder, _ = exported(results, *COMBINED)
    sheets = pd.read_excel(folder / "source_data.xlsx", None, engine="openpyxl")
    assert list(sheets) == [each["name"] for each in record(folder)["figures"]]
    rows = pd.concat(map(pd.read_csv, (results / "weak" / "tcga").iterdir()))
    patients = rows.groupby("patient")[["label", "prob_1"]].mean()
    curve = sheets["roc_tcga"].query("Row == 'weak' and Part == 'curve'")
    area = np.trapezoid(curve["Sensitivity"], curve["1 − specificity"])
    assert area == pytest.approx(trees.auroc(patients))
    methods = (folder / "methods.md").read_text()
    for fact in (
        "at the patient level",
        "5 folds pooled",
        "50 of 100 patients in tcga",
        "1,000 bootstrap",
        f"NumPy {np.__version__}",
    ):
        assert fact in methods


def test_every_address_opens_what_was_exported(results):
    options = "--operating-point", "youden", "--fit-on", "tcga", "--level", "patient"
    folder, _ = exported(results, *options)
    serve(results)
    for each in (*record(folder)["tables"], *record(folder)["figures"]):
        address = urlsplit(each["address"])
        shown = words(visit(address.path[1:], **parse_qs(address.query)))
        assert "bad-link" not in codes_in(shown)
        assert each["caption"].partition(" The model is")[0] in shown
    first = cli_json("table", results, *options)[0]
    page = visit("table", **parse_qs(urlsplit(record(folder)["tables"][0]["address"]).query))
    assert tables(page)[0].iloc[0, 1].startswith(f"{first['mean']:.3f} ± {first['sd']:.3f}")


def test_the_provenance_has_each_inputs_digest_and_no_file_has_an_id(results):
    sheet = pd.concat(trees.cohort(name) for name in ("tcga", "cptac"))[
        ["patient"]
    ].drop_duplicates()
    sheet.assign(sex=["F", "M", "M", "F"] * 50).to_csv(
        clinical := results.parent / "c.csv", index=False
    )
    options = "--annotations", clinical, "--by", "sex", "--reference", "tcga"
    folder, _ = exported(results, *COMBINED, *options)
    digests = {
        (results / each["path"]).resolve(): each["sha256"] for each in record(folder)["inputs"]
    }
    files = [clinical, *results.rglob("*.csv")]
    assert digests == {file: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
    assert (folder / "table_subgroups.docx").exists()
    for file in folder.iterdir():
        parts = [file.read_bytes()]
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                parts = list(map(archive.read, archive.namelist()))
        assert not re.search(rb"(tcga|cptac)-[sp]\d", b"".join(parts))
        assert str(results.parent).encode() not in b"".join(parts)


def test_subgroups_that_are_people_are_refused(tmp_path):
    rows = trees.predicted(trees.cohort("c", 40), 2, 0).drop(columns="fold")
    trees.save(tmp_path / "results" / "p.csv", rows.assign(surname=rows["patient"].str.upper()))
    folder, said = exported(tmp_path / "results", "--by", "surname", exit_code=1)
    assert "The subgroups by surname name ids" in said
    assert not folder.exists()


def test_a_second_export_gives_the_same_and_replaces_only_its_own_files(results):
    folder, _ = exported(results, "-m", "ppv", "--operating-point", "0.4")
    first = {name: (folder / name).read_text() for name in ("table.tex", "methods.md")}
    (folder / "notes.txt").write_text("mine")
    exported(results, "-m", "ppv", "--operating-point", "0.4")
    assert first == {name: (folder / name).read_text() for name in first}
    assert "table_counts.docx" in exported(results, "-m", "auroc")[1]
    assert not (folder / "table_counts.docx").exists()
    assert (folder / "notes.txt").read_text() == "mine"
    (folder / "methods.md").write_text("edited")
    before = {file: file.read_bytes() for file in folder.iterdir()}
    assert "methods.md" in exported(results, "-m", "nll", exit_code=1)[1]
    assert before == {file: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("name", ["table.tex", "provenance.json"])
def test_a_file_of_the_same_name_that_no_export_wrote_is_kept(results, name):
    (results.parent / "paper").mkdir()
    (results.parent / "paper" / name).write_text("{}")
    folder, said = exported(results, exit_code=1)
    assert name in said
    assert [file.read_text() for file in folder.iterdir()] == ["{}"]


def test_an_interrupted_export_does_not_block_the_next(results, monkeypatch):
    exported(results, "-m", "auroc")
    write = paper_files.write_atomically

    def until_excel(path, data):
        if path.suffix == ".xlsx":
            raise OSError("The disk is full")
        write(path, data)

    with monkeypatch.context() as patched:
        patched.setattr(paper_files, "write_atomically", until_excel)
        exported(results, "-m", "nll", exit_code=1)
    folder, _ = exported(results, "-m", "accuracy")
    assert "former_outputs" not in record(folder)


def test_an_export_within_the_results_is_not_taken_for_results(results):
    before = cli_json("table", results), cli_json("check", results)
    cli("export", results, "-o", results / "paper")
    assert (cli_json("table", results), cli_json("check", results)) == before


def test_it_follows_the_yaml(results):
    (results / "dashboard.yaml").write_text(
        "version: 1\nmetrics: [nll, auroc]\nlevel: patient\nnames: {weak: Ours}\n"
    )
    folder, _ = exported(results)
    assert (folder / "table.tex").read_text() == cli("table", results, "--format", "latex").stdout
    assert "NLL and AUROC" in record(folder)["tables"][0]["caption"]
    assert "dashboard.yaml" in [each["path"] for each in record(folder)["inputs"]]


def test_retrieval_runs_are_exported_too(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "kaleido", None)
    small_project(project := tmp_path / "project")
    options = "-m", "hit_at_2", "-m", "map_at_2", "--average", "micro"
    folder, _ = exported(project, *options)
    assert (folder / "table.tex").read_text() == cli(
        "table", project, *options, "--format", "latex"
    ).stdout
    assert "annotations.csv" in [
        each["path"].rpartition("/")[2] for each in record(folder)["inputs"]
    ]


def test_the_export_fits_a_cut_off_where_the_table_does(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "kaleido", None)
    rows = trees.predicted(trees.cohort("c"), 2, 0)
    trees.save(
        file := tmp_path / "results" / "p.csv",
        rows.assign(split=np.where(rows.pop("fold") < 2, "val", "test")),
    )
    folder, _ = exported(file.parent, "--operating-point", "youden")
    expected = cli("table", file, "--operating-point", "youden", "--format", "latex").stdout
    assert (folder / "table.tex").read_text() == expected


def test_of_several_seeds_the_median_is_drawn_and_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "kaleido", None)
    for seed, skill in enumerate((3, 0.2, 1.5)):
        rows = trees.predicted(trees.cohort("c").drop(columns="fold"), skill, seed)
        trees.save(tmp_path / "results" / "net" / f"seed{seed}.csv", rows)
    folder, _ = exported(tmp_path / "results", "-m", "auroc")
    (legend,) = [
        each["caption"] for each in record(folder)["figures"] if each["name"] == "risk_calibration"
    ]
    assert "of its 3 runs, seed=2, with the median AUROC" in legend
    assert f"The mean predicted risk of 1 is {rows['prob_1'].mean():.1%}" in legend


def test_a_reference_holds_for_saved_metrics(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "kaleido", None)
    rows = [("a", "tcga", 0.9), ("a", "cptac", 0.75), ("b", "tcga", 0.8), ("b", "cptac", 0.7)]
    trees.save(
        tmp_path / "results" / "summary.csv",
        pd.DataFrame(rows, columns=["method", "dataset", "auc"]),
    )
    folder, said = exported(tmp_path / "results", "--reference", "tcga")
    assert "-0.150" in (folder / "table.tex").read_text()
    assert "other cells" not in said


def test_an_operating_point_holds_if_another_task_comes_first(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "kaleido", None)
    results = tmp_path / "results"
    for method in ("a", "b"):
        rows = trees.predicted(trees.cohort("c"), 2, method).drop(columns="fold")
        trees.save(results / "msi" / method / "predictions.csv", rows)
        values = {"id": rows["id"], "y_true": np.arange(200) / 7, "y_pred": rows["prob_1"] * 30}
        trees.save(results / "age" / method / "predictions.csv", pd.DataFrame(values))
    options = "-m", "mae", "-m", "ppv", "--operating-point", "0.2"
    folder, _ = exported(results, *options)
    expected = cli("table", results, *options, "--format", "latex").stdout
    assert (folder / "table.tex").read_text() == expected


@pytest.mark.slow
def test_printed_curves_differ_in_greyscale_and_their_bands_match():
    curves = pd.DataFrame(
        {"run": run, "name": run, "fpr": x, "recall": x, "low": x / 2, "high": x}
        for run in "abcd"
        for x in (0, 1)
    )
    (files,) = pictures([roc_curves(curves, bands=curves)])
    svg = files["svg"].decode()
    strokes = re.findall(r'class="js-line"[^>]*stroke: rgb\((.*?)\)', svg)
    fills = set(re.findall(r'class="js-fill"[^>]*fill: rgb\((.*?)\)', svg))
    assert len(fills) == 4
    assert fills <= set(strokes)
    luma = [np.dot([0.299, 0.587, 0.114], list(map(int, rgb.split(",")))) for rgb in fills]
    assert np.diff(sorted(luma)).min() >= 30


def test_a_columns_figures_show_its_own_best_row_under_the_tables_name(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "kaleido", None)
    truth = np.arange(40.0)
    for method, errors in {"alpha": (1, 1, 9), "beta": (5, 5, 2)}.items():
        for cohort, error in zip(("inner", "north", "south"), errors, strict=True):
            rows = [[f"{cohort}{x:.0f}", x + 0.5, x + error * (-1) ** x] for x in truth]
            file = tmp_path / "results" / method / f"{cohort}_predictions.csv"
            write_table(file, [["id", "y_true", "y_pred"], *rows])
    figures = record(exported(tmp_path / "results")[0])["figures"]
    captions = {each["name"]: each["caption"] for each in figures}
    assert "alpha is off by 1" in captions["predicted_north"]
    assert "beta is off by 2" in captions["predicted_south"]
    assert not any("_predictions" in caption for caption in captions.values())


@pytest.mark.parametrize("options", [(), ("--level", "slide")])
def test_tiles_beside_slides_are_no_cohort(tmp_path, options):
    header = ["slide", "true_label", "pred_label"]
    for method in ("alpha", "beta"):
        for cohort in ("inner", "outer"):
            rows = [[f"{cohort}{at}", "ab"[at % 2], "ab"[at % 3 % 2]] for at in range(20)]
            write_table(tmp_path / method / f"{cohort}_predictions.csv", [header, *rows])
    tiles = [[f"t{at}", *rows[at // 3]] for at in range(60)]
    write_table(tmp_path / "alpha" / "tile_predictions.csv", [["tile", *header], *tiles])
    cells = cli_json("table", tmp_path, *options)
    assert {cell["column"].partition("_")[0] for cell in cells} == {"inner", "outer"}
