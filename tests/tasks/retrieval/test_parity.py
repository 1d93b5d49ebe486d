"""Agreement with the files that PathForge's own evaluator wrote."""

import csv
import io
import json
import math

import pandas as pd
import pytest

from tests.conftest import cli, cli_json


def assert_same(ours, saved, label=str):
    assert ours.keys() == saved.keys()
    for key in ("k", "counts"):
        assert ours[key] == saved[key]
    for key in ("macro", "micro"):
        assert ours[key] == pytest.approx(saved[key], abs=1e-9)
    for key in ("per_label", "counts_per_label"):
        relabelled = {label(name): value for name, value in ours[key].items()}
        assert relabelled == pytest.approx(saved[key], abs=1e-9)


def test_every_evaluated_run_equals_pathforge(samples):
    checked = 0
    for file in (samples / "pathforge").rglob("evaluation_metrics.json"):
        if "stale" in file.parts:
            continue
        (run,) = cli_json("metrics", file.parent)
        assert run["status"] == "verified", file
        # PathForge saved the labels 01, 02 and 10 as 1.0, 2.0 and 10.0.
        label = (lambda name: str(float(name))) if "other_label_column" in file.parts else str
        for name, saved in json.loads(file.read_text())["metrics"].items():
            assert_same(run["metrics"][name], saved, label)
        checked += 1
    assert checked == 44


@pytest.mark.parametrize("path", ["config.yaml", "crc_tissue"])
def test_unevaluated_runs_equal_the_withheld_answers(tissue, path):
    runs = {run["path"].split("/")[-1]: run for run in cli_json("metrics", tissue / path)}
    assert len(runs) == 17
    for name in ("run_4feea75a", "run_c15d70cb"):
        answers = json.loads((tissue / "expected" / f"{name}.evaluation_metrics.json").read_text())
        assert runs[name]["status"] == "computed"
        assert runs[name]["metrics"].keys() == answers["metrics"].keys()
        for metric, saved in answers["metrics"].items():
            assert_same(runs[name]["metrics"][metric], saved)


def by_hand(project, run, k):
    """Micro precision and nDCG, query by query, for a run whose references are all samples."""
    manifest = json.loads((run / "manifest.json").read_text())
    level, exclusion = manifest["aggregation_level"], manifest["exclusion_level"]
    results = pd.read_excel(
        run / "query_results.xlsx", dtype=str, keep_default_na=False, engine="openpyxl"
    )
    samples = (
        pd.read_csv(project / "annotations.csv", dtype=str).groupby(level, as_index=False).first()
    )
    samples = samples.set_index(samples[level].str.lstrip("0"))
    precision = ndcg = 0
    for query, *hits in results.filter(like="sample_id").map(lambda id: id.lstrip("0")).to_numpy():
        own = samples.loc[query]
        right = [samples.category[hit] == own.category for hit in hits if hit and hit != query][:k]
        key = exclusion if exclusion in samples else level
        findable = ((samples.category == own.category) & (samples[key] != own[key])).sum()
        ideal = sum(1 / math.log2(rank + 2) for rank in range(min(k, findable)))
        gain = sum(hit / math.log2(rank + 2) for rank, hit in enumerate(right))
        precision += sum(right) / k / len(results)
        ndcg += gain / ideal / len(results) if ideal else 0
    return precision, ndcg


@pytest.mark.parametrize(
    "name",
    [
        "numeric_ids",
        "numeric_mixed_ids",
        "case_multi_slide",
        "patient_multi_slide",
        "no_case_column",
        "mixed_levels",
    ],
)
def test_projects_that_crash_pathforge_get_right_answers(edge, name):
    project = edge / name / "proj"
    for run in cli_json("metrics", project, "-m", "precision_at_3", "-m", "ndcg_at_3"):
        ours = [payload["micro"] for payload in run["metrics"].values()]
        assert ours == pytest.approx(by_hand(project, project / run["path"], 3))


def test_a_stale_evaluation_differs_and_does_not_lend_its_pool(edge):
    project = edge / "stale" / "proj"
    (run,) = cli_json("metrics", project)
    assert run["status"] == "differs"
    assert run["metrics"]["precision_at_3"]["micro"] == pytest.approx(
        by_hand(project, project / run["path"], 3)[0]
    )
    assert run["metrics"]["ndcg_at_3"] is None
    (with_config,) = cli_json("metrics", edge / "stale" / "config_second.yaml")
    assert with_config["status"] == "differs"
    assert with_config["metrics"]["ndcg_at_3"]["micro"] > 0


def test_csv_holds_pathforges_flat_rows(edge):
    def figures(text):
        rows = csv.DictReader(io.StringIO(text))
        return {
            (row["metric"], row["scope"], row["label"]): round(float(row["value"]), 9)
            for row in rows
        }

    flat = figures((edge / "split" / "flat_metrics_example.csv").read_text())
    runs = (edge / "split" / "proj").rglob("run_*")
    assert flat in [figures(cli("metrics", run, "--format", "csv").stdout) for run in runs]
