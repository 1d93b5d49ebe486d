"""A file as people save it gives the numbers of the clean one."""

import csv
import io
import re

import pytest
from openpyxl import Workbook

from pathforge_core.formats.threshold_file import read_thresholds
from tests.builders import add_run, annotate, small_project, write_table
from tests.conftest import cli, cli_json

LABELS = ("Étroit", "B; or C", "007")


def text_of(rows, delimiter=",", ending="\n"):
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter, lineterminator=ending).writerows(rows)
    return stream.getvalue()


def with_commas(rows):
    return [[re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in rows]


def padded(rows):
    return [[f" {cell} " for cell in row] for row in rows]


SAVED_AS = {
    "semicolons and decimal commas": lambda rows: text_of(with_commas(rows), ";").encode(),
    "tabs": lambda rows: text_of(rows, "\t").encode(),
    "a BOM": lambda rows: text_of(rows).encode("utf-8-sig"),
    "UTF-16": lambda rows: text_of(rows, "\t", "\r\n").encode("utf-16"),
    "Windows": lambda rows: text_of(rows, ending="\r\n").encode("cp1252"),
    "no last newline": lambda rows: text_of(rows).rstrip().encode(),
    "header case": lambda rows: text_of([[name.upper() for name in rows[0]], *rows[1:]]).encode(),
    "stray spaces": lambda rows: text_of(padded(rows)).encode(),
    "a title": lambda rows: text_of([["Results, final; v2"], [], *rows]).encode(),
    "a sep line": lambda rows: b"sep=;\n" + text_of(rows, ";").encode(),
    "empty rows": lambda rows: text_of([rows[0], [], rows[1], ["", ""], *rows[2:], [" "]]).encode(),
    "reordered columns": lambda rows: text_of([row[::-1] for row in rows]).encode(),
    "extra columns": lambda rows: text_of([[*row, "note", ""] for row in rows]).encode(),
}


def rows_of(path):
    return list(csv.reader(io.StringIO(path.read_text("utf-8"))))


def as_workbook(rows, path):
    """Save as Excel would: numbers in number cells, under a title, behind a sheet of notes."""
    workbook = Workbook()
    workbook.active.append(["Notes", "nothing here"])
    sheet = workbook.create_sheet("Data")
    for row in (["A title"], [], *rows):
        sheet.append([float(cell) if re.fullmatch(r"[\d.]+", cell) else cell for cell in row])
    workbook.save(path)
    return path


def predictions(path):
    rows = [[f"i{n}", LABELS[n % 2], f"0.{n}5", f"0.{9 - n}5"] for n in range(10)]
    return write_table(
        path, [["id", "true_label", *(f"prob_{name}" for name in LABELS[:2])], *rows]
    )


def figures(command, path, *options):
    (record,) = cli_json(command, path, *options)
    return {key: value for key, value in record.items() if key not in ("run", "name", "path")}


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("name", ["annotations.csv", "query_results.csv"])
def test_retrieval_files(tmp_path, name, form):
    small_project(tmp_path, "a", LABELS, suffix="csv")
    clean, file = figures("metrics", tmp_path), next(tmp_path.rglob(name))
    file.write_bytes(SAVED_AS[form](rows_of(file)))
    assert figures("metrics", tmp_path) == clean


@pytest.mark.parametrize("form", SAVED_AS)
def test_prediction_and_threshold_files(tmp_path, form):
    file = predictions(tmp_path / "p.csv")
    clean = figures("classify", file)
    file.write_bytes(SAVED_AS[form](rows_of(file)))
    for key in ("n", "macro_f1", "nll", "per_class"):
        assert figures("classify", file)[key] == (
            pytest.approx(clean[key]) if key != "per_class" else clean[key]
        )
    rows = [["Class Name", "Threshold"], [LABELS[0], "0.25"], [LABELS[2], "0.5"]]
    file.write_bytes(SAVED_AS[form](rows))
    assert read_thresholds(file).thresholds == {LABELS[0]: 0.25, LABELS[2]: 0.5}


def test_workbooks_with_number_cells_titles_and_a_second_sheet(tmp_path):
    annotate(tmp_path, {"001": "A", "002": "A", "010": "B"})
    run = add_run(tmp_path, {"001": ["002", "010"], "010": ["001"]}, suffix="csv")
    clean = figures("metrics", tmp_path)
    annotations = as_workbook(rows_of(tmp_path / "annotations.csv"), tmp_path / "labels.xlsx")
    assert figures("metrics", tmp_path, "--annotations", annotations) == clean
    as_workbook(rows_of(run / "query_results.csv"), run / "query_results.xlsx")
    assert figures("metrics", tmp_path) == clean
    file = predictions(tmp_path / "p.csv")
    assert figures("classify", as_workbook(rows_of(file), tmp_path / "p.xlsx")) == figures(
        "classify", file
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_configs(tmp_path, encoding):
    small_project(tmp_path / "étude", "a")
    config = "experiment:\r\n  project_name: étude\r\nevaluation:\r\n  label_column: Center\r\n"
    (tmp_path / "c.yaml").write_bytes(config.encode(encoding))
    assert set(figures("metrics", tmp_path / "c.yaml")["metrics"]["hit_at_1"]["per_label"]) == {
        "east",
        "west",
    }


def test_clutter_and_link_loops_are_passed_over(tmp_path):
    (run,) = small_project(tmp_path, "a")
    classifiers = predictions(tmp_path / "eval_classification" / "p.csv").parent
    for clutter in ("~$p.xlsx", "._p.csv", ".DS_Store"):
        for folder in (run, run.parent, classifiers):
            (folder / clutter).write_bytes(b"\0")
    (run.parent / "up").symlink_to(tmp_path)
    (run.parent / "itself").symlink_to(run.parent / "itself")
    (run.parent / "run_0latest").symlink_to(run)
    assert [each["path"][-5:] for each in cli_json("metrics", tmp_path)] == ["run_a"]
    assert cli_json("check", tmp_path)[0]["cause"].startswith("k = 10")
    assert len(cli_json("classify", tmp_path)) == 1


def test_labels_that_look_alike_are_named_and_kept_apart(tmp_path):
    annotate(tmp_path, {"q": "Tumour cell", "a": "tumour  cell"})
    add_run(tmp_path, {"q": ["a"]})
    assert figures("metrics", tmp_path)["metrics"]["hit_at_1"]["micro"] == 0
    for command in ("check", "metrics"):
        assert "'tumour  cell' / 'Tumour cell'" in cli(command, tmp_path).output


@pytest.mark.parametrize(
    ("file", "row", "said"),
    [
        ("annotations.csv", ["d", "a", "B"], "several values of category"),
        ("query_results.csv", ["q", "b", "1"], "listed twice"),
        (
            "query_results.csv",
            ["nobody", "b", "1"],
            "missing from annotations.csv, so this run was not scored (nobody)",
        ),
    ],
)
def test_conflicts_and_unknown_ids_are_named_and_nothing_is_scored(tmp_path, file, row, said):
    annotate(tmp_path, {"q": "A", "a": "A", "b": "B"})
    add_run(tmp_path, {"q": ["a"]}, suffix="csv")
    path = next(tmp_path.rglob(file))
    write_table(path, [*rows_of(path), row])
    assert said in cli("metrics", tmp_path, exit_code=1).stderr


def test_a_repeated_row_counts_once(tmp_path):
    (run,) = small_project(tmp_path, "a", suffix="csv")
    clean = figures("metrics", tmp_path)
    for file in (tmp_path / "annotations.csv", run / "query_results.csv"):
        write_table(file, [*rows_of(file), rows_of(file)[1]])
    assert figures("metrics", tmp_path) == clean
    assert "1 repeated row" in cli("check", tmp_path).stdout
