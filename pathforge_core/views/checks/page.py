"""Do runs score well by finding a query's own patient, or its own hospital?"""

from collections.abc import Iterator

import pandas as pd

from pathforge_core.comparison.audits import leakage, site_bias
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Plot,
    Row,
    Tab,
    Table,
    TableStyle,
    Tabs,
    Text,
    caution,
    sentences,
    view,
)
from pathforge_core.views.checks.archive import archive
from pathforge_core.views.checks.problems import checks
from pathforge_core.views.shared import cautions
from pathforge_core.views.shared.picks import k_picks, metric_picks
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.columns import groupings, sample_tables
from pathforge_core.workspace.problems import all_problems


@view
def checks_and_audits(request: Request) -> Iterator[Block]:
    """The list of problems, and the audits that the task has."""

    def problems() -> list[Block]:
        run_set, scored_runs, found = request.run_set, request.scored_runs, None
        if request.is_complete:
            found = run_set.executor.one(all_problems, run_set.catalog, scored_runs, request.k)
        return checks(found, scored_runs).blocks

    if request.filters[1]:
        yield caution("The filter does not apply here: all runs are checked.", "note")
    audits = {
        "archive": Tab("Archive", lambda: [*_unscored(request), *archive(request)], True),
        "leakage": Tab("Leakage", lambda: _leakage(request)),
        "site": Tab("Site bias", lambda: _site(request)),
    }
    audits = {name: tab for name, tab in audits.items() if name in request.task.tabs}
    if request.scored_runs and audits:
        yield Tabs.of(request.choices, {"problems": Tab("Problems", problems), **audits})
    else:
        yield from problems()


def _unscored(request: Request) -> Iterator[Block]:
    scored_runs = [scored for scored in request.scored_runs if not scored.summary.is_recomputed]
    yield from cautions.about_values(scored_runs, request.metric)


def _leakage(request: Request) -> Iterator[Block]:
    scored_runs, metric = request.scored_runs, request.metric
    yield Row(metric_picks(request))
    yield from _unscored(request)
    executor = request.run_set.executor
    if not request.is_complete or (table := executor.one(leakage, scored_runs, metric)) is None:
        return
    leaky, missing = int((table["leaked"] > 0).sum()), len(scored_runs) - len(table)
    tables = sample_tables(request.run_set.runs)
    lacks_patients = tables and not any(
        each.columns.keys() & {"case", "patient"} for each in tables
    )
    headline = sentences(
        f"{leaky:,} of {len(table):,} runs retrieve the query, its case or its patient.",
        missing and f"{missing:,} could not be audited, as they lack labels or hits.",
        lacks_patients
        and "The annotations name no case or patient, so only self hits can be found.",
    )
    yield Text(headline, "answer")
    titles = {"name": "Run", "exclusion": "Exclusion", "itself": "Itself", "same_case": "Its case"}
    titles |= {"same_patient": "Its patient", "value": metric.heading}
    titles |= {"value_without": "Without them", "short": "Short lists"}
    headings = {"itself": "Self hits", "same_case": "Same case", "same_patient": "Same patient"}
    headings["value_without"] = "Without leaks"
    yield Table(Sheet.of("leakage", table, titles, headings=headings))
    yield Text(
        f"Shares of the top {metric.k} hits as saved. No metric counts the query itself. Removing "
        "the other leaks makes lists shorter, which lowers precision and zeroes mAP where they "
        "fall short of k. For the true value, run again with exclusion_level: patient."
    )


def _site(request: Request) -> Iterator[Block]:
    run_set = request.run_set
    yield from _unscored(request)
    if not (available := groupings(run_set.runs, run_set.scope.label_column)).values:
        yield caution("The annotations have no column, such as center, to audit.", "note")
        return
    column = request.choices.pick("Column", "by", list(available.values), available.usual())
    yield Row([column, *k_picks(request)])
    arguments = request.scored_runs, column.value, request.k
    if not request.is_complete or (table := run_set.executor.one(site_bias, *arguments)) is None:
        return
    yield Text(_site_sentence(request, table, column.value), "answer")
    if len(table):
        titles = {"name": "Run", "observed": "Observed", "expected": "Expected", "excess": "Excess"}
        sheet = Sheet.of("site_bias", table, titles | {"biased": "Biased"})
        styles = dict.fromkeys(("observed", "expected", "biased"), "wide") | {"name": "name"}
        yield Table(sheet, style=TableStyle(styles=styles, plot=Plot("excess", "biased", guide=0)))
    yield Text(
        f"The excess is the share of the top {request.k} hits with the query's own {column.value}, "
        "minus the share expected from the retrievable references with each hit's label. The "
        "query's own patient is excluded from both. It has no CI, because queries that retrieve "
        "each other are not independent, and one would be too narrow."
    )


def _site_sentence(request: Request, table: pd.DataFrame, column: str) -> str:
    """Say how many runs are biased, and which settings all of those have in common."""
    biased = set(table.loc[table["biased"].astype(bool), "run"])
    of_biased, of_others = (
        [
            scored.run.settings.items()
            for scored in request.scored_runs
            if (scored.id in biased) == side
        ]
        for side in (True, False)
    )
    common = (
        set(of_biased[0]).intersection(*of_biased).difference(*of_others)
        if len(of_biased) > 1 and of_others
        else set()
    )
    missing = len(request.scored_runs) - len(table)
    return sentences(
        f"{len(biased):,} of {len(table):,} runs favour the query's own {column}.",
        common and f"They alone have {', '.join(map(' = '.join, sorted(common)))}.",
        missing and f"{missing:,} could not be audited, as they lack labels, hits or a known pool.",
    )
