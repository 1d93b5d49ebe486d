"""Saying how files of predictions were read, and what is still to be answered about them."""

from collections.abc import Iterator, Sequence

from pathforge_core.model.problem import Problem, some
from pathforge_core.model.resolved_columns import ROLE_TITLES, ResolvedColumns
from pathforge_core.sources.predictions.run import FileRun
from pathforge_core.views.blocks.view import Block, Link, Slot, Text, sentences
from pathforge_core.workspace.scored_run import ScoredRun

TO_THE_QUESTIONS = Link("files", {}, "Answer that on the Files page")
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
        yield from list(unclear.values())[:_MOST_DESCRIBED]
        yield TO_THE_QUESTIONS


def read_as(resolved_columns: ResolvedColumns) -> list[str]:
    """Return a line for each role that names its columns. An unread file has none."""
    lines = []
    for role, names in resolved_columns.columns.items():
        line = f"{ROLE_TITLES[role].capitalize()}: {', '.join(some(names))}"
        if role == "scores" and resolved_columns.score_kind:
            line += f", as {resolved_columns.score_kind}"
        lines.append(line)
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
    """Return the errors of the unread prediction files that a rule could fix."""
    return {
        scored.run: error
        for scored in scored_runs
        if scored.summary.status == "unreadable" and isinstance(scored.run, FileRun)
        if (error := scored.summary.problems[-1]).questions
    }


def without_unclear(scored_runs: Sequence[ScoredRun]) -> list[ScoredRun]:
    """Leave out the runs whose errors are shown by ``ask_about_unclear``."""
    unclear = questions(scored_runs)
    return [scored for scored in scored_runs if scored.run not in unclear]
