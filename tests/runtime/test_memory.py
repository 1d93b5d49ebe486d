"""The cache's budget bounds the process, whichever threads fill it."""

import platform
import subprocess
import sys

import pandas as pd
import pytest

from pathforge_core.comparison import effects
from pathforge_core.runtime import cache
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.scored_run import ScoredRun
from pathforge_core.workspace.workspace import Workspace
from tests.builders import small_project

#: Three threads in turn go through twice as many results as the cache keeps.
_FILL = """
from concurrent.futures import ThreadPoolExecutor
import numpy as np, psutil
from pathforge_core.runtime import cache

cache._large = type(cache._large)(64 * 2**20, cache._weight)
result = cache.cached(lambda *key: np.ones(100_000, np.uint8))
small = []

def fill(turn):
    for number in range(1300):
        small.append(np.ones(2000, np.uint8) * result(turn, number)[0])

before = psutil.Process().memory_info().rss
pools = [ThreadPoolExecutor(1) for _ in range(3)]
for turn, pool in enumerate(pools):
    pool.submit(fill, turn).result()
print((psutil.Process().memory_info().rss - before) / 2**20)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Other allocators behave otherwise.")
def test_evicted_results_do_not_stay_with_the_thread_that_computed_them():
    grown = subprocess.run([sys.executable, "-c", _FILL], check=True, capture_output=True).stdout
    assert 60 < float(grown) < 128


def test_what_a_dictionary_holds_counts_against_the_budget():
    pairs = {"setting": {("a", "b"): [(at, at + 1) for at in range(10_000)]}}
    assert cache._weight(pairs) > 10_000 * sys.getsizeof((0, 1))


def test_what_a_tuple_holds_counts_against_the_budget():
    column = pd.Series(range(10_000), dtype=float)
    assert cache._weight((column.to_frame(), column)) > 2 * column.nbytes


def test_runs_are_paired_once_however_often_a_page_is_drawn_while_they_are_scored(tmp_path):
    small_project(tmp_path, "abc")
    catalog = Workspace(tmp_path).catalog
    scored_runs_of = RunSet.of(catalog, catalog.tasks[0]).scored_runs()
    waiting = [
        ScoredRun(e.run, e.name, e.scope, e.run.preliminary_summary(e.scope))
        for e in scored_runs_of
    ]
    assert effects.confounding(waiting) is effects.confounding(scored_runs_of)
