"""The ``metrics`` command as a whole process, and intervals, on hundreds and thousands of runs."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pytrec_eval
from scipy.stats import bootstrap

from benchmarks.one_run import read_workbook
from benchmarks.projects import COMMAND, evaluated_project, tenfold
from benchmarks.timing import Line, at_most, faster, go_cold, medians, seconds
from pathforge_core.comparison.standings import compare_runs
from pathforge_core.runtime.cache import forget_all
from pathforge_core.tasks.retrieval.task import RETRIEVAL
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.workspace import Workspace

#: The slow baseline is timed on this many runs, and scaled up.
_SAMPLED_RUNS = 20


def measure(scratch: Path) -> Iterator[Line]:
    project, output = evaluated_project(scratch), scratch / "metrics.json"

    def command(path: Path, *, cold: bool) -> float:
        if cold:
            go_cold()
        arguments = [*COMMAND, "metrics", str(path), "-o", str(output)]
        taken = seconds(lambda: subprocess.run(arguments, check=True, capture_output=True))
        found = {(run["status"], len(run["metrics"])) for run in json.loads(output.read_text())}
        assert found == {("verified", 24)}
        return taken

    cold, warm, read = medians(
        lambda: command(project, cold=True),
        lambda: command(project, cold=False),
        lambda: _read_all(project),
        repeats=3,
    )
    yield at_most("`metrics`, 200 runs, 24 metrics, cold", cold, "calamine read", read, 1)
    usual = seconds(lambda: _pandas_and_pytrec(project)) * 200 / _SAMPLED_RUNS
    yield faster("The same", cold, "read_excel and pytrec_eval (20 runs, times 10)", usual, 12)
    yield at_most("The same, warm", warm, "calamine read", read, 0.15)
    yield at_most("2,000 runs, cold", command(tenfold(project), cold=True), "200 runs", cold, 11)
    deep = evaluated_project(scratch, 10, 10_000, 50)
    work = "10 runs of 10,000 queries × 50 hits, cold"
    yield at_most(work, command(deep, cold=True), "calamine read", _read_all(deep), 1)
    yield _intervals(project)


def _read_all(project: Path) -> float:
    workbooks = list(project.rglob("*.xlsx"))
    return seconds(lambda: [bool(read_workbook(workbook)) for workbook in workbooks])


def _pandas_and_pytrec(project: Path) -> None:
    slides = pd.read_csv(project / "annotations.csv", dtype=str)
    by_label = {label: dict.fromkeys(ids, 1) for label, ids in slides.groupby("category")["slide"]}
    relevant = dict(zip(slides["slide"], map(by_label.get, slides["category"]), strict=True))
    measures = {f"{name}.1,3,5,10" for name in ("success", "P", "map_cut", "ndcg_cut")}
    evaluator = pytrec_eval.RelevanceEvaluator(relevant, measures)
    for workbook in list(project.rglob("*.xlsx"))[:_SAMPLED_RUNS]:
        ids = pd.read_excel(workbook, dtype=str, engine="openpyxl").filter(like="sample_id")
        evaluator.evaluate(
            {
                query: {hit: -float(n) for n, hit in enumerate(hits)}
                for query, *hits in ids.to_numpy()
            }
        )


def _intervals(project: Path) -> Line:
    scored_runs, metric = (
        RunSet.of(Workspace(project).catalog, RETRIEVAL).scored_runs(),
        RETRIEVAL.usual,
    )
    values = [
        scored.evaluate().outcomes(metric).per_sample() for scored in scored_runs[:_SAMPLED_RUNS]
    ]

    def ours() -> float:
        forget_all()
        for scored in scored_runs:
            scored.evaluate()
        return seconds(lambda: compare_runs(scored_runs, metric))

    def theirs() -> None:
        for each in values:
            bootstrap((each,), np.mean, n_resamples=1000, method="percentile", rng=0)

    ours_taken, theirs_taken = medians(ours, lambda: seconds(theirs), repeats=5)
    work = "Intervals and ties, 200 runs × 2,000 queries × 1,000 draws"
    return at_most(work, ours_taken, "scipy's percentile bootstrap of 20 runs", theirs_taken, 1)
