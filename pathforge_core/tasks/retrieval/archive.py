"""What one run's hits say about the archive: its hubs, and its likely duplicates."""

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from pathforge_core.model.ranking import NO_HIT, without
from pathforge_core.tasks.retrieval.cohort import UNKNOWN
from pathforge_core.tasks.retrieval.evaluation import RetrievalEvaluation
from pathforge_core.tasks.retrieval.pool import Pool
from pathforge_core.tasks.retrieval.scores import HitScores

#: Random lists give a hub in at most this share of runs.
_FALSE_HUBS = 0.05
#: As in cleanlab, a distance under this share of the first hits' median marks a near duplicate.
DUPLICATE_SHARE = 0.13


def occurrences(evaluation: RetrievalEvaluation, k: int) -> pd.DataFrame:
    """Count the queries that have each reference in their top ``k``, the most retrieved first.

    Columns: sample, label, retrieved, and wrong (the queries of another label). If the pool is
    unknown, the references are the samples in any saved list.
    """
    queries, saved, labels = evaluation.samples.rows, evaluation.retrieved, evaluation.sample_labels
    hits = np.sort(without(saved, saved == queries[:, None])[:, :k], axis=1)
    counted = (hits != NO_HIT) & (np.diff(hits, axis=1, prepend=NO_HIT) != 0)
    is_wrong = labels.codes[hits] != evaluation.truth[:, None]
    retrieved, wrong = (
        np.bincount(hits[chosen], minlength=len(labels.codes))
        for chosen in (counted, counted & is_wrong)
    )
    pool = evaluation.pool
    rows = np.union1d(
        saved[saved != NO_HIT],
        pool.members.nonzero()[0] if isinstance(pool, Pool) else hits[counted],
    )
    rows = rows[np.argsort(-retrieved[rows], kind="stable")]
    columns = {
        "sample": np.array(evaluation.cohort.table.ids, object)[rows],
        "label": np.array([*labels.names, ""], object)[labels.codes[rows]],
    }
    return pd.DataFrame(columns | {"retrieved": retrieved[rows], "wrong": wrong[rows]})


def most_by_chance(table: pd.DataFrame, queries: int) -> int:
    """Return the count that no reference exceeds in 95% of runs with random lists.

    Each count in a table of ``occurrences`` is then binomial, and Bonferroni's bound covers all.
    """
    if table.empty:
        return 0
    chance = table["retrieved"].sum() / (queries * len(table))
    exceeded = len(table) * bdtrc(np.arange(queries + 1), queries, chance)
    return int((exceeded <= _FALSE_HUBS).argmax())


def near_duplicates(hits: HitScores) -> set[tuple[int, int]] | None:
    """Return pairs of rows of the cohort, the lower first; None if the scores cannot tell."""
    distances = hits.distances()
    if distances is None or np.isnan(distances[:, 0]).all():
        return None
    limit = DUPLICATE_SHARE * np.nanmedian(distances[:, 0])
    queries, ranks = np.nonzero(distances < limit)
    pairs = zip(hits.evaluation.samples.rows[queries], hits.references[queries, ranks], strict=True)
    return {(int(min(pair)), int(max(pair))) for pair in pairs}


def could_meet(evaluation: RetrievalEvaluation, one: str, other: str) -> bool:
    """Return whether a run let either of two samples retrieve the other."""
    rows, pool = evaluation.cohort.find([one, other]), evaluation.pool
    is_query = np.isin(rows, evaluation.samples.rows)
    if UNKNOWN in rows or not isinstance(pool, Pool):
        return UNKNOWN not in rows and bool(is_query.any())
    return bool((is_query & pool.members[rows[::-1]]).any() and np.ptp(pool.groups[rows]))
