"""Putting the sections together as one page that needs nothing else."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from plotly.offline import get_plotlyjs

from pathforge_core.export.markup import problems_html, stylesheet, templates
from pathforge_core.export.report.pseudonyms import Censor
from pathforge_core.export.report.request import Request
from pathforge_core.export.report.sections import Block, Markup, Sections, Text
from pathforge_core.model.problem import InputError
from pathforge_core.version import VERSION
from pathforge_core.views.sheet import Sheet
from pathforge_core.workspace import problems as checks
from pathforge_core.workspace.workspace import Workspace

_TASKS = {"retrieval": "Retrieval", "classification": "Classifiers"}


class _Part(NamedTuple):
    title: str
    scope: str
    sections: dict[str, list[Block]]
    methods: str


def report_html(
    workspace: Workspace, requests: Sequence[Request], *, pseudonyms: bool = False
) -> bytes:
    """Write a part for each request. With ``pseudonyms``, no id and no picture is in the file."""
    requests = [request.completed() for request in requests]
    censor = Censor.of(requests) if pseudonyms else None
    entries = [entry for request in requests for entry in request.entries]
    problems = checks.all_problems(workspace.location, workspace.catalog, entries)
    listed = list(map(censor.cleaned, problems)) if censor else problems
    names = {entry.id: entry.name for entry in entries}
    page = (
        templates()
        .get_template("report.html")
        .render(
            name=workspace.name,
            made=f"{date.today()} by PathForge Dashboard {VERSION}",
            synthetic=workspace.catalog.synthetic,
            pseudonyms=pseudonyms,
            parts=[_part(workspace, request, censor) for request in requests],
            problem_count=checks.headline(problems, entries),
            problems=problems_html(checks.by_kind(listed), names, folded=False),
            stylesheet=stylesheet(),
            plotly=get_plotlyjs(),
            kind=_kind,
        )
    )
    return page.encode(errors="replace")


def _part(workspace: Workspace, request: Request, censor: Censor | None) -> _Part:
    writer = Sections(request, None if censor else workspace.pictures)
    wanted = {"Ranking": writer.ranking, "Comparison": writer.comparison}
    wanted |= {"Labels": writer.labels, "Confusion": writer.confusion}
    wanted |= {"Thresholds": writer.thresholds, "Calibration": writer.calibration}
    wanted["Failures"] = writer.failures
    sections = {title: _blocks(write, censor) for title, write in wanted.items()}
    columns = sorted({entry.card.basis.label_column for entry in request.entries} - {""})
    limits = (*request.entries[0].scope.slices, *request.filters)
    scope = f"Labels from {', '.join(columns)}. " if columns else ""
    scope += f"Only {', '.join(map(' = '.join, limits))}." if limits else ""
    return _Part(_TASKS[request.metric.task], scope, sections, " ".join([scope, *writer.methods]))


def _blocks(write: Callable[[], Iterator[Block]], censor: Censor | None) -> list[Block]:
    """Keep what a section could give, and end it with the reason why it could give no more."""
    blocks = []
    try:
        for block in write():
            blocks.append(block)
    except InputError as error:
        blocks.append(Text((censor.cleaned(error.problem) if censor else error.problem).finding))
    return blocks


def _kind(block: Block) -> str:
    return {Text: "text", Markup: "markup", Sheet: "table"}.get(type(block), "figure")
