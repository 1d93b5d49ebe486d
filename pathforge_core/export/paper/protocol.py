"""The protocol of a retrieval study, for ``methods.md``."""

from collections.abc import Iterator

import numpy as np

from pathforge_core.comparison.compare import Comparison
from pathforge_core.comparison.tied_scores import ranges_over_ties
from pathforge_core.model.samples import Samples
from pathforge_core.model.text import count
from pathforge_core.tasks.retrieval.audits import leaks
from pathforge_core.tasks.retrieval.pool import Pool
from pathforge_core.views.blocks.view import join_names, sentences
from pathforge_core.workspace.scored_run import ScoredRun

_EXCLUSIONS = {
    "patient": "The search excluded all slides of the query's own patient",
    "case": "The search excluded all slides of the query's own case",
    "slide": "The search excluded only the query itself",
    "none": "The search excluded nothing",
}


def protocol(comparison: Comparison, slices: tuple[tuple[str, str], ...]) -> list[str]:
    """Return paragraphs on the table's retrieval runs, within the subgroup ``slices``."""
    members = [each for each in comparison.grid.members() if each.scored.task.has_k]
    by_id = {x.scored.id: x.scored for x in members if x.scored.summary.is_recomputed}
    if not by_id:
        return []
    runs = [scored.within(slices) for scored in by_id.values()]
    k = max(metric.k for metric in comparison.metrics)
    rows = {x.scored.id: row for row in comparison.grid.rows for x in comparison.grid.of_row(row)}
    facts = [(rows[scored.id], _search(scored, k)) for scored in runs]
    shared = [text for text in facts[0][1] if all(text in own for _, own in facts)]
    differing: dict[str, dict[str, None]] = {}
    for row, own in facts:
        peculiar = sentences(*(text for text in own if text not in shared))
        differing.setdefault(peculiar, {})[row] = None
    paragraphs = [
        sentences(*shared),
        *(f"For {join_names(list(names))}: {text}" for text, names in differing.items() if text),
    ]
    has_parts = any(each.scored.scope.slices for each in members)
    whole = has_parts and "A subgroup of the queries is still searched against the whole archive."
    return [*paragraphs, sentences(whole, *_counting(comparison, runs, k))]


def definitions(comparison: Comparison) -> str:
    by_source: dict[str, dict[str, None]] = {}
    for metric in comparison.metrics:
        by_source.setdefault(metric.source, {})[metric.title] = None
    return sentences(
        *(
            f"{join_names(list(titles))} follow{'s' * (len(titles) == 1)} {source}."
            for source, titles in by_source.items()
            if source
        )
    )


def _search(scored: ScoredRun, k: int) -> list[str]:
    """Describe one run's queries, its archive, and what it was not allowed to retrieve."""
    evaluation = scored.ranked_run().evaluate(scored.scope)
    level, queries, pool = evaluation.cohort.level, evaluation.samples, evaluation.pool
    archive = "an archive whose size was not recorded"
    overlap = ""
    if isinstance(pool, Pool):
        references = Samples(queries.table, np.flatnonzero(pool.members))
        archive, shared = f"an archive of {_size(references, level)}", pool.members[queries.rows]
        among = "All" if shared.all() else f"{shared.sum():,}" if shared.any() else "None"
        overlap = f"{among} of the queries were in the archive."
    exclusion = _EXCLUSIONS.get(scored.summary.comparability.exclusion)
    leaked, has_patients = sum(leaks(evaluation, k)[1:]), queries.units()[1] != "sample"
    facts = (
        f"Retrieval was at the {level} level.",
        f"The queries, {_size(queries, level)}, were searched against {archive}.",
        overlap,
        f"{exclusion or 'What the search excluded was not recorded'}.",
        leaked and f"Of the top {k} hits, {leaked:.1%} were from the query's own case or patient.",
        not (leaked or exclusion)
        and has_patients
        and f"None of the top {k} hits was from the query's own patient.",
    )
    return [str(fact) for fact in facts if fact]


def _size(samples: Samples, level: str) -> str:
    owners = [count(n, x) for x, n in samples.unit_counts().items() if x not in ("sample", level)]
    return count(len(samples), level) + (f" from {join_names(owners)}" if owners else "")


def _counting(comparison: Comparison, runs: list[ScoredRun], k: int) -> Iterator[str]:
    """Say how hits, short lists and ties count."""
    yield "A hit was right if it had the query's label, and the query itself never counted."
    if short := [each for scored in runs if (each := scored.summary.short_lists(k))]:
        yield (
            f"In {len(short):,} of {count(len(runs), 'run')}, up to {count(max(short), 'query')} "
            f"had fewer than {k} hits. Such queries were kept and scored as each "
            "metric's definition says, and one without hits scored 0."
        )
    else:
        yield f"Every query had at least {count(k, 'hit')}."
    yield "Hits with equal scores were kept in their saved order."
    metric, column = comparison.leading[0], comparison.grid.columns[0]
    row = comparison.rows_in(column)[0]
    best, *others = (each.scored for each in comparison.grid.valued((row, column), metric))
    for ends in () if others else ranges_over_ties((best,), metric).itertuples():
        where = f" ({column})" if len(comparison.grid.columns) > 1 else ""
        yield (
            f"With the right ones among them last or first, the {metric.full_heading} of "
            f"{row}{where} would be {ends.low:.3f} or {ends.high:.3f}."
        )
