"""The audits of retrieval runs, as tables over many runs."""

import math
from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError
from pathforge_core.runtime.cache import cached
from pathforge_core.tasks.retrieval.audits import Leaks, leaks, site_share, without_leaks
from pathforge_core.tasks.retrieval.evaluation import RetrievalEvaluation
from pathforge_core.workspace.scored_run import ScoredRun


@cached
def leakage(scored_runs: ScoredRuns, metric: Metric) -> pd.DataFrame:
    """Audit the top k of each run, most leaky first.

    Columns: run, name, exclusion, the fields of ``Leaks``, leaked (their sum), value, and, with
    those hits removed, value_without and short (the lists then shorter than k).
    """
    rows = []
    for scored, evaluation in _evaluations(scored_runs):
        shares, clean, without = leaks(evaluation, metric.k), without_leaks(evaluation), math.nan
        with suppress(InputError):
            without = clean.outcomes(metric).value(metric.average)
        figures = sum(shares), scored.value(metric), without, sum(clean.list_lengths()[: metric.k])
        rows.append(
            (scored.id, scored.name, scored.summary.comparability.exclusion, *shares, *figures)
        )
    columns = ["run", "name", "exclusion", *Leaks._fields, "leaked", "value", "value_without"]
    table = pd.DataFrame(rows, columns=[*columns, "short"])
    return table.sort_values("leaked", ascending=False, kind="stable", ignore_index=True)


@cached
def site_bias(scored_runs: ScoredRuns, column: str, k: int) -> pd.DataFrame:
    """Audit the top k of each run whose pool is known, most biased first.

    Columns: run, name, observed, expected, excess, biased.
    """
    rows = []
    for scored, evaluation in _evaluations(scored_runs):
        with suppress(InputError):
            share = site_share(evaluation, column, k)
            excess = share.observed - share.expected
            rows.append((scored.id, scored.name, *share[:2], excess, share.is_biased))
    columns = ["run", "name", "observed", "expected", "excess", "biased"]
    table = pd.DataFrame(rows, columns=columns).dropna(subset="excess")
    return table.sort_values("excess", ascending=False, kind="stable", ignore_index=True)


def _evaluations(scored_runs: ScoredRuns) -> Iterator[tuple[ScoredRun, RetrievalEvaluation]]:
    for scored in scored_runs:
        if scored.summary.is_recomputed and isinstance(
            evaluation := scored.evaluate(), RetrievalEvaluation
        ):
            yield scored, evaluation
