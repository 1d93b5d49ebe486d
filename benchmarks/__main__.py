"""``python -m benchmarks [NAME ...]`` measures everything, or the named parts."""

import os
import platform
import sys
import tempfile
from importlib import import_module
from pathlib import Path

PARTS = (
    "one_run",
    "many_runs",
    "classifier",
    "large_table",
    "other_results",
    "areas",
    "folds",
    "season",
    "browser",
    "report",
    "load",
    "coverage",
    "fold_coverage",
    "power",
    "outcomes",
    "cut_offs",
    "hard_cases",
    "calibration",
    "bands",
    "ranks",
    "site_bias",
)


def main(names: list[str]) -> None:
    if unknown := set(names) - set(PARTS):
        raise SystemExit(f"No benchmark {', '.join(unknown)}. There are: {', '.join(PARTS)}.")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Work | Measured | Baseline | Result | Target | Met |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(prefix="pathforge-benchmarks-") as scratch:
        os.environ["PATHFORGE_DASHBOARD_CACHE"] = str(Path(scratch, "cache"))
        for name in names or PARTS:
            for line in import_module(f"benchmarks.{name}").measure(Path(scratch)):
                print(line, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
