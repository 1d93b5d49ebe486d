"""The figure ``hits``: some queries beside what each of the best methods retrieved for them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from pathforge_core.comparison.compare import Comparison
from pathforge_core.comparison.summary.arrangement import ALL
from pathforge_core.comparison.summary.cohorts import has_cohorts
from pathforge_core.confidence.predicted_labels import DecisionConfig, predicted_labels
from pathforge_core.figures.hits import hit_pictures
from pathforge_core.model.problem import InputError, Problem, refuse, warn
from pathforge_core.model.text import natural_key
from pathforge_core.stats.resampling import SEED, generator
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import Chart, sentences
from pathforge_core.views.shared.request import Request
from pathforge_core.views.table.retrieval import USUAL_ROWS
from pathforge_core.workspace.pictures import NO_PICTURE
from pathforge_core.workspace.scored_run import ScoredRun

MOST_EXAMPLES = 16
_MOST_HITS = 5
#: At the largest size in the figure, this is 300 dots to the inch or more.
_SIDE = 480
_TITLES = {"example": "Query", "method": "Method", "rank": "Rank", "label": "Label"}
_TITLES |= {"score": "Score", "right": "Right"}


def runs_for_examples(
    request: Request, comparison: Comparison, named: Sequence[str]
) -> list[ScoredRun]:
    """Return a run of each of the best methods, under its name in the table.

    If the columns are cohorts, they are from the first one that has the ``named`` queries.
    """
    if not (request.task.has_k and comparison.cells["recomputed"].all()):
        raise refuse("no-hits", "Examples need retrieval runs with labels", "Export without them.")
    grid, metric = comparison.grid, comparison.leading[0]
    if has_cohorts(grid) or grid.columns == [ALL]:
        choices = [
            [(row, at, row) for row in grid.rows if grid.valued((row, at), metric)]
            for at in grid.columns
        ]
    else:
        cells = comparison.of(metric).sort_values(
            ["compared", "mean"], ascending=False, kind="stable"
        )
        choices = [[(row, at, f"{row} · {at}") for row, at in cells[["row", "column"]].to_numpy()]]
    unknown = set(named)
    for places in filter(None, choices):
        runs = [
            replace(
                grid.valued((row, at), metric)[0].scored.within(request.run_set.scope.slices),
                name=name,
            )
            for row, at, name in places[:USUAL_ROWS]
        ]
        if not (unknown := set(named).difference(runs[0].evaluate().samples.ids())):
            return runs
    raise refuse(
        "unknown-query", "The best run has no such query", "Check the id.", found=sorted(unknown)
    )


def examples_chart(
    request: Request, runs: Sequence[ScoredRun], named: Sequence[str], size: int
) -> tuple[Chart, list[Problem]]:
    """Draw the ``named`` queries and, to make up ``size``, others at random."""
    k = min(_MOST_HITS, runs[0].summary.depth) or 1
    right, wrong = _drawn(runs[0], k, size - len(named), named)
    if len(queries := [*named, *right, *wrong]) > MOST_EXAMPLES:
        raise refuse(
            "over-limit", f"A figure holds at most {MOST_EXAMPLES} examples", "Ask for fewer."
        )
    table, pictures = _hits(runs, queries, k), {}
    found = request.run_set.pictures(runs[0].run)
    for index, id in enumerate(table["id"]):
        with suppress(InputError):
            pictures[index] = found.small(id, _SIDE).address
    cause = (
        f"{len(table) - len(pictures)} of the {len(table)} pictures of the figure hits are missing"
    )
    problems = [warn("no-picture", cause, NO_PICTURE.remedy)] if len(pictures) < len(table) else []
    scores = dict.fromkeys(scored.hit_scores().name for scored in runs)
    caption = sentences(
        f"Queries and their top {k} hits, with a row for",
        f"each of the {len(runs)} best methods." if len(runs) > 1 else "the method.",
        "Beneath a hit are its rank, whether it has the query's label (✓) or not (✗), its",
        f"{' or '.join(scores)}, and its label.",
        len(scores) > 1 and "Scores cannot be compared between methods.",
        _selection(runs[0], k, len(named), len(right), len(wrong)),
    )
    sheet = Sheet.of("hits", table, _TITLES)
    return Chart("hits", hit_pictures(table, pictures), sheet, caption=caption), problems


def _drawn(best: ScoredRun, k: int, size: int, named: Sequence[str]) -> tuple[list[str], list[str]]:
    """Draw right and wrong queries in equal numbers, as far as there are enough of both."""
    votes, rng = predicted_labels(best, DecisionConfig(k)), generator()
    votes, size = votes[~votes["query"].isin(named)], max(size, 0)
    right, wrong = (
        rng.permutation(sorted(votes["query"][votes["correct"] == side], key=natural_key)).tolist()
        for side in (True, False)
    )
    wrong = wrong[: max(size // 2, size - len(right))]
    return right[: size - len(wrong)], wrong


def _hits(runs: Sequence[ScoredRun], queries: Sequence[str], k: int) -> pd.DataFrame:
    """Return the table of ``hit_pictures``, and each picture's id."""
    rows: list[tuple[object, ...]] = []
    lists = {scored.name: scored.ranked_run().hits(scored.scope) for scored in runs}
    for number, query in enumerate(queries, 1):
        own = lists[runs[0].name].label_of(query)
        rows.append((number, "", 0, query, own, None, None))
        rows += (
            (number, method, *hit, hit.label == own)
            for method, named in lists.items()
            for hit in (named.top(query, k) if query in named.rows else ())
            if hit.rank
        )
    columns = ["example", "method", "rank", "id", "label", "score", "right"]
    return pd.DataFrame(rows, columns=columns).astype({"score": float})


def _selection(best: ScoredRun, k: int, named: int, right: int, wrong: int) -> str:
    chosen = f"Queries 1 to {named} were" if named > 1 else "Query 1 was"
    groups = [f"{right} from those whose majority vote at {k} is right"] * bool(right)
    groups += [f"{wrong} from those whose vote is wrong or undecided"] * bool(wrong)
    return sentences(
        named and f"{chosen} chosen, not drawn at random.",
        groups
        and f"{'The others' if named else 'The queries'} were drawn at random (seed {SEED}) by the "
        f"results of {best.name}: {', and then '.join(groups)}.",
    )
