"""For every sample folder, the printed layout is all that reading needs, and lists every file."""

import shutil

import pytest

from pathforge_core.formats.layout import Layout
from pathforge_core.runtime.cache import forget_all
from pathforge_core.workspace import scan
from pathforge_core.workspace.workspace import Workspace
from tests.conftest import SAMPLES, cli, cli_json

KINDS = ("classifiers", "other-tools", "trees", "layouts", "faults", "pathforge", "ifcb")
FOLDERS = sorted(
    path.relative_to(SAMPLES).as_posix()
    for kind in KINDS
    for path in (SAMPLES / kind).glob("*")
    if path.is_dir()
)


@pytest.fixture(params=FOLDERS or ["absent"])
def folder(request, samples, tmp_path):
    source = samples / request.param
    source = next(
        (source / name for name in ("input", "results") if (source / name).is_dir()), source
    )
    return shutil.copytree(source, tmp_path / source.name, symlinks=True)


def observed(folder, left_open):
    """Return the runs and the table. Files with an open question have no figures to compare."""
    runs = {
        run.id: (run.task.name, dict(run.settings), run.cohort_settings, run.summarize().status)
        for run in Workspace(folder).catalog.runs
        if run.id not in left_open
    }
    has_table = not left_open and any(
        each[-1] in ("computed", "saved", "verified") for each in runs.values()
    )
    return runs, has_table and cli("table", folder, "--format", "json", exit_code=None).stdout


@pytest.mark.slow
def test_the_saved_layout_gives_the_same_runs_and_table(folder, monkeypatch):
    found = Workspace(folder).catalog.found
    left_open = {run.id for run in found if any(p.questions for p in getattr(run, "problems", ()))}
    inferred, text = observed(folder, left_open), cli("layout", folder).stdout
    (folder / "dashboard.yaml").write_text(text)
    assert observed(folder, left_open) == inferred
    assert cli("layout", folder).stdout == text

    forget_all()
    monkeypatch.setattr(scan, "infer_layout", lambda _, __, given: Layout(given.from_file.rules))
    assert observed(folder, left_open) == inferred


@pytest.mark.slow
def test_the_files_listed_are_the_files_on_disk(folder):
    listed = cli_json("layout", folder)
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    on_disk = {path.as_posix() for path in paths if not path.name.startswith(".")}
    assert {entry["file"] for entry in listed} == on_disk
    assert [entry for entry in listed if not (entry["runs"] or entry["reason"])] == []
    ids = {id for entry in listed for id in entry["runs"]}
    assert ids == {run.id for run in Workspace(folder).catalog.found if run.files[0].exists}
