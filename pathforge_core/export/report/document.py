"""Assembling a report's file."""

import base64
import gzip
import json
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache
from typing import Any, NamedTuple

from plotly.offline import get_plotlyjs

from pathforge_core.export.markup import gallery_assets, rendered, stylesheet, text_of
from pathforge_core.export.pseudonyms import IdRedactor
from pathforge_core.export.report.chapter import OF_THE_GALLERY, Chapter
from pathforge_core.export.report.drawing import Drawing
from pathforge_core.export.report.galleries import Galleries
from pathforge_core.export.report.screens import Screen, jobs_of
from pathforge_core.model.text import count
from pathforge_core.runtime.prefetch import Progress, no_progress
from pathforge_core.version import VERSION
from pathforge_core.views.blocks.choices import LOCAL
from pathforge_core.views.blocks.view import join_names, sentences
from pathforge_core.views.pages import PAGES
from pathforge_core.views.shared.request import Request

#: Mail servers commonly refuse larger attachments.
MOST_BYTES = 25_000_000
#: Room for the remark on the pictures.
_SPARE_BYTES = 1000


class Report(NamedTuple):
    html: bytes
    #: Says what was shrunk or left out to keep the file small, if anything.
    remark: str


def contents_of(request: Request, on_screen: str) -> str:
    """Say what a report of the page on the screen will hold."""
    chapter = Chapter(request, on_screen)
    titles = [PAGES[page].title_for(request.task) for page in chapter.pages]
    metrics = count(len(chapter.metrics("runs")), "metric")
    return (
        f"One HTML file that opens on this view, and needs no server or network. It has "
        f"{join_names(titles)} for the current settings, with a choice of {metrics} and of "
        f"{chapter.included}."
    )


def write_report(
    requests: Sequence[Request],
    *,
    on_screen: str = "",
    pseudonyms: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Write a chapter for each request. With ``pseudonyms``, ids and pictures are left out."""
    redactor = IdRedactor.of(requests) if pseudonyms else None
    catalog, galleries = requests[0].run_set.catalog, Galleries(pseudonyms)
    requests = list(map(redactor.with_neutral_names, requests)) if redactor else requests
    drawings = [Drawing(Chapter(x, on_screen, pseudonyms), galleries, redactor) for x in requests]
    jobs = [(drawing, job) for drawing in drawings for job in jobs_of(drawing.chapter)]
    screens, firsts = [], dict[tuple[Drawing, str], Screen]()
    for drawing, job in progress(iter(jobs), len(jobs)):
        for screen in job():
            firsts.setdefault((drawing, screen.page), screen)
            screens.append(
                {"page": screen.page, "state": screen.state, "html": drawing.html(screen)}
            )
    screens += (
        {"page": "methods", "state": x.chapter.state, "html": x.methods_html()} for x in drawings
    )
    first = drawings[0]
    opening = firsts.pop((first, first.chapter.first_page))
    data = {
        "screens": screens,
        "galleries": galleries.data,
        "opening": {"page": opening.page, "state": {**opening.state, **_in_browser(first.chapter)}},
        "local": LOCAL,
        "inGallery": OF_THE_GALLERY,
    }
    parts = {
        "name": catalog.name,
        "opening": first.html(opening, is_static=True),
        "others": "".join(_static(drawings, firsts)),
        "data": json.dumps(data, ensure_ascii=False, separators=(",", ":")),
        "chapters": rendered("report_menu", chapters=[x.chapter for x in drawings], pages=PAGES),
    }
    if redactor:
        parts = redactor.checked(parts, [run for x in requests for run in x.run_set.runs])
    about = sentences(
        f"Made on {date.today()} by PathForge Dashboard {VERSION}.",
        catalog.is_synthetic and "All of its data is synthetic.",
        pseudonyms and "Ids are replaced by pseudonyms, and pictures are left out.",
    )
    parts["data"] = _packed(parts["data"])
    budget = MOST_BYTES - len(_html(parts, about, [])) - _SPARE_BYTES
    addresses, remark = galleries.pictures(budget, progress)
    return Report(_html(parts, sentences(about, remark), addresses), remark)


def _in_browser(chapter: Chapter) -> dict[str, list[str]]:
    """Return the parameters of the view on the screen that the script itself follows."""
    names = {"order", *(OF_THE_GALLERY if chapter.on_screen == "queries" else ("zoom", "hit"))}
    names -= {"query", "zoom", "hit"} if chapter.hides_ids else set()
    given = chapter.request.choices
    return {name: given.texts(name) for name in sorted(names) if given.texts(name)}


def _static(
    drawings: Sequence[Drawing], firsts: dict[tuple[Drawing, str], Screen]
) -> Iterator[str]:
    """Yield the other pages as they open, for a reader without JavaScript."""
    for drawing in drawings:
        own = (screen for (owner, _), screen in firsts.items() if owner is drawing)
        yield from (drawing.html(screen, is_static=True) for screen in own)
        yield drawing.methods_html()


def _html(parts: dict[str, Any], about: str, pictures: list[str]) -> bytes:
    gallery_script, gallery_style = gallery_assets()
    written = rendered(
        "report",
        **parts,
        about=about,
        style="\n".join([stylesheet(), gallery_style, text_of("report.css")]),
        script="\n".join([gallery_script, text_of("figures.js", "report.js")]),
        plotly=_packed_plotly(),
        pictures=json.dumps(pictures),
    )
    return written.encode(errors="replace")


def _packed(text: str) -> str:
    return base64.b64encode(gzip.compress(text.encode(errors="replace"), 6, mtime=0)).decode()


@cache
def _packed_plotly() -> str:
    return _packed(get_plotlyjs())
