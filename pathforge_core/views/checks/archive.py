"""Which slides of the archive are duplicates, hubs, or wrong in every run?"""

from collections.abc import Iterator, Mapping

import pandas as pd

from pathforge_core.model.text import count
from pathforge_core.tasks.retrieval.archive import DUPLICATE_SHARE
from pathforge_core.views.blocks.choices import Changes, to_page
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import Block, Link, Row, Table, Text, sentences
from pathforge_core.views.shared.picks import k_picks
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.archive import audit_archive

_FIRST_ROWS = 6
_DUPLICATES = {"other": "Its duplicate", "other_label": "Its label", "differ": "They differ in"}
_HUBS = {"retrieved": "Retrieved by", "wrong": "Of another label", "chance": "Most by chance"}
_FAILING = {"predicted": "Hits suggest", "confidence": "Share of hits", "own": "Own label's share"}


def archive(request: Request) -> Iterator[Block]:
    yield Row(k_picks(request))
    arguments = audit_archive, request.scored_runs, request.k
    if not request.is_complete or not (audit := request.run_set.executor.one(*arguments)):
        return
    duplicates, hubs, failing = audit.duplicates, audit.hubs, audit.failing
    pairs = f"{count(len(duplicates), 'pair')} of likely duplicates, " if audit.searched else ""
    yield Text(
        f"{pairs}{count(len(hubs), 'hub')}, and {count(len(failing), 'query')} with no right vote "
        f"in {count(audit.runs, 'run')}.",
        "answer",
    )
    yield Text("Click a row to see its slide.", "hint")
    yield Text("Likely duplicates", "heading")
    yield from _findings("duplicates", duplicates, _DUPLICATES) if audit.searched else ()
    yield Text(
        sentences(
            f"A pair's distance, or 1 minus its similarity, is under {DUPLICATE_SHARE} times the",
            "median of first hits, in at least half of the runs that could find it.",
            f"Only the best runs with such scores are searched, here {audit.searched}.",
            "A search that excludes the query's patient hides duplicates within a patient.",
        )
        if audit.searched
        else "None can be found, as that needs distances, or similarities of at most 1."
    )
    yield Text("Hubs", "heading")
    yield from _findings("hubs", hubs, _HUBS, "retrievers")
    yield Text(
        f"A hub is in the top {request.k} of more queries than any slide would be, in 95% of runs "
        "with random lists. The counts are from the run that most often retrieves it wrongly."
    )
    yield Text("Wrong in every run", "heading")
    yield from _findings("always_wrong", failing.rename(columns={"query": "sample"}), _FAILING)
    yield Text(f"A query counts if no run has its label in more than half of the top {request.k}.")
    if len(failing):
        yield Link("queries", {"view": "errors"}, "See them, and correct their labels")


def _findings(
    name: str, table: pd.DataFrame, titles: Mapping[str, str], tab: str = ""
) -> Iterator[Block]:
    def clicked(row: int) -> Changes:
        run = {"run": table["run"][row]} if "run" in table else {}
        return to_page("slide", {"sample": table["sample"][row], "view": tab, **run})

    if len(table):
        titles = {"sample": "Slide", "label": "Label", **titles, "runs": "In runs"}
        yield Table(Sheet.of(name, table, titles, decimals=2), _FIRST_ROWS, clicked)
    else:
        yield Text("None was found.", "lead")
