"""The URL is the only state. Each widget here shows a parameter, and writes it when changed.

Streamlit's own ``bind="query-params"`` would put display labels in the URL, drop unknown values
without a word and add no history entry.
"""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from pathforge_core.model.problem import some, warn
from pathforge_dashboard.widgets import text, visit

Value = str | Sequence[str] | None
Key = TypeVar("Key", bound=str)

#: Parameters that mean something else on every page, and so are left behind on a page switch.
LOCAL = ("view", "sort", "page")


def params(**changes: Value) -> dict[str, list[str]]:
    """Return the present parameters with ``changes``. An empty value removes one."""
    merged = {name: st.query_params.get_all(name) for name in st.query_params}
    for name, value in changes.items():
        merged[name] = [value] if isinstance(value, str) and value else list(value or ())
    return {name: values for name, values in merged.items() if values}


def carried(**changes: Value) -> dict[str, list[str]]:
    """Return the parameters for a link to another page."""
    return params(**(dict.fromkeys(LOCAL) | changes))


def update(**changes: Value) -> None:
    """Change parameters as one step in the browser's history, and go back to the first page."""
    st.query_params.from_dict(params(**({"page": None} | changes)))


def read(name: str, options: Collection[Key], default: Key) -> Key:
    """Return a parameter if it is one of ``options``; else the default, and say so."""
    found = [option for option in options if option == st.query_params.get(name)]
    if not found and (given := st.query_params.get(name)):
        reject(name, [given])
    value = found[0] if found else default
    pin(name, [value])
    return value


def read_all(name: str, options: Collection[str]) -> list[str]:
    """Return a repeated parameter's values that are among ``options``, and name the others."""
    given = [value for value in dict.fromkeys(st.query_params.get_all(name)) if value]
    if unknown := [value for value in given if value not in options]:
        reject(name, unknown)
    return [value for value in given if value in options]


def read_number(name: str, low: float, high: float, *, whole: bool = False) -> float | None:
    if not (given := st.query_params.get(name)):
        return None
    try:
        number = float(given)
    except ValueError:
        number = math.nan
    if low <= number <= high and (not whole or number.is_integer()):
        return number
    reject(name, [given])
    return None


def reject(name: str, values: Iterable[str]) -> None:
    cause = f"The link asks for {name} = {', '.join(some(values))}, which does not exist here"
    with visit.current().notices:
        text.problem(warn(cause, "The page is shown without it."))


def pin(name: str, values: Iterable[str]) -> None:
    """Record what a parameter came to, so that a copied link shows the same."""
    visit.current().resolved[name] = [value for value in values if value]


def choice(
    label: str,
    name: str,
    options: Mapping[Key, str] | Sequence[Key],
    default: Key | None = None,
    *,
    resets: Sequence[str] = (),
    **widget: Any,
) -> Key:
    """Show a drop-down list. ``options`` may map values to titles; users' text is safe in both."""
    titles = options if isinstance(options, Mapping) else dict(zip(options, options, strict=True))
    value = read(name, titles, next(iter(titles)) if default is None else default)
    state = bound(name, value, resets=resets)
    st.selectbox(label, list(titles), format_func=titles.__getitem__, **state, **widget)
    return value


def segments(
    label: str, name: str, options: Mapping[Key, str], *, resets: Sequence[str] = (), **widget: Any
) -> Key:
    """Show a row of buttons, the first one chosen by default. Their titles must be fixed text."""
    value = read(name, options, next(iter(options)))
    state = bound(name, value, resets=resets)
    st.segmented_control(
        label, list(options), format_func=options.__getitem__, required=True, **state, **widget
    )
    return value


def views(**titles: str) -> str:
    """Let the visitor switch between parts of a page, of which only one is computed."""
    return segments("View", "view", titles, label_visibility="collapsed")


def choices(
    label: str, name: str, options: Mapping[str, str], default: Sequence[str] = (), **widget: Any
) -> list[str]:
    values = read_all(name, options) or list(default)
    pin(name, values)
    state = bound(name, values)
    st.multiselect(
        label, list(options), format_func=options.__getitem__, select_all=False, **state, **widget
    )
    return values


def pairs(
    label: str, name: str, options: Mapping[str, Sequence[str]], **widget: Any
) -> list[tuple[str, str]]:
    """Let the visitor pick ``key:value`` pairs, such as ``center:west``."""
    known = _joined(options)
    titles = {joined: ": ".join(pair) for joined, pair in known.items()}
    return [known[joined] for joined in choices(label, name, titles, **widget)]


def read_pairs(name: str, options: Mapping[str, Sequence[str]]) -> list[tuple[str, str]]:
    known = _joined(options)
    return [known[joined] for joined in read_all(name, known)]


def typed(label: str, name: str, **widget: Any) -> str:
    value = st.query_params.get(name, "")
    st.text_input(label, **bound(name, value), **widget)
    return value


def page_number(pages: int) -> int:
    page = int(read_number("page", 1, pages, whole=True) or 1)
    if pages > 1:
        st.pagination(pages, **bound("page", page, str))
    return page


def bound(
    name: str,
    value: Any,
    encode: Callable[[Any], Value] = lambda value: value,
    resets: Sequence[str] = (),
    changes: Callable[[Any], dict[str, Value]] | None = None,
) -> dict[str, Any]:
    """Return the arguments that make a widget show ``value`` and write the parameter ``name``.

    A widget that writes several parameters gives ``changes`` instead of ``encode``.
    """
    key = f"url_{name}_{type(value).__name__}"  # One parameter may drive two kinds of widget.
    st.session_state[key] = value

    def write() -> None:
        new = st.session_state[key]
        update(**(dict.fromkeys(resets) | (changes(new) if changes else {name: encode(new)})))

    return {"key": key, "on_change": write}


def _joined(options: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, str]]:
    return {f"{key}:{value}": (key, value) for key, values in options.items() for value in values}
