"""An export leaks nothing, loses nothing, and ends whatever the browser does."""

import json
import sys
import threading
import zipfile
from xml.etree import ElementTree

import pandas as pd
import pytest

from pathforge_core.export.paper import files as paper_files
from pathforge_core.export.paper import pictures
from tests import trees
from tests.conftest import cli


@pytest.fixture
def results(tmp_path):
    rows = trees.predicted(trees.cohort("a", 80), 2, 0).drop(columns="fold")
    sites = ["North", "Sou\uffffth\ufffe"]
    trees.save(tmp_path / "data" / "results" / "model.csv", rows.assign(site=sorted(sites * 40)))
    return tmp_path / "data" / "results"


@pytest.fixture
def _without_figures(monkeypatch):
    monkeypatch.setitem(sys.modules, "kaleido", None)


@pytest.mark.usefixtures("_without_figures")
def test_no_folder_outside_the_results_is_named(results, tmp_path):
    patients = pd.DataFrame({"patient": [f"a-p{at}" for at in range(3, 50)], "sex": "F"})
    trees.save(sheet := tmp_path / "home" / "lovelace" / "clinical.csv", patients)
    cli("export", results, "--annotations", sheet, "--by", "sex", "-o", tmp_path / "paper")
    cli("report", results, "--annotations", sheet, "--pseudonyms", "-o", tmp_path / "r.html")
    record = json.loads((tmp_path / "paper" / "provenance.json").read_text())
    assert record["options"] == {"annotations": ".../clinical.csv"}
    assert [each["path"] for each in record["inputs"]] == ["model.csv", ".../clinical.csv"]
    for file in (*(tmp_path / "paper").iterdir(), tmp_path / "r.html"):
        assert b"lovelace" not in file.read_bytes()


@pytest.mark.usefixtures("_without_figures")
@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace('"version": "', '"version": "checked '),
        lambda text: text.replace("{\n", '{\n  "note": "as submitted",\n', 1),
        lambda text: text + "\n",
    ],
)
def test_an_edited_provenance_is_kept(results, tmp_path, edit):
    cli("export", results, "-o", folder := tmp_path / "paper")
    (file := folder / "provenance.json").write_text(edited := edit(file.read_text()))
    assert "(provenance.json)" in cli("export", results, "-o", folder, exit_code=1).stderr
    assert file.read_text() == edited


def test_two_exports_at_once_leave_the_files_of_one(tmp_path, monkeypatch):
    def export(name):
        files = {"table.tex": name.encode(), f"{name}.svg": b"figure"}
        digests = {file: paper_files._digest(data) for file, data in files.items()}
        record = paper_files._sealed({"outputs": digests})
        paper_files.write_folder(files | {"provenance.json": record}, tmp_path)

    second, write = threading.Thread(target=export, args=["second"]), paper_files.write_atomically

    def start_the_second_midway(path, data):
        if path.name == "first.svg":
            second.start()
            second.join(0.5)
        write(path, data)

    monkeypatch.setattr(paper_files, "write_atomically", start_the_second_midway)
    export("first")
    second.join()
    assert {file.name for file in tmp_path.iterdir()} == {
        "table.tex",
        "second.svg",
        "provenance.json",
    }
    assert (tmp_path / "table.tex").read_text() == "second"


@pytest.mark.parametrize("script", [None, "exit 1", "exec sleep 600"])
@pytest.mark.slow
def test_the_other_files_are_written_without_a_working_browser(
    results, tmp_path, monkeypatch, script
):
    browser = tmp_path / "browser"
    if script:
        browser.write_text(f"#!/bin/sh\n{script}\n")
        browser.chmod(0o700)
    monkeypatch.setenv("BROWSER_PATH", str(browser))
    monkeypatch.setattr(pictures, "_ANSWER_SECONDS", 2)
    monkeypatch.setattr(pictures, "_CLOSING_SECONDS", 0.1)
    said = cli("export", results, "-o", tmp_path / "paper").stderr
    assert "The figures were not written" in said
    suffixes = {file.suffix for file in (tmp_path / "paper").iterdir()}
    assert suffixes == {".docx", ".tex", ".xlsx", ".md", ".json"}


@pytest.mark.slow
def test_characters_that_xml_forbids_are_replaced_in_every_file(results, tmp_path):
    cli("export", results, "-m", "auroc", "--by", "site", "-o", folder := tmp_path / "paper")
    documents = {"subgroups.svg": (folder / "subgroups.svg").read_bytes()}
    for name in ("table_subgroups.docx", "table_subgroups.xlsx", "source_data.xlsx"):
        with zipfile.ZipFile(folder / name) as archive:
            parts = (archive.read(part) for part in archive.namelist() if part.endswith(".xml"))
            documents[name] = next(part for part in parts if b"North" in part)
    for document in documents.values():
        assert "Sou\ufffdth\ufffd" in "".join(ElementTree.fromstring(document).itertext())
