"""Two ways to score well for the wrong reason: finding one's own patient, or one's own hospital."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pathforge_core.model.arrays import Flags
from pathforge_core.model.problem import Problem, warn
from pathforge_core.model.ranking import NO_HIT, without
from pathforge_core.model.ratio import ratio
from pathforge_core.model.samples import BLANK, MIXED, SITE_COLUMNS, Samples
from pathforge_core.tasks.retrieval.evaluation import RetrievalEvaluation
from pathforge_core.tasks.retrieval.pool import Pool

#: Site bias is reported once the excess is this large, and this many standard errors.
_NOTABLE_EXCESS, _NOTABLE_ERRORS = 0.05, 3


class Leaks(NamedTuple):
    """Shares of the saved hits. Each hit counts once, under the closest relation."""

    itself: float
    same_case: float
    same_patient: float


class SiteShare(NamedTuple):
    observed: float
    expected: float
    #: The standard error of their difference, with patients as the units.
    error: float

    @property
    def is_biased(self) -> bool:
        excess = self.observed - self.expected
        return excess > _NOTABLE_EXCESS and excess > _NOTABLE_ERRORS * self.error


def problems(evaluation: RetrievalEvaluation, k: int) -> Iterator[Problem]:
    """Audit a run's top ``k`` hits: for leaks, and on each column that names a site."""
    k, columns = min(k, evaluation.retrieved.shape[1]), evaluation.cohort.table.columns
    yield from leakage(evaluation, k)
    for column in SITE_COLUMNS if isinstance(evaluation.pool, Pool) else ():
        if column in columns and (share := site_share(evaluation, column, k)).is_biased:
            cause = (
                f"Site bias: {share.observed:.1%} of the top {k} hits share the query's "
                f"{column}, where {share.expected:.1%} would by chance"
            )
            yield warn(cause, "Try stain normalisation or another encoder, or query across sites.")


def leakage(
    evaluation: RetrievalEvaluation, k: int, *, of_others: bool = False
) -> Iterator[Problem]:
    """Report leaks in the top ``k`` hits; if there are none, those in all the saved hits.

    With ``of_others``, pass over a run whose only leaks are self hits, which never count.
    """
    saved = evaluation.retrieved.shape[1]
    for depth in (min(k, saved), saved):
        found = leaks(evaluation, depth)
        if found.same_case or found.same_patient or (found.itself and not of_others):
            cause = (
                f"Leakage: {sum(found):.1%} of the top {depth} hits are the query itself "
                f"({found.itself:.1%}), its case ({found.same_case:.1%}) or its patient "
                f"({found.same_patient:.1%})"
            )
            remedy = "Keep the query's patient out of its search (exclusion_level: patient)."
            yield warn(cause, remedy)
            return


def leaks(evaluation: RetrievalEvaluation, k: int) -> Leaks:
    itself, case, patient = (_related(evaluation, at)[:, :k] for at in ("slide", "case", "patient"))
    counts = [itself.sum(), (case & ~itself).sum(), (patient & ~case).sum()]
    return Leaks(*ratio(counts, (evaluation.retrieved[:, :k] != NO_HIT).sum()).tolist())


def without_leaks(evaluation: RetrievalEvaluation) -> RetrievalEvaluation:
    cohort, pool = evaluation.cohort, evaluation.pool
    hits = without(
        evaluation.retrieved, _related(evaluation, "case") | _related(evaluation, "patient")
    )
    if isinstance(pool, Pool):
        everyone = Samples(cohort.table, np.arange(len(cohort.table.ids)))
        pool = replace(pool, groups=everyone.units()[0])
    return RetrievalEvaluation.of(evaluation.samples, hits, cohort, evaluation.sample_labels, pool)


def site_share(evaluation: RetrievalEvaluation, column: str, k: int) -> SiteShare:
    """Hold each hit against the findable references of its own label, which allows for case mix.

    The query's own patient is left out on both sides, or leakage would pass for site bias.
    """
    clean = without_leaks(evaluation)
    pool, queries, hits = clean.known_pool(), clean.samples.rows[:, None], clean.retrieved[:, :k]
    sites, labels = clean.cohort.table.categories(column), clean.sample_labels.codes
    site = np.where(sites.among([MIXED]), BLANK, sites.codes)
    counted = (hits != NO_HIT) & (site[hits] != BLANK) & (site[queries] != BLANK)
    located = np.where((site == BLANK) | (labels == BLANK), BLANK, labels)
    by_site = np.where(located == BLANK, BLANK, labels * len(sites.names) + site)
    own = np.where(counted, labels[hits] * len(sites.names) + site[queries], BLANK)
    chance = ratio(
        pool.findable(queries, by_site, own), pool.findable(queries, located, located[hits])
    )
    units = clean.samples.units()[0]
    observed, expected, sizes = (
        np.bincount(units, (each * counted).sum(axis=1))
        for each in (site[hits] == site[queries], chance, 1)
    )
    if not (total := sizes.sum()):
        return SiteShare(math.nan, math.nan, math.nan)
    residuals = observed - expected - sizes * (observed.sum() - expected.sum()) / total
    variance = ratio((residuals**2).sum() * len(sizes), len(sizes) - 1, math.nan)
    error = math.sqrt(variance) / total
    return SiteShare(observed.sum() / total, expected.sum() / total, error)


def _related(evaluation: RetrievalEvaluation, level: str) -> Flags:
    """Mark the saved hits in the query's own group at ``level``; at its own level, the query."""
    groups, hits = evaluation.cohort.groups(level), evaluation.retrieved
    return (groups[hits] == groups[evaluation.samples.rows, None]) & (hits != NO_HIT)
