"""Controls that run in the browser, and the scripts and stylesheets in ``assets``."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import streamlit as st

_MARKUP = {
    "clicks": "",
    "copy_link": '<button>Copy link</button><input readonly hidden aria-label="Link"><p hidden>',
    "save_figure": '<button value="svg">SVG</button><button value="png">PNG</button>',
}


@cache
def asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text("utf-8")


def mount(name: str, key: str, data: Mapping[str, str]) -> None:
    """Show the control that ``assets/<name>.js`` drives. Declaring it again changes nothing."""
    script, style = asset("address.js") + asset(f"{name}.js"), asset("button.css")
    st.components.v2.component(name, html=_MARKUP[name], css=style, js=script)(
        key=key, data=dict(data)
    )
