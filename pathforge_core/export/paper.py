"""A paper's table with its caption, as LaTeX, Markdown, plain text or a sheet of a workbook."""

import math
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from pathforge_core.export import latex
from pathforge_core.export.escaping import excel_cell, for_markdown, on_one_line
from pathforge_core.views.blocks.publication_table import Figure, PublicationTable
from pathforge_core.views.blocks.sheet import BOUNDS

_PARTS = {"mean": "mean", "sd": "SD", **BOUNDS}


def as_latex(paper: PublicationTable) -> list[str]:
    """A row's intervals stand on a line of their own, which is easy to delete."""
    looks = {"best": r"\textbf{%s}", "tied": r"\underline{%s}", "": "%s"}
    body = []
    for name, figures in paper.lines:
        means = (looks[each.emphasis] % _tex(each.text) + _tex(each.signs) for each in figures)
        body.append(latex.row([_tex(name), *means]))
        if any(each.interval for each in figures):
            small = (rf"{{\scriptsize {each.interval}}}" * bool(each.interval) for each in figures)
            body.append(latex.row(["", *small]))
    return [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_tex(paper.usual_caption)}}}",
        *latex.tabular("l" + "c" * len(paper.heads), list(_latex_head(paper)), body),
        r"\end{table}",
    ]


def as_rows(
    paper: PublicationTable, escape: Callable[[str], str], best: str, tied: str
) -> list[list[str]]:
    """Return the headings and the rows. ``best`` and ``tied`` hold ``{}`` for the figure."""
    looks = {"best": best, "tied": tied, "": "{}"}

    def written(figure: Figure) -> str:
        marked = looks[figure.emphasis].format(figure.text) + figure.signs
        return f"{marked} {escape(figure.interval)}".strip()

    head = [escape(on_one_line(title)) for title in paper.titles()]
    return [head, *([escape(on_one_line(name)), *map(written, own)] for name, own in paper.lines)]


def markdown_caption(paper: PublicationTable) -> str:
    return for_markdown(on_one_line(paper.usual_caption))


def add_sheet(workbook: Any, paper: PublicationTable) -> None:
    """Give every number a cell of its own."""
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    page = workbook.create_sheet("Table")
    fonts = {"best": Font(bold=True), "tied": Font(underline="single"), "": Font()}
    columns = [
        (at, part, f"{title} {heading}" if own[0].decimals > 1 else title)
        for at, title in enumerate(paper.titles()[1:])
        for own in [[figures[at] for _, figures in paper.lines]]
        for part, heading in (_PARTS | {"signs": "marks"}).items()
        if any(_is_given(getattr(figure, part)) for figure in own)
    ]

    def cell(figure: Figure, part: str) -> Any:
        if not _is_given(value := getattr(figure, part)):
            return None
        number = WriteOnlyCell(page, value)
        number.number_format = f"0.{'0' * figure.decimals}"
        number.font = fonts[figure.emphasis if part == "mean" else ""]
        return number

    titles = [paper.stub, *(title for *_, title in columns)]
    widths = [max(len(name) for name, _ in paper.lines), *map(len, titles[1:])]
    for at, width in enumerate(widths, 1):
        page.column_dimensions[get_column_letter(at)].width = min(max(width, 8) + 2, 60)
    page.freeze_panes = "B2"
    page.append([excel_cell(page, title) for title in titles])
    for name, figures in paper.lines:
        page.append([excel_cell(page, name), *(cell(figures[at], part) for at, part, _ in columns)])
    page.append([])
    page.append([excel_cell(page, paper.usual_caption)])


def _is_given(value: float | str) -> bool:
    return bool(value) if isinstance(value, str) else not math.isnan(value)


def _tex(text: str) -> str:
    return latex.escaped(on_one_line(text))


def _latex_head(paper: PublicationTable) -> Iterator[str]:
    if not any(beneath for _, beneath in paper.heads):
        yield latex.row(list(map(_tex, paper.titles())))
        return
    spans, rules, last = [], [], 1
    for title, own in groupby(paper.heads, lambda head: head[0]):
        width = len(list(own))
        spans.append(rf"\multicolumn{{{width}}}{{c}}{{{_tex(title)}}}")
        rules.append(rf"\cmidrule(lr){{{last + 1}-{(last := last + width)}}}")
    yield latex.row(["", *spans])
    yield " ".join(rules)
    yield latex.row([_tex(paper.stub), *(_tex(beneath) for _, beneath in paper.heads)])
