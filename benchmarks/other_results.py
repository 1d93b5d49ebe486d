"""A study of 1,000 trials and a table of 2 million hits, against merely reading their files."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from pyarrow import csv

from benchmarks.one_run import SAMPLES
from benchmarks.timing import Line, at_most, go_cold, medians, seconds
from pathforge_core import open_project
from pathforge_core.runtime.cache import forget_all
from pathforge_core.sources.retrieval.recompute import default_metrics, recompute
from pathforge_core.tasks.retrieval.ranked import RankedRun
from pathforge_core.workspace.workspace import Workspace

_TRIALS = 1000
_QUERIES, _DEPTH = 20_000, 100


def write_study(folder: Path) -> None:
    """Repeat the trials of a real study, whose files are of the real size."""
    source = SAMPLES / "pathforge" / "study" / "cls_study"
    table = pd.read_csv(source / "optimization_results.csv").query("state == 'COMPLETE'")
    rows = table.sample(_TRIALS, replace=True, random_state=0)
    for number, old in enumerate(rows["trial_number"]):
        shutil.copytree(
            source / "trials" / f"trial_{old:06}", folder / "trials" / f"trial_{number:06}"
        )
    numbers = dict.fromkeys(("run_index", "trial_number", "number"), range(_TRIALS))
    rows.assign(**numbers).to_csv(folder / "optimization_results.csv", index=False)


def read_study(folder: Path) -> None:
    for file in folder.rglob("*.csv"):
        pd.read_csv(file)
    for file in folder.rglob("*.yaml"):
        yaml.load(file.read_text(), yaml.CBaseLoader)


def write_hits(folder: Path) -> Path:
    rng, ids = np.random.default_rng(0), np.array([f"slide_{at:06}" for at in range(_QUERIES)])
    folder.mkdir()
    labels = rng.choice([f"type_{at}" for at in range(20)], _QUERIES)
    pd.DataFrame({"slide": ids, "category": labels}).to_csv(folder / "annotations.csv", index=False)
    steps = rng.integers(1, _QUERIES // _DEPTH, (_QUERIES, _DEPTH)).cumsum(axis=1)
    hits = (np.arange(_QUERIES)[:, None] + steps) % _QUERIES
    columns = {"query": ids.repeat(_DEPTH), "rank": np.tile(np.arange(_DEPTH) + 1, _QUERIES)}
    columns |= {"hit": ids[hits.ravel()], "score": rng.random(hits.size).round(6)}
    pd.DataFrame(columns).to_csv(folder / "hits.csv", index=False)
    return folder / "hits.csv"


def measure(scratch: Path) -> Iterator[Line]:
    write_study(study := scratch / "study")
    table = write_hits(scratch / "engine")

    def listed(*, is_cold: bool) -> float:
        go_cold() if is_cold else forget_all()
        return seconds(lambda: open_project(study).runs())

    def scored() -> float:
        go_cold()
        return seconds(lambda: recompute(run := only_run(), default_metrics([run], None)))

    def only_run() -> RankedRun:
        (run,) = Workspace(table.parent).catalog.runs
        assert isinstance(run, RankedRun)
        assert run.summarize().is_recomputed
        return run

    cold, warm, bare = medians(
        lambda: listed(is_cold=True),
        lambda: listed(is_cold=False),
        lambda: seconds(lambda: read_study(study)),
        repeats=3,
    )
    yield at_most("runs on 1,000 trials, cold", cold, "pandas and PyYAML's C loader", bare, 1)
    yield at_most("The same, from the disk cache", warm, "pandas and PyYAML's C loader", bare, 0.2)
    ours, bare = medians(scored, lambda: seconds(lambda: csv.read_csv(table)), repeats=7)
    yield at_most("2 million hits, 24 metrics, cold", ours, "pyarrow read", bare, 3)
