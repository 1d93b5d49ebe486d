"""Audits for two causes of inflated scores: patient leakage and site bias."""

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

#: Site bias is reported if the excess reaches both this share and this many standard errors.
_NOTABLE_EXCESS, _NOTABLE_ERRORS = 0.05, 3


class Leaks(NamedTuple):
    """The shares of hits that are the query, its case or its patient. Each hit counts only once."""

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
            yield warn(
                "site-bias",
                cause,
                "Try stain normalisation or another encoder, or query across sites.",
            )


def leakage(
    evaluation: RetrievalEvaluation, k: int, *, of_others: bool = False
) -> Iterator[Problem]:
    """Report leakage in the top ``k`` hits or, if there is none, in all saved hits.

    With ``of_others``, self hits alone are not reported, because they are never scored.
    """
    saved = evaluation.retrieved.shape[1]
    for depth in (min(k, saved), saved):
        shares = leaks(evaluation, depth)
        if shares.same_case or shares.same_patient or (shares.itself and not of_others):
            cause = (
                f"Leakage: {sum(shares):.1%} of the top {depth} hits are the query itself "
                f"({shares.itself:.1%}), its case ({shares.same_case:.1%}) or its patient "
                f"({shares.same_patient:.1%})"
            )
            remedy = "Keep the query's patient out of its search (exclusion_level: patient)."
            yield warn("hit-leakage", cause, remedy)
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
        all_samples = Samples(cohort.table, np.arange(len(cohort.table.ids)))
        pool = replace(pool, groups=all_samples.units()[0])
    return RetrievalEvaluation.of(evaluation.samples, hits, cohort, evaluation.sample_labels, pool)


def site_share(evaluation: RetrievalEvaluation, column: str, k: int) -> SiteShare:
    """Return the observed and the expected share of hits from the query's own site.

    The expectation for a hit comes from the retrievable references with the same label, which
    adjusts for case mix. The query's patient is excluded from both, or leakage would look like
    site bias.
    """
    clean = without_leaks(evaluation)
    pool, queries, hits = clean.known_pool(), clean.samples.rows[:, None], clean.retrieved[:, :k]
    sites, labels = clean.cohort.table.categories(column), clean.sample_labels.codes
    site = np.where(sites.among([MIXED]), BLANK, sites.codes)
    counted = (hits != NO_HIT) & (site[hits] != BLANK) & (site[queries] != BLANK)
    located = np.where((site == BLANK) | (labels == BLANK), BLANK, labels)
    by_site = np.where(located == BLANK, BLANK, labels * len(sites.names) + site)
    same_site_codes = np.where(counted, labels[hits] * len(sites.names) + site[queries], BLANK)
    chance = ratio(
        pool.findable(queries, by_site, same_site_codes),
        pool.findable(queries, located, located[hits]),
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
    """Mark the hits that share the query's ``level``, such as its patient."""
    groups, hits = evaluation.cohort.groups(level), evaluation.retrieved
    return (groups[hits] == groups[evaluation.samples.rows, None]) & (hits != NO_HIT)
