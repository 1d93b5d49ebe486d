"""The paper's table from a thousand files, against the script that it replaces."""

import compileall
import subprocess
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import pathforge_core
import pathforge_dashboard
from benchmarks.timing import Line, at_most, go_cold, medians, seconds

_METHODS, _COHORTS, _FOLDS, _SAMPLES = 20, 10, 5, 500
_SCRIPT = """
import sys, pathlib, pandas as pd
from sklearn.metrics import roc_auc_score
rows = []
for path in pathlib.Path(sys.argv[1]).glob("*/*/fold_*.csv"):
    table = pd.read_csv(path)
    rows.append((*path.parts[-3:-1], roc_auc_score(table["label"], table["prob_1"])))
print(pd.DataFrame(rows).groupby([0, 1])[2].agg(["mean", "std"]))
"""


def measure(scratch: Path) -> Iterator[Line]:
    write_tree(root := scratch / "folds")

    def timed(*arguments: str) -> float:
        go_cold()
        command = [sys.executable, *arguments]
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True))

    # pip compiles what it installs, as it has pandas, but not a checkout that it links to.
    for package in (pathforge_core, pathforge_dashboard):
        compileall.compile_dir(package.__path__[0], quiet=1)
    ours, theirs = medians(
        lambda: timed("-m", "pathforge_dashboard", "table", str(root), "-m", "auroc"),
        lambda: timed("-c", _SCRIPT, str(root)),
        repeats=3,
    )
    size = f"{_METHODS} methods × {_COHORTS} cohorts × {_FOLDS} folds of {_SAMPLES}"
    work = f"`table`, cold, with intervals and ties: {size}"
    yield at_most(work, ours, "pandas and scikit-learn, values alone", theirs, 0.7)


def write_tree(root: Path) -> None:
    rng = np.random.default_rng(0)
    for cohort, fold in product(range(_COHORTS), range(_FOLDS)):
        numbers = fold * _SAMPLES + np.arange(_SAMPLES)
        labels = rng.integers(2, size=_SAMPLES // 2).repeat(2)
        known = {"slide_id": [f"c{cohort}-s{number}" for number in numbers]}
        known |= {"patient": [f"c{cohort}-p{number // 2}" for number in numbers]}
        for method in range(_METHODS):
            logits = (1 + method / _METHODS) * (labels - 0.5) + rng.normal(size=_SAMPLES)
            chances = (1 / (1 + np.exp(-logits))).round(6)
            folder = root / f"method_{method}" / f"cohort_{cohort}"
            folder.mkdir(parents=True, exist_ok=True)
            table = pd.DataFrame(known).assign(label=labels, prob_0=1 - chances, prob_1=chances)
            table.to_csv(folder / f"fold_{fold}.csv", index=False, float_format="%.6f")
