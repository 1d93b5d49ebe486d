"""Distinguishes a visitor's edit of a widget from a value that is merely out of date.

The browser sends every widget's value with each request, a timed refresh included, and Streamlit
calls ``on_change`` for any that differs from the server's. If the server set a widget's value, a
request that was already under way would look like an edit back to the old one. So the server never
sets a value: to show another, it replaces the widget, and ignores the one that it replaced.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import streamlit as st


@dataclass(slots=True)
class _Widget:
    """A widget's state in the browser, which identifies each option by its title."""

    version: int
    value: Any
    titles: Mapping[Any, str] | None


def tracked(
    name: str, value: Any, on_edit: Callable[[Any], None], titles: Mapping[Any, str] | None = None
) -> dict[str, Any]:
    """Return ``key`` and ``on_change`` for a widget, which must get ``value`` as its default.

    ``on_edit`` receives each value that the visitor enters. ``titles`` are a menu's options. A
    widget is not replaced after the visitor's own edits, so it keeps the keyboard focus.
    """
    widgets: dict[str, _Widget] = st.session_state.setdefault("widgets", {})
    widget = widgets.setdefault(name, _Widget(0, value, titles))
    received = st.session_state.get(f"{name}_{widget.version}", widget.value)
    if (widget.value, received, widget.titles) != (value, value, titles):
        widget = widgets[name] = _Widget(widget.version + 1, value, titles)
    key = f"{name}_{widget.version}"

    def changed() -> None:
        new = st.session_state.get(key, widget.value)
        if widgets[name] is widget and new != widget.value:
            widget.value = new
            on_edit(new)

    return {"key": key, "on_change": changed}


def position(options: Mapping[Any, str], value: Any) -> int | None:
    """Return the ``index`` that makes a menu show ``value``."""
    return list(options).index(value) if value in options else None
