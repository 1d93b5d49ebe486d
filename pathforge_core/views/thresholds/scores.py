"""Does the score of a query's first hit say whether that hit is right?"""

import math
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

from pathforge_core.confidence.score_cutoffs import (
    FOLDS,
    LEAST_COVERAGE,
    Answered,
    FirstHits,
    first_hits,
)
from pathforge_core.figures.scores import accuracy_against_coverage, score_histogram
from pathforge_core.figures.style import thinned
from pathforge_core.model.problem import InputError
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Chart,
    Columns,
    Table,
    Text,
    TextInput,
    sentences,
    view,
)
from pathforge_core.views.shared import cautions
from pathforge_core.views.shared.request import Request

_MOST_POINTS = 200
_TITLES = {"stage": "Queries answered", "coverage": "Coverage", "accuracy": "Accuracy"}
_TITLES |= {"gain": "Gain in accuracy", "low": "95% low", "high": "95% high"}


@view
def score_cutoff(request: Request) -> Iterator[Block]:
    yield from cautions.about_selection(request)
    try:
        hits = first_hits(request.first)
    except InputError as error:
        yield (
            Text(error.problem.finding, "answer")
            if error.problem.severity == "note"
            else error.problem
        )
        return
    typed = request.choices.number("score", -sys.float_info.max, sys.float_info.max)
    cutoff = hits.fit() if typed is None else typed
    overall, fitted = hits.outcome(~np.isnan(hits.scores)), hits.outcome(hits.reach(cutoff))
    if not fitted.coverage:
        yield Text(f"No first hit has {_condition(hits, cutoff)}.", "answer")
        yield TextInput("Cut-off", "score", "")
        return
    validated = hits.cross_validated(None if typed is None else fitted.coverage)
    yield Text(_headline(_condition(hits, cutoff), overall, fitted, validated), "answer")
    yield TextInput("Cut-off", "score", f"{cutoff:.6g}")
    yield _figures(hits, cutoff, fitted, overall)
    stages = {
        "All with a hit": overall._replace(gain=math.nan, low=math.nan),
        "At this cut-off": fitted._replace(low=math.nan),
        "Cross-validated": validated,
    }
    table = pd.DataFrame(stages.values()).assign(stage=list(stages))
    yield Table(Sheet.of("score_cutoff", table, _TITLES, intervals={"gain": ("low", "high")}))
    unit = request.first.evaluate().samples.units()[1]
    yield Text(
        sentences(
            f"A query is answered if its first hit has {_condition(hits, cutoff)}.",
            "Coverage is the share of queries that are answered.",
            typed is None
            and f"This is the most accurate cut-off that answers at least {LEAST_COVERAGE:.0%}.",
            f"Cross-validation has {FOLDS} folds by {unit}, and fits each fold's cut-off on the",
            "others, in the same way." if typed is None else "others, to the same coverage.",
        ),
        "detail",
    )
    yield Text("Click the curve, or type a score, to try another cut-off.", "hint")
    yield from cautions.provenance(request)


def _condition(hits: FirstHits, cutoff: float) -> str:
    return f"a {hits.name} of {cutoff:.6g} or {'more' if hits.sign > 0 else 'less'}"


def _headline(condition: str, overall: Answered, fitted: Answered, validated: Answered) -> str:
    """Give the cut-off's own figures, and then apart from them what cross-validation says."""
    if fitted.coverage == overall.coverage:
        return f"Requiring {condition} does not help, as it rejects no query."
    if math.isnan(validated.low):
        verdict = "There are too few patients to tell whether it helps."
    elif validated.low > 0:
        verdict = "The gain holds in cross-validation."
    else:
        verdict = "In cross-validation, it does not help significantly."
    return (
        f"Requiring {condition} answers {fitted.coverage:.0%} of the queries, with an accuracy of "
        f"{fitted.accuracy:.1%} against {overall.accuracy:.1%} for all first hits. {verdict}"
    )


def _figures(hits: FirstHits, cutoff: float, fitted: Answered, overall: Answered) -> Columns:
    table, known = hits.cutoffs(), ~np.isnan(hits.scores)
    drawn = thinned(table, _MOST_POINTS)
    clicks = [[{"score": repr(score)} for score in drawn["score"].tolist()]]
    right, wrong = hits.scores[known & hits.right], hits.scores[known & ~hits.right]
    curve = accuracy_against_coverage(drawn, fitted[:2], overall.accuracy)
    return Columns(
        [
            [Chart("first_hits", score_histogram(right, wrong, cutoff, hits.name))],
            [Chart("score_cutoffs", curve, Sheet("score_cutoffs", table), clicks)],
        ]
    )
