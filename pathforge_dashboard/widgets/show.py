"""Figures, galleries and links. A click on any of them only changes the URL."""

import json
from collections.abc import Iterable
from urllib.parse import urlencode

import streamlit as st

from pathforge_core.export.markup import figure_json, gallery_assets, rendered, text_of
from pathforge_core.figures.style import least_width
from pathforge_core.views.blocks.choices import to_page
from pathforge_core.views.blocks.gallery import Gallery
from pathforge_core.views.blocks.view import Chart, Link
from pathforge_dashboard.server import hosting
from pathforge_dashboard.server.routes import PLOTLY
from pathforge_dashboard.widgets import components, downloads, url, visit


def chart(block: Chart) -> None:
    """Draw a figure. Unlike ``st.plotly_chart``, this updates it and does not build it anew."""
    key = f"figure_{block.name}"
    data = {
        "name": block.name,
        "figure": figure_json(block.figure),
        "leastWidth": least_width(block.figure),
        "height": block.figure.layout.height,
        "clicks": json.dumps([list(map(url.step, points)) for points in block.clicks]),
        "plotly": PLOTLY,
        "page": visit.current().page,
    }
    markup = '<div class="pf-scroll"><div class="pf-figure"></div></div>'
    script = (
        text_of("figures.js") + components.asset("address.js") + components.asset("live_figure.js")
    )
    st.components.v2.component("figure", html=markup, js=script, isolate_styles=False)(
        key=key, data=data
    )
    downloads.control(block.name, block.data, key)


def gallery(block: Gallery) -> None:
    data = block.data() | {"toSlide": url.step(to_page("slide", {})), "embedded": {}}
    data["page"] = visit.current().page
    if block.pictures:
        ids = [sample.id for sample in block.cards.samples]
        data["source"] = hosting.current().pictures.offer(block.pictures, ids)
    script, style = gallery_assets()
    script += components.asset("address.js") + components.asset("live_gallery.js")
    st.components.v2.component(
        "gallery", html='<div class="pf-gallery"></div>', css=style, js=script, isolate_styles=False
    )(key=f"gallery_{block.name}", data=data)


def link(block: Link) -> None:
    links([block])


def links(items: Iterable[Link | str], current: str = "") -> None:
    """Draw links, and any headings between them, as one element. ``current`` is a page to mark."""

    def path(link: Link) -> str:
        return "" if link.page == "runs" else link.page

    def address(link: Link) -> str:
        """This is for a new tab, and for a click that comes before ``clicks.js`` has started."""
        return f"./{path(link)}?{urlencode(url.carried(link.changes), doseq=True)}"

    def step(link: Link) -> str:
        return json.dumps(url.step({"/": path(link), **link.changes}))

    st.html(rendered("links", items=items, address=address, step=step, current=current))
