"""Figures as SVG and PDF at a journal's width, which Kaleido draws in a browser."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import plotly.graph_objects as go

from pathforge_core.figures.colors import PRINTED, band_color
from pathforge_core.figures.style import least_width
from pathforge_core.model.problem import refuse

ENDINGS = ("svg", "pdf")
#: The widths of one column of a journal and of two, in millimetres.
_NARROW, _WIDE = 89, 183
#: A figure is laid out in pixels as on the screen, and printed at this scale, at 96 to the inch.
_SCALE = 0.75
_PIXELS_PER_MM = 96 / 25.4 / _SCALE
#: At that scale, this is 6.75 points.
_FONT_SIZE = 12
_AXIS = {"showline": True, "linecolor": "#222222", "ticks": "outside", "ticklen": 3}
_AXIS |= {"gridcolor": "#e8e8e8", "zerolinecolor": "#bbbbbb", "automargin": True}
#: The parts of a trace that have a colour.
_COLORED = (
    "fillcolor",
    "line.color",
    "marker.color",
    "marker.line.color",
    "error_x.color",
    "error_y.color",
    "textfont.color",
)
_ON_PAPER = PRINTED | {band_color(old): band_color(new) for old, new in PRINTED.items()}
#: The browser may not look up any address, even for its own purposes.
_OFFLINE = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-background-networking",
)
#: Kaleido's own margins would shrink a PDF's text, and cut off the bottom of a low figure.
_NO_MARGINS = "<style>@page { margin: 0 !important } body { margin: 0 }</style>"
#: How long the browser may take to start or to draw one figure, and how long to close.
_ANSWER_SECONDS, _CLOSING_SECONDS = 60, 5
_INSTALL = "Install the extra for them, with pip install '.[figures]' in the clone"


def pictures(figures: Sequence[go.Figure]) -> Iterator[dict[str, bytes]]:
    """Yield each figure's files by their ending. Raise ``InputError`` if none can be drawn."""
    try:
        import kaleido
        from choreographer.browsers import Chromium
        from choreographer.errors import DevtoolsProtocolError
        from kaleido.errors import KaleidoError
    except ImportError as error:
        raise refuse(
            "no-kaleido", "The figures were not written, as Kaleido is missing", f"{_INSTALL}."
        ) from error

    class OfflineChromium(Chromium):  # type: ignore[misc]
        def get_cli(self) -> list[str]:
            return [*super().get_cli(), *_OFFLINE]

    page = kaleido.PageGenerator(mathjax=False)
    page.header += _NO_MARGINS
    with asyncio.Runner() as runner:
        try:
            browser = kaleido.Kaleido(page_generator=page, browser_cls=OfflineChromium)
            try:
                runner.run(asyncio.wait_for(browser.open(), _ANSWER_SECONDS))
                for figure in figures:
                    yield runner.run(asyncio.wait_for(_drawn(browser, figure), _ANSWER_SECONDS))
            finally:
                # Closing fails if the browser never started. One that does not answer is killed.
                with suppress(Exception):
                    runner.run(asyncio.wait_for(browser.close(), _CLOSING_SECONDS))
        except (RuntimeError, OSError, KaleidoError, DevtoolsProtocolError) as error:
            cause = (
                f"The figures were not written, as no browser drew them ({type(error).__name__})"
            )
            raise refuse(
                "no-browser", cause, "Install Chrome or Chromium, or run kaleido_get_chrome."
            ) from error


async def _drawn(browser: Any, figure: go.Figure) -> dict[str, bytes]:
    width_mm = _NARROW if least_width(figure) <= _NARROW * _PIXELS_PER_MM else _WIDE
    width, height = round(width_mm * _PIXELS_PER_MM), figure.layout.height
    size, printed = {"width": width, "height": height, "scale": _SCALE}, _for_print(figure)
    files = {end: await browser.calc_fig(printed, opts={"format": end, **size}) for end in ENDINGS}
    # Programs disagree on the size of a pixel.
    in_mm = f'width="{width_mm}mm" height="{width_mm * height / width:.1f}mm"'.encode()
    return files | {"svg": re.sub(rb'width="[\d.]+" height="[\d.]+"', in_mm, files["svg"], count=1)}


def _for_print(figure: go.Figure) -> dict[str, Any]:
    """Return the figure dark on white, with all its text of one size."""
    is_heatmap = any(trace.type == "heatmap" for trace in figure.data)
    axis = {**_AXIS, "title": {"font": {"size": _FONT_SIZE + 1}}}
    axis |= {"showline": False, "ticks": ""} if is_heatmap else {}
    printed = go.Figure(figure).update_layout(
        template=go.layout.Template(layout={"xaxis": axis, "yaxis": axis}),
        paper_bgcolor="white",
        plot_bgcolor="white",
        font={"family": "Arial, Helvetica, sans-serif", "color": "#222222", "size": _FONT_SIZE},
    )
    printed.update_xaxes(tickfont_size=_FONT_SIZE).update_yaxes(tickfont_size=_FONT_SIZE)
    printed.update_traces(textfont_size=_FONT_SIZE)
    for trace in printed.select_traces({"type": "scatter"}):
        for name in _COLORED:
            if isinstance(color := trace[name], str):
                trace[name] = _ON_PAPER.get(color, color)
    return printed.to_dict()
