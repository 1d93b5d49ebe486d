"""The URL is the only state. Each widget here shows a parameter, and writes it when changed.

Streamlit's own ``bind="query-params"`` would put display labels in the URL, drop unknown values
without a word and add no history entry.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from pathforge_core.views.choices import LOCAL, Changes, Pick, Picks

#: In pixels, by parameter.
_WIDTHS = {"k": 70, "decision": 130, "sort": 140, "metric": 170, "rule": 165, "split": 165}
_WIDTHS |= {"label": 170, "predicted": 170, "outcome": 180, "baseline": 180}
_WIDTHS |= {"average": 105, "scale": 120, "thresholds": 155, "pool": 110}
_WIDTHS |= {"per": 100, "cut": 170, "to": 200}
_USUAL_WIDTH = 230
_UNDRAWN = "undrawn"
#: The parameters whose default depends on the page.
_OWN_DEFAULTS = ("run", "baseline", "label", "sample")
_HELP = {
    "average": "Macro counts every label equally; micro counts every query equally.",
    "decision": "Whose code turns scores and thresholds into a class. SMHI's is Top class.",
    "over": "Folds and seeds are always averaged over, unless they make the rows or the columns.",
    "pool": "Pooled, a method's disjoint folds count as one run, with each sample once.",
    "slice": "Score only those with these values. A retrieval run's references stay as they are.",
}


def params(changes: Changes | None = None) -> dict[str, list[str]]:
    """Return the present parameters with ``changes``."""
    merged = {name: st.query_params.get_all(name) for name in st.query_params}
    for name, value in (changes or {}).items():
        merged[name] = (
            [value] if isinstance(value, str) and value else list(dict.fromkeys(value or ()))
        )
    return {name: values for name, values in merged.items() if values}


def carried(changes: Changes | None = None) -> dict[str, list[str]]:
    """Return the parameters for a link to another page, which has defaults of its own."""
    return params({**dict.fromkeys((*LOCAL, *_pinned(), "pinned")), **(changes or {})})


def step(changes: Changes) -> Changes:
    """Complete a change: what it sets is no longer a pinned default."""
    return {**changes, "pinned": ".".join(name for name in _pinned() if name not in changes)}


def update(changes: Changes) -> None:
    """Change parameters as one step in the browser's history, and go back to the first page."""
    st.session_state[_UNDRAWN] = written = params(step({"page": None, **changes}))
    st.query_params.from_dict(written)


def catch_up() -> None:
    """Restore a change that was written and not yet drawn.

    A refresh can carry a control's new value, and so run its callback. The control's own rerun
    then follows with the URL as it was, and no callback.
    """
    if (written := st.session_state.pop(_UNDRAWN, None)) is not None and written != params():
        st.query_params.from_dict(written)


def with_defaults(resolved: Changes) -> dict[str, list[str]]:
    """Return the parameters of a link that writes out this page's defaults, and says which."""
    unsaid = [name for name in _OWN_DEFAULTS if resolved.get(name) and name not in st.query_params]
    return params({**resolved, "pinned": ".".join(dict.fromkeys([*_pinned(), *unsaid]))})


def pick(*choices: Pick[Any], **widget: Any) -> None:
    for choice in choices:
        name, titles = choice.parameter, choice.options
        settings = bound(name, choice.value, partial(_setting, choice))
        settings |= {"format_func": titles.__getitem__, "help": _HELP.get(name)}
        if choice.style == "menu":
            settings |= {"width": _WIDTHS.get(name, _USUAL_WIDTH), **widget}
            st.selectbox(choice.title, list(titles), **settings)
        else:
            settings["label_visibility"] = "collapsed"
            st.segmented_control(choice.title, list(titles), required=True, wrap=True, **settings)


def picks(choice: Picks, **widget: Any) -> None:
    st.multiselect(
        choice.title,
        list(choice.options),
        format_func=choice.options.__getitem__,
        placeholder=choice.placeholder or None,
        help=_HELP.get(choice.parameter),
        select_all=False,
        **bound(choice.parameter, choice.values),
        **widget,
    )


def bound(name: str, value: Any, changes: Callable[[Any], Changes] | None = None) -> dict[str, Any]:
    """Return the arguments that make a widget show ``value`` and write the parameter ``name``.

    ``changes`` gives the parameters for a new value, where that is not just this one.
    """
    key = f"url_{name}_{type(value).__name__}"  # One parameter may drive two kinds of widget.
    st.session_state[key] = value

    def write() -> None:
        new = st.session_state[key]
        update(changes(new) if changes else {name: new})

    return {"key": key, "on_change": write}


def _pinned() -> list[str]:
    return [name for name in st.query_params.get("pinned", "").split(".") if name in _OWN_DEFAULTS]


def _setting(choice: Pick[Any], value: str) -> Changes:
    return {**dict.fromkeys(choice.resets), choice.parameter: value}
