"""Counting a season of bins, against the loop that a lab would write."""

import os
import subprocess
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import Line, at_most, faster, go_cold, medians, peak_bytes, seconds

_BINS, _PARTICLES, _CLASSES, _KINDS = 1000, 2000, 50, 100
_LOOP = """
import sys, pathlib, pandas as pd
root = pathlib.Path(sys.argv[1])
limits = pd.read_csv(root / "thresholds.txt", sep=" ", header=None, index_col=0)[1]
rows = {}
for path in sorted(root.rglob("*.prob.csv")):
    scores = pd.read_csv(path, index_col=0)
    passing = scores.where(scores >= limits, -1)
    verdicts = passing.idxmax(axis=1).where(passing.max(axis=1) >= 0, "Unclassified")
    lines = path.with_name(path.name.replace(".prob.csv", ".hdr")).read_text().splitlines()
    header = dict(line.split(": ") for line in lines)
    ml = (float(header["runTime"]) - float(header["inhibitTime"])) / 240
    rows[path.name] = verdicts.value_counts() / ml
print(pd.DataFrame(rows).T.to_csv())
"""


def measure(scratch: Path) -> Iterator[Line]:
    small, large = scratch / "season", scratch / "seasons"
    write_season(small, _BINS)
    write_season(large, 10 * _BINS)

    def counting(root: Path) -> list[str]:
        options = "--decision", "sykepic", "--format", "csv"
        return [sys.executable, "-m", "pathforge_dashboard", "counts", str(root), *options]

    def timed(command: list[str], *, cold: bool = True) -> float:
        if cold:
            go_cold()
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True))

    loop, cold, warm = medians(
        lambda: timed([sys.executable, "-c", _LOOP, str(small)]),
        lambda: timed(counting(small)),
        lambda: timed(counting(small), cold=False),
        repeats=3,
    )
    work = f"`counts`, {_BINS:,} bins of {_PARTICLES:,} × {_CLASSES}"
    yield faster(f"{work}, cold", cold, "A pandas loop", loop, 3)
    yield at_most(f"{work}, warm", warm, "A pandas loop", loop, 0.1)
    go_cold()
    process = subprocess.Popen(
        counting(large), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    peaks = []
    tenfold = seconds(
        lambda: peaks.append(peak_bytes(process.pid, lambda: process.poll() is not None))
    )
    assert process.returncode == 0
    yield at_most("Ten times the bins, cold", tenfold, f"{_BINS:,} bins", cold, 11)
    yield Line("Its memory", f"{peaks[0] / 2**20:.0f} MB", "", "", "< 1 GB", peaks[0] < 2**30)


def write_season(root: Path, bins: int) -> None:
    """Only the first bins' scores are drawn. The others are links to those, to spare the disk."""
    rng, names = np.random.default_rng(0), [f"Class_{number}" for number in range(_CLASSES)]
    paths: list[Path] = []
    for number in range(bins):
        time = datetime(2024, 1, 1) + timedelta(minutes=25 * number)
        (folder := root / f"{time:%Y/%m/%d}").mkdir(parents=True, exist_ok=True)
        name = f"D{time:%Y%m%dT%H%M%S}_IFCB1"
        (folder / f"{name}.hdr").write_text("runTime: 1200\ninhibitTime: 150\n")
        paths.append(folder / f"{name}.prob.csv")
        if number < _KINDS:
            scores = pd.DataFrame(rng.dirichlet([0.03] * _CLASSES, _PARTICLES), columns=names)
            scores.set_axis(scores.index + 1).to_csv(
                paths[-1], index_label="roi", float_format="%.5f"
            )
        else:
            os.link(paths[number % _KINDS], paths[-1])
    (root / "thresholds.txt").write_text("".join(f"{name} 0.5\n" for name in names))
