"""Figures, galleries, links, and what a click on them does."""

from typing import Any

import streamlit as st

from pathforge_core.export.markup import gallery_assets
from pathforge_core.figures.style import least_width
from pathforge_core.views.blocks.choices import to_page
from pathforge_core.views.blocks.gallery import Gallery
from pathforge_core.views.blocks.view import Chart, Link
from pathforge_dashboard.server import hosting
from pathforge_dashboard.widgets import components, downloads, url

_CHART = {"displayModeBar": False, "showTips": False}


def chart(block: Chart) -> None:
    """Draw a figure. Its key tells ``frame.css`` the width below which it scrolls."""
    clicks = f"clicks_{block.name}"  # A new key clears the selection, which the URL then holds.
    key = f"{block.name}_least{least_width(block.figure)}_{st.session_state.get(clicks, 0)}"

    def clicked() -> None:
        if block.on_click and (points := st.session_state[key]["selection"]["points"]):
            st.session_state[clicks] = st.session_state.get(clicks, 0) + 1
            _follow(block.on_click(points[0]["curve_number"], points[0]["point_index"]))

    selection: dict[str, Any] = {"on_select": clicked, "selection_mode": "points"}
    st.plotly_chart(block.figure, key=key, config=_CHART, **(selection if block.on_click else {}))
    downloads.control(block.name, block.data, key)


def gallery(block: Gallery) -> None:
    data = block.data() | {"toSlide": url.step(to_page("slide", {})), "embedded": {}}
    if block.pictures:
        ids = [sample.id for sample in block.cards.samples]
        data["source"] = hosting.current().pictures.offer(block.pictures, ids)
    script, style = gallery_assets()
    script += components.asset("live_gallery.js")
    st.components.v2.component(
        "gallery", html='<div class="pf-gallery"></div>', css=style, js=script, isolate_styles=False
    )(key=f"gallery_{block.name}", data=data)


def link(block: Link) -> None:
    page, icon = f"pages/{block.page}.py", ":material/arrow_forward:"
    st.page_link(page, label=block.title, icon=icon, query_params=url.carried(block.changes))


def go_where_clicked() -> None:
    """Follow a click that leads to another page, which a widget's callback cannot do."""
    if clicked := st.session_state.pop("clicked", None):
        st.switch_page(f"pages/{clicked.page}.py", query_params=url.carried(clicked.changes))


def _follow(clicked: Link) -> None:
    if clicked.page:
        st.session_state["clicked"] = clicked
    else:
        url.update(clicked.changes)
