"""Two ways to score well for the wrong reason: finding one's own patient, or one's own hospital."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from pathforge_core.model.arrays import Flags, Ints
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, Problem, warn
from pathforge_core.model.ranking import NO_HIT, without
from pathforge_core.model.ratio import ratio
from pathforge_core.model.samples import BLANK, MIXED, Samples
from pathforge_core.tasks.retrieval.evaluation import RetrievalEvaluation
from pathforge_core.tasks.retrieval.pool import Pool
from pathforge_core.workspace.columns import SITE_COLUMNS
from pathforge_core.workspace.entry import Entry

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


def leakage(entries: tuple[Entry, ...], metric: Metric) -> pd.DataFrame:
    """Audit the top k of each run, most leaky first.

    Columns: run, name, exclusion, the fields of ``Leaks``, leaked (their sum), value, and, with
    those hits removed, value_without and short (the lists then shorter than k).
    """
    rows, k = [], metric.k or 1
    for entry, evaluation in _evaluations(entries):
        leaks, clean = _leaks(evaluation, k), _without_leaks(evaluation)
        values = [_value(each, metric) for each in (evaluation, clean)]
        short = int((clean.ranking.lengths < k).sum())
        rows.append(
            (
                entry.id,
                entry.name,
                entry.run.settings["exclusion"],
                *leaks,
                sum(leaks),
                *values,
                short,
            )
        )
    columns = [
        "run",
        "name",
        "exclusion",
        *Leaks._fields,
        "leaked",
        "value",
        "value_without",
        "short",
    ]
    table = pd.DataFrame(rows, columns=columns)
    return table.sort_values("leaked", ascending=False, kind="stable", ignore_index=True)


def site_bias(entries: tuple[Entry, ...], column: str, k: int) -> pd.DataFrame:
    """Audit the top k of each run whose pool is known, most biased first.

    Columns: run, name, observed, expected, excess, low, high, biased.
    """
    rows = []
    for entry, evaluation in _evaluations(entries):
        with suppress(InputError):
            share = _site_share(evaluation, column, k)
            excess, margin = share.observed - share.expected, 1.96 * share.error
            rows.append(
                (
                    entry.id,
                    entry.name,
                    *share[:2],
                    excess,
                    excess - margin,
                    excess + margin,
                    share.is_biased,
                )
            )
    columns = ["run", "name", "observed", "expected", "excess", "low", "high", "biased"]
    table = pd.DataFrame(rows, columns=columns).dropna(subset="excess")
    return table.sort_values("excess", ascending=False, kind="stable", ignore_index=True)


def leakage_sentence(table: pd.DataFrame, entries: Sequence[Entry]) -> str:
    leaky, missing = int((table["leaked"] > 0).sum()), len(entries) - len(table)
    sentence = f"{leaky:,} of {len(table):,} runs retrieve the query, its case or its patient."
    if missing:
        sentence += f" {missing:,} could not be audited, for want of labels or hits."
    audited = next(_evaluations(entries), None)
    if audited and not audited[1].cohort.table.columns.keys() & {"case", "patient"}:
        sentence += " The annotations name no case or patient, so only self hits can be found."
    return sentence


def site_sentence(table: pd.DataFrame, entries: Sequence[Entry], column: str) -> str:
    """Say how many runs are biased, and which settings all of those have in common."""
    biased = set(table.loc[table["biased"].astype(bool), "run"])
    sentence = f"{len(biased):,} of {len(table):,} runs favour the query's own {column}."
    own, rest = (
        [e.run.settings.items() for e in entries if (e.id in biased) == side]
        for side in (True, False)
    )
    if len(own) > 1 and (common := set(own[0]).intersection(*own).difference(*rest)) and rest:
        sentence += (
            f" They alone have {', '.join(f'{key} = {value}' for key, value in sorted(common))}."
        )
    if missing := len(entries) - len(table):
        sentence += f" {missing:,} could not be audited, for want of labels, hits or a known pool."
    return sentence


def leakage_problems(entry: Entry) -> Iterator[Problem]:
    """Audit all of a run's saved hits."""
    for _, evaluation in _evaluations([entry]):
        if leaked := sum(leaks := _leaks(evaluation, evaluation.ranking.depth)):
            cause = (
                f"Leakage: {leaked:.1%} of the hits are the query itself ({leaks.itself:.1%}), its "
                f"case ({leaks.same_case:.1%}) or its patient ({leaks.same_patient:.1%})"
            )
            yield entry.run.own(warn(cause, "Run it with exclusion_level: patient."))


def site_problems(entry: Entry) -> Iterator[Problem]:
    """Audit all of a run's saved hits, on each column that names a site."""
    for _, evaluation in _evaluations([entry]):
        for column in SITE_COLUMNS:
            if column not in evaluation.cohort.table.columns or isinstance(
                evaluation.pool, Problem
            ):
                continue
            if (share := _site_share(evaluation, column, evaluation.ranking.depth)).is_biased:
                cause = (
                    f"Site bias: {share.observed:.0%} of the hits share the query's {column}, "
                    f"where {share.expected:.0%} would by chance"
                )
                remedy = "Try stain normalisation or another encoder, or query across sites."
                yield entry.run.own(warn(cause, remedy))


def _evaluations(entries: Sequence[Entry]) -> Iterator[tuple[Entry, RetrievalEvaluation]]:
    for entry in entries:
        if entry.run.task == "retrieval":
            try:
                evaluation = cast(RetrievalEvaluation, entry.evaluate())
            except InputError:
                continue
            yield entry, evaluation


def _related(evaluation: RetrievalEvaluation, level: str) -> Flags:
    """Mark the saved hits in the query's own group at ``level``; at its own level, the query."""
    groups, hits = evaluation.cohort.groups(level), evaluation.retrieved
    return (groups[hits] == groups[evaluation.samples.rows, None]) & (hits != NO_HIT)


def _leaks(evaluation: RetrievalEvaluation, k: int) -> Leaks:
    itself, case, patient = (_related(evaluation, at)[:, :k] for at in ("slide", "case", "patient"))
    counts = [itself.sum(), (case & ~itself).sum(), (patient & ~case).sum()]
    return Leaks(*ratio(counts, (evaluation.retrieved[:, :k] != NO_HIT).sum()).tolist())


def _without_leaks(evaluation: RetrievalEvaluation) -> RetrievalEvaluation:
    cohort, pool = evaluation.cohort, evaluation.pool
    hits = without(
        evaluation.retrieved, _related(evaluation, "case") | _related(evaluation, "patient")
    )
    if isinstance(pool, Pool):
        pool = replace(pool, groups=_widest_groups(evaluation))
    return RetrievalEvaluation.of(evaluation.samples, hits, cohort, evaluation.sample_labels, pool)


def _widest_groups(evaluation: RetrievalEvaluation) -> Ints:
    table = evaluation.cohort.table
    return Samples(table, np.arange(len(table.ids))).units()[0]


def _site_share(evaluation: RetrievalEvaluation, column: str, k: int) -> SiteShare:
    """Hold each hit against the findable references of its own label, which allows for case mix.

    The query's own patient is left out on both sides, or leakage would pass for site bias.
    """
    clean = _without_leaks(evaluation)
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


def _value(evaluation: RetrievalEvaluation, metric: Metric) -> float:
    with suppress(InputError):
        return evaluation.outcomes(metric).value(metric.average)
    return math.nan
