"""The URL is the only state. Each widget here shows a parameter, and writes it when changed.

Streamlit's own ``bind="query-params"`` would put display labels in the URL, drop unknown values
silently and add no history entry.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from pathforge_core.views.blocks.choices import LOCAL, Changes, Pick, Picks, as_state
from pathforge_dashboard.widgets import edits

#: The width of each parameter's menu, in pixels.
_WIDTHS = {
    "k": 70,
    "tasks": 130,
    "reduce": 95,
    "per": 100,
    "average": 105,
    "level": 110,
    "scale": 120,
    "sort": 130,
    "decision": 165,
    "pool": 130,
    "fit_on": 145,
    "reference": 130,
    "operating_point": 175,
    "thresholds": 155,
    "rule": 165,
    "split": 165,
    "metric": 170,
    "label": 170,
    "predicted": 170,
    "cut": 170,
    "outcome": 180,
    "baseline": 180,
    "to": 200,
}
_DEFAULT_WIDTH = 230
#: The parameters whose default depends on the page.
_PAGE_DEFAULTS = ("run", "baseline", "label", "sample")
_HELP = {
    "k": "How many of each query's hits count.",
    "rule": "Nearly best F1 is the highest threshold that costs a class at most 0.005 of its F1.",
    "thresholds": "How a run's output becomes one predicted label.",
    "where": "Show only the runs with these settings.",
    "average": "Macro counts every label equally; micro counts every query equally.",
    "decision": "The rule that turns scores and thresholds into a class. SMHI uses Top class.",
    "over": "Folds and seeds are always averaged over, unless they make the rows or the columns.",
    "operating_point": "You can type a cut-off, sensitivity=X or specificity=X.",
    "fit_on": "The cohort on which the cut-off is fitted. It is then applied to all.",
    "reference": "Adds each other cohort's difference from this one.",
    "level": "Merge the rows of each slide, or of each patient, before scoring them.",
    "pool": "Combining pools disjoint folds, and ensembles folds on the same samples.",
    "slice": "Score only this subgroup. A retrieval run's references stay as they are.",
}


def params(changes: Changes | None = None) -> dict[str, list[str]]:
    """Return the present parameters with ``changes``."""
    merged = {name: st.query_params.get_all(name) for name in st.query_params}
    merged |= {name: list(dict.fromkeys(x)) for name, x in as_state(changes or {}).items()}
    return {name: values for name, values in merged.items() if values}


def carried(changes: Changes | None = None) -> dict[str, list[str]]:
    """Return the parameters for a link to another page, which has defaults of its own."""
    return params(leaving(changes or {}))


def leaving(changes: Changes) -> Changes:
    """Extend ``changes`` so that this page's own parameters and its defaults stay behind."""
    return {**dict.fromkeys((*LOCAL, *_pinned(), "pinned")), **changes}


def step(changes: Changes) -> Changes:
    """Extend ``changes`` so that the parameters they set no longer count as pinned defaults."""
    if "/" in changes:
        return leaving(changes)
    return {"pinned": ".".join(name for name in _pinned() if name not in changes), **changes}


def update(changes: Changes) -> None:
    """Change parameters as one step in the browser's history, and go back to the first page."""
    synchronize()
    rewrite(step({"page": None, **changes}))


def rewrite(changes: Changes) -> None:
    """Change just these parameters, and remember which URL that replaces."""
    written = params(changes)
    _versions().extend([params(), written])
    st.query_params.from_dict(written)


def synchronize() -> None:
    """Replace an outdated URL with the newest one. Call this before reading the URL.

    A request carries the URL that the browser had when sending it, which may be before the response
    to an edit arrived. A visitor returns to an earlier URL on purpose only by navigating.
    """
    if (context := get_script_run_ctx()) and context.is_history_navigation:
        _versions().clear()
    elif (latest := newest()) != params():
        st.query_params.from_dict(latest)


def newest() -> dict[str, list[str]]:
    """Return this request's parameters, or the newest if an edit has replaced them."""
    received, versions = params(), _versions()
    return versions[-1] if received in versions else received


def page_hash() -> str:
    """Identify the page that this request is for."""
    context = get_script_run_ctx()
    return context.page_script_hash if context else ""


def with_defaults(resolved: Changes) -> dict[str, list[str]]:
    """Return parameters that include this page's defaults, and list those under ``pinned``."""
    defaulted = [
        name for name in _PAGE_DEFAULTS if resolved.get(name) and name not in st.query_params
    ]
    return params({**resolved, "pinned": ".".join(dict.fromkeys([*_pinned(), *defaulted]))})


def pick(*choices: Pick[Any], also: Changes | None = None, **widget: Any) -> None:
    """Draw controls. ``also`` are further changes that come with an edit of any of them."""
    for choice in choices:
        title, name, titles, value = choice.title, choice.parameter, choice.options, choice.value
        settings = bound(name, value, partial(_changes_for, choice, also or {}), titles)
        settings |= {"format_func": partial(_title_in, titles), "help": _HELP.get(name)}
        if choice.style == "menu":
            settings |= {"width": _WIDTHS.get(name, _DEFAULT_WIDTH), **widget}
            settings["accept_new_options"] = choice.accepts_new
            st.selectbox(title, list(titles), edits.position(titles, value), **settings)
        else:
            settings |= {"default": value, "label_visibility": "collapsed"}
            st.segmented_control(title, list(titles), required=True, wrap=True, **settings)


def picks(choice: Picks, **widget: Any) -> None:
    values = [value for value in choice.values if value in choice.options]
    st.multiselect(
        choice.title,
        list(choice.options),
        values,
        format_func=partial(_title_in, choice.options),
        accept_new_options=choice.accepts_new,
        placeholder=choice.placeholder or None,
        help=_HELP.get(choice.parameter),
        select_all=False,
        **bound(choice.parameter, values, titles=choice.options),
        **widget,
    )


def bound(
    name: str,
    value: Any,
    changes: Callable[[Any], Changes] | None = None,
    titles: Mapping[Any, str] | None = None,
) -> dict[str, Any]:
    """Return the arguments that make a widget write the parameter ``name`` when it is edited.

    The widget must get ``value`` as its default. ``changes`` gives the parameters for a new value,
    where that is not just this one. ``titles`` are a menu's options.
    """

    def write(new: Any) -> None:
        update(changes(new) if changes else {name: new})

    # One parameter may drive two kinds of widget.
    return edits.tracked(f"url_{name}_{type(value).__name__}", value, write, titles)


def _versions() -> list[dict[str, list[str]]]:
    """Return the URLs that edits went through since the visitor last navigated, oldest first."""
    if st.session_state.get("versions_page") != page_hash():
        st.session_state.update(versions_page=page_hash(), versions=[])
    versions: list[dict[str, list[str]]] = st.session_state["versions"]
    return versions


def _pinned() -> list[str]:
    names = "".join(st.query_params.get_all("pinned")[-1:]).split(".")
    return [name for name in names if name in _PAGE_DEFAULTS]


def _title_in(titles: Mapping[Any, str], value: Any) -> str:
    return titles.get(value, value)


def _changes_for(choice: Pick[Any], also: Changes, value: str) -> Changes:
    return {**also, **dict.fromkeys(choice.resets), choice.parameter: value}
