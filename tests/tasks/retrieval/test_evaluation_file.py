"""``metrics --write --overwrite`` loses nothing, and never mixes label columns."""

import json

import pytest

from tests.builders import small_project
from tests.conftest import cli, cli_json

PLUG_INS = {
    "recall_at_5": {"k": 5, "macro": 0.25, "micro": 0.5, "note": "theirs"},
    "latency": {"seconds": 3},
}


@pytest.fixture
def file(tmp_path):
    """An evaluation file with plug-ins' metrics, and keys that only someone else knows."""
    (folder,) = small_project(tmp_path, "a")
    cli("metrics", tmp_path, "--write", "-m", "map_at_5", "-m", "mrr_at_3")
    file = folder / "evaluation_metrics.json"
    document = read(file) | {"reviewed": True}
    document["metrics"] |= PLUG_INS
    document["metrics"]["map_at_5"]["note"] = document["manifest"]["note"] = "kept"
    file.write_text(json.dumps(document))
    return file


def read(file):
    return json.loads(file.read_text())


def update(project, *options):
    return cli("metrics", project, "--write", "--overwrite", "-m", "hit_at_1", *options).stderr


def status(project):
    return cli_json("metrics", project)[0]["status"]


def test_a_metric_is_added_and_all_else_stays(tmp_path, file):
    before = read(file)
    assert "warning" not in update(tmp_path)
    after = read(file)
    assert after["metrics"].pop("hit_at_1")["k"] == 1
    assert after == before
    assert (status(tmp_path), list(file.parent.glob("*.bak"))) == ("verified", [])


def test_stale_metrics_are_recomputed_or_named(tmp_path, file):
    document = read(file)
    right = document["metrics"]["mrr_at_3"]["macro"]
    document["metrics"]["mrr_at_3"]["macro"] += 0.1
    file.write_text(json.dumps(document))
    assert "keeps 2 metrics as saved (recall_at_5, latency)" in update(tmp_path)
    metrics = read(file)["metrics"]
    assert metrics["mrr_at_3"]["macro"] == right
    assert {key: metrics[key] for key in PLUG_INS} == PLUG_INS
    assert status(tmp_path) == "verified"


def test_another_label_column_sets_the_old_file_aside(tmp_path, file):
    before = file.read_bytes()
    said = update(tmp_path, "--label-column", "center")
    assert "labels in category, not center" in said
    assert "(recall_at_5, latency). It is kept as evaluation_metrics.json.1.bak" in said
    after = read(file)
    assert (after["label_column"], after["reviewed"]) == ("center", True)
    labels = {key: set(metric["per_label"]) for key, metric in after["metrics"].items()}
    assert labels == {key: {"east", "west"} for key in ("hit_at_1", "map_at_5", "mrr_at_3")}
    update(tmp_path, "--label-column", "category")
    first, second = sorted(file.parent.glob("*.bak"))
    assert (first.read_bytes(), read(second)) == (before, after)


@pytest.mark.parametrize("text", ["", '{"metrics": {"hit_at', "[1]", '{"metrics": 3}'])
def test_a_damaged_file_is_set_aside(tmp_path, file, text):
    file.write_text(text)
    cli("metrics", tmp_path, "--write")
    assert file.read_text() == text
    assert "is kept as" in update(tmp_path)
    assert [backup.read_text() for backup in file.parent.glob("*.bak")] == [text]
    assert status(tmp_path) == "verified"
