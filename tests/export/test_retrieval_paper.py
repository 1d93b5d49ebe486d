"""What a retrieval paper prints: its tables, its figure of hits, and its protocol."""

import json
import re
import sys
from unittest.mock import patch

import pandas as pd
import pytest
from PIL import Image

from pathforge_core import open_project
from pathforge_core.export.paper import files
from tests.builders import add_run, random_hits, small_project
from tests.conftest import cli, cli_json
from tests.export.test_paper import exported, record, word_cells
from tests.pages import rounded, serve, tables, visit

USUAL = "-m", "hit_at_1", "-m", "mmv_at_3", "-m", "mmv_at_5"


@pytest.fixture
def results(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "kaleido", None)
    small_project(folder := tmp_path / "results")
    (folder / "thumbnails").mkdir()
    for number in range(24):
        Image.new("RGB", (9, 9), (10 * number, 0, 0)).save(
            folder / "thumbnails" / f"s{number:02}.png"
        )
    return folder


def source_data(folder, figure):
    return pd.read_excel(folder / "source_data.xlsx", figure, engine="openpyxl")


def figures_of(results, *options):
    """Export without a browser. Return the folder, and the figures that were to be drawn."""
    with patch.object(files, "pictures", side_effect=lambda all: [{}] * len(all)) as drawing:
        folder, _ = exported(results, *options)
    names = [each["name"] for each in record(folder)["figures"]]
    return folder, dict(zip(names, drawing.call_args.args[0], strict=True))


def test_metrics_with_their_own_k_share_a_table_on_the_page_and_in_the_export(results):
    cells = cli_json("table", results, *USUAL)
    written = str(word_cells(exported(results, *USUAL)[0] / "table.docx")).replace("\\n", " ")
    serve(results)
    app = visit("table", metric="hit", k="1", show=["mmv_at_3", "mmv_at_5"])
    assert len(cells) == 6
    for text in (written, tables(app)[0].to_csv()):
        for cell in cells:
            assert re.search(rf"{cell['mean']:.3f}\W+{cell['low']:.3f}", text)
    (results / "dashboard.yaml").write_text("version: 2\nmetrics: [hit_at_1, mmv_at_3, mmv_at_5]")
    serve(results)
    assert tables(visit("table", k="1"))[0].equals(tables(app)[0])
    ranking = tables(visit(k="1", show=["mmv_at_3", "mmv_at_5"]))[0]
    assert {"Majority vote@3", "Majority vote@5"} < set(ranking)


def test_an_annotation_makes_columns_of_the_queries(results):
    cells = cli_json(
        "table", results, "--columns", "Center", "-m", "hit_at_1", "--average", "micro"
    )
    expected = {}
    for run in open_project(results):
        first = run.hits().query("rank == 1")
        is_right = (first["label"] == first["hit_label"]).groupby(first["query"] < "s12").mean()
        expected |= {(run.name, "east"): is_right[True], (run.name, "west"): is_right[False]}
    assert {(x["row"], x["column"]): x["mean"] for x in cells} == pytest.approx(expected)
    assert {cell["column"] for cell in cli_json("table", results)} == {"all"}
    folder, _ = exported(results, "--columns", "center")
    assert (folder / "table_labels_west.docx").exists()
    assert "still searched against the whole archive" in (folder / "methods.md").read_text()


def test_the_table_by_label_and_the_curves_have_the_runs_own_values(results):
    folder, _ = figures_of(results, "-m", "precision_at_3")
    serve(results)
    table = tables(visit("table", view="labels", k="3"))[0].set_index("Label")
    assert table[["Patients", "Slides"]].to_numpy().tolist() == [[4, 8]] * 3 + [[12, 24]] * 2
    curves = source_data(folder, "curves").set_index(["Method", "k"])
    for run in open_project(results):
        hits = run.hits().query("rank <= 3")
        right = hits["label"] == hits["hit_label"]
        by_label = right.groupby(hits["label"]).mean()
        expected = [*by_label, by_label.mean(), right.mean()]
        assert list(table[f"{run.name} Precision@3"]) == rounded(expected)
        assert curves.loc[run.name, 3].item() == pytest.approx(by_label.mean())
    assert ["Micro average", "12", "24"] in [
        x[:3] for x in word_cells(folder / "table_labels.docx")
    ]


def test_examples_are_half_right_and_half_wrong_and_hold_no_id(results):
    assert not any(figure.layout.images for figure in figures_of(results)[1].values())
    folder, figures = figures_of(results, "--examples", "4")
    rows = source_data(folder, "hits").query("Rank > 0")
    assert (len(rows), len(figures["hits"].layout.images)) == (4 * 2 * 5, 4 * 11)
    best = rows[rows["Method"] == cli_json("table", results)[0]["row"]]
    assert list(best.groupby("Query")["Right"].sum() > 2) == [True, True, False, False]
    texts = [each.text for each in figures["hits"].layout.annotations]
    written = json.dumps([texts, record(folder), rows.to_csv()])
    assert not re.search(r"\b[sp]\d\d\b", written + (folder / "methods.md").read_text())
    assert figures_of(results, "--examples", "4")[1]["hits"] == figures["hits"]


def test_a_named_example_has_its_own_hits(results):
    folder, _ = figures_of(results, "--example", "s07")
    rows = source_data(folder, "hits")
    for run in open_project(results):
        hits = run.hits().query("query == 's07'")
        assert list(rows.loc[rows["Method"] == run.name, "Label"]) == list(hits["hit_label"])
    assert "not drawn at random" in (folder / "methods.md").read_text()
    assert "s99" in exported(results, "--example", "s99", exit_code=1)[1]


def test_the_protocol_tells_runs_apart_that_were_searched_differently(results):
    hits = random_hits([f"s{number:02}" for number in range(24)], "c")
    add_run(results, hits | {"s00": ["s01"]}, "c", exclusion_level="none")
    methods = (exported(results)[0] / "methods.md").read_text()
    for words in (
        "For net_c: The search excluded nothing.",
        "24 slides from 12 patients, were searched against an archive of 24 slides from 12",
        f"excluded nothing. Of the top 5 hits, {1 / 116:.1%} were from the query's own",
        "In 1 of 3 runs, up to 1 query had fewer than 5 hits",
        "Precision follows the definition in PathForge",
    ):
        assert words in methods


def test_columns_of_ids_are_not_exported(results):
    annotations = pd.read_csv(results / "annotations.csv")
    annotations.assign(donor=annotations["patient"]).to_csv(
        results / "annotations.csv", index=False
    )
    assert cli("table", results, "--columns", "donor").stdout
    assert "name ids" in exported(results, "--columns", "donor", exit_code=1)[1]
