"""``classify`` on a CSV file of 10 million scores, and its refusal of one past the limit."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import csv
from scipy.special import softmax

from benchmarks.timing import Line, peak_bytes
from pathforge_core.formats.limits import TABLE_CELLS

SCORES = 10_000_000


def measure(scratch: Path) -> Iterator[Line]:
    for classes in (10, 1_000):
        table, arrays = _write(scratch, SCORES // classes, classes)
        (ours, _, printed), (theirs, _, expected) = _classify(table), _classify(arrays)
        assert _accuracy_line(printed) == _accuracy_line(expected)
        sizes = f"{ours / 1e6:.0f} MB", f"the same as .npz: {theirs / 1e6:.0f} MB"
        work = f"Peak memory of `classify`, CSV of {SCORES // classes:,} × {classes:,}"
        yield Line(work, *sizes, f"{ours / theirs:.2f}×", "≤ 2.5×", ours <= 2.5 * theirs)

    table, _ = _write(scratch, TABLE_CELLS // 100 + 1_000, 100)
    peak, taken, printed = _classify(table)
    assert "over the limit" in printed
    work = f"Refusing a CSV of {table.stat().st_size / 1e6:.0f} MB past the cell limit"
    measured, met = f"{taken:.1f} s, {peak / 1e6:.0f} MB", taken <= 2 and peak <= 300e6
    yield Line(work, measured, "", "", "≤ 2 s, 300 MB", met)


def _write(scratch: Path, rows: int, classes: int) -> tuple[Path, Path]:
    rng = np.random.default_rng(0)
    truth, logits = rng.integers(0, classes, rows), rng.standard_normal((rows, classes))
    logits[np.arange(rows), truth] += 3
    chances = softmax(logits, axis=1).astype(np.float32)
    columns = {"label": truth} | {f"prob_{at}": chances[:, at] for at in range(classes)}
    csv.write_csv(pyarrow.table(columns), scratch / "scores.csv")
    np.savez(scratch / "scores.npz", labels=truth, probs=chances.astype(float))
    return scratch / "scores.csv", scratch / "scores.npz"


def _classify(file: Path) -> tuple[int, float, str]:
    """Return the whole process's peak memory, its time, and what it printed."""
    command = [sys.executable, "-m", "pathforge_dashboard", "classify", str(file)]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        peak = peak_bytes(process.pid, until=lambda: process.poll() is not None)
        return peak, time.perf_counter() - started, process.communicate()[0].decode()


def _accuracy_line(printed: str) -> list[str]:
    return next(line for line in printed.splitlines() if line.startswith("accuracy")).split()
