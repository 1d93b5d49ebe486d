"""Showing how a classifier's columns were interpreted, and asking where that is unclear."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import pandas as pd

from pathforge_core.formats.files import blaming
from pathforge_core.formats.large_tables import read_head
from pathforge_core.formats.predictions.any_format import array_names, is_table
from pathforge_core.formats.predictions.headers import layout_for
from pathforge_core.model.column_mapping import ROLE_TITLES, ResolvedColumns
from pathforge_core.model.problem import InputError, Problem, some
from pathforge_core.model.run import Run
from pathforge_core.runtime.cache import cached
from pathforge_core.tasks.predictions.run import FileRun
from pathforge_core.views.blocks.view import Block, Slot, Text, sentences
from pathforge_core.workspace.scored_run import ScoredRun

_ROWS_SHOWN = 5
_MOST_DESCRIBED = 8


def describe_columns(scored_runs: Sequence[ScoredRun]) -> Iterator[Block]:
    """Say how these runs were read."""
    if read := [scored for scored in scored_runs if scored.summary.resolved_columns.columns]:
        yield Slot("readings", (read,))
    for scored in read[:_MOST_DESCRIBED]:
        how = "; ".join(each.removesuffix(".") for each in read_as(scored.summary.resolved_columns))
        yield Text(f"How {scored.name} was read. {how}.", "reading")


def ask_about_unclear(scored_runs: Sequence[ScoredRun]) -> Iterator[Block]:
    if unclear := questions(scored_runs):
        yield Slot("questions", (unclear,), fallback=list(unclear.values())[:_MOST_DESCRIBED])


def read_as(resolved_columns: ResolvedColumns) -> list[str]:
    """Return a line for each role that names its columns. An unread file has none."""
    lines = []
    for role, names in resolved_columns.columns.items():
        line = f"{ROLE_TITLES[role].capitalize()}: {', '.join(some(names))}"
        if role == "scores" and resolved_columns.score_kind:
            line += f", as {resolved_columns.score_kind}"
        lines.append(f"{line} (a guess)" if role in resolved_columns.guessed else line)
    return [*lines, *filter(None, [resolved_columns.remark])]


def score_source(scored: ScoredRun, k: int) -> str:
    """Say what the confidence comes from."""
    columns = scored.summary.resolved_columns
    kind, truth = columns.score_kind, columns.first("label")
    source = sentences(
        kind and f"The scores were read as {kind}.", truth and f"True labels are from “{truth}”."
    )
    return source or scored.task.confidence.format(k=k)


def questions(scored_runs: Sequence[ScoredRun]) -> dict[FileRun, Problem]:
    """Return the errors of the unread prediction files that a column mapping could fix."""
    return {
        scored.run: error
        for scored in scored_runs
        if scored.summary.status == "unreadable" and isinstance(scored.run, FileRun)
        # If the remedy names an option, a column mapping can take its place.
        if "--" in (error := scored.summary.problems[-1]).remedy
        and len(first_rows(scored.run).columns)
    }


def without_unclear(scored_runs: Sequence[ScoredRun]) -> list[ScoredRun]:
    """Leave out the runs whose errors are shown by ``ask_about_unclear``."""
    unclear = questions(scored_runs)
    return [scored for scored in scored_runs if scored.run not in unclear]


def with_same_header(run: FileRun, runs: Sequence[Run]) -> list[FileRun]:
    """Return a run for each file with this one's columns, unless each of those is a run itself."""
    if run.spec.hidden or not run.spec.header:
        return [run]
    alike = (r for r in runs if isinstance(r, FileRun) and r.spec.header == run.spec.header)
    return list({each.path: each for each in alike}.values())


@cached
def first_rows(run: FileRun) -> pd.DataFrame:
    """Return a table's first rows as text. For a file of arrays, return only their names.

    There are no columns to choose from if the format is fixed or the file is damaged.
    """
    paths = [file.path for file in run.spec.files.data]
    with suppress(InputError), blaming(paths[0]):
        if not is_table(paths[0]):
            return pd.DataFrame(columns=array_names(paths))
        head = read_head(paths[0], layout_for(run.spec.mapping.label))
        named = (
            (name, head.texts(at)[:_ROWS_SHOWN]) for at, name in enumerate(head.header) if name
        )
        return pd.DataFrame(dict(named))
    return pd.DataFrame()
