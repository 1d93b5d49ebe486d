"""All 24 metrics of one 2,000-query run, against merely reading its workbook."""

import os
from collections.abc import Iterator
from pathlib import Path

from python_calamine import CalamineWorkbook

from benchmarks.timing import Line, at_most, go_cold, medians, seconds
from pathforge_core.sources.retrieval.recompute import default_metrics, recompute
from pathforge_core.sources.retrieval.run import RetrievalRun
from pathforge_core.workspace.workspace import Workspace

SAMPLES = Path(os.environ.get("PATHFORGE_SAMPLES", Path(__file__).parents[2] / "shared" / "data"))


def read_workbook(path: Path) -> object:
    return CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()


def measure(scratch: Path) -> Iterator[Line]:
    project = SAMPLES / "pathforge" / "timing" / "q2000" / "proj"
    workbook = next(project.rglob("query_results.xlsx"))

    def evaluate() -> None:
        runs = [run for run in Workspace(project).catalog.runs if isinstance(run, RetrievalRun)]
        report = recompute(runs[0], default_metrics(runs, None))
        assert (report.status, len(report.metrics)) == ("verified", 24)

    def cold() -> float:
        go_cold()
        return seconds(evaluate)

    ours, bare = medians(cold, lambda: seconds(lambda: read_workbook(workbook)), repeats=21)
    yield at_most("One run, 24 metrics, verified, no cache", ours, "calamine read", bare, 1.5)
