"""The controls of the Files page, each of which writes a rule into the link."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from pathforge_core.comparison.summary.axes import Axes
from pathforge_core.model.rule import NONE
from pathforge_core.views.blocks.choices import Changes, Pick
from pathforge_core.views.blocks.view import Text, sentences
from pathforge_core.views.files.edits import RESET, Editor
from pathforge_core.views.files.fields import Field
from pathforge_core.views.shared.linked_layout import PARAMETER
from pathforge_core.workspace.catalog import Catalog
from pathforge_core.workspace.inventory import dashboard_text
from pathforge_dashboard.widgets import controls, edits, text, url

_PATTERN_HELP = (
    "Each `{name}` is a setting, and `*` is any other text. "
    "The pattern names the settings of every file that it matches."
)


def question(editor: Editor, finding: str, about: str, fields: Sequence[Field]) -> None:
    """Ask. Several keys may all be needed, so they take effect together."""
    key = f"question_{hash((editor.group.paths, finding))}"
    is_form = len(fields) > 1 or any(isinstance(field.value, list) for field in fields)
    button = st.form_submit_button if is_form else st.button
    values: dict[str, Any] = {}
    with st.form(key) if is_form else st.container(border=True):
        hint = is_form and "Choose those that apply."
        text.show([Text(finding, "lead"), Text(sentences(f"{about}.", hint))])
        with controls.row():
            for field in fields:
                if isinstance(field.value, list):
                    values[field.key] = st.multiselect(
                        field.title, list(field.options), key=f"{key}_{field.key}", select_all=False
                    )
                elif is_form:
                    values[field.key] = _selectbox(field, "Choose", key=f"{key}_{field.key}")
                else:
                    _menu(editor, field, key, "Choose")
            is_answered = is_form and button("Apply", type="primary", key=f"apply_{key}")
            is_dismissed = button("Do not read these files", type="tertiary", key=f"skip_{key}")
    if is_dismissed:
        _apply(editor.with_values({"holds": "nothing"}, _linked()))
    if is_answered and (chosen := {name: x for name, x in values.items() if x}):
        _apply(editor.with_values(chosen, _linked()))


def group(pick: Pick[str], editor: Editor, pattern: str) -> None:
    if len(pick.options) > 1:
        url.pick(pick, width="stretch")
    with st.form("pattern", border=False), controls.row():
        key = f"pattern_{hash((pick.value, pattern))}"
        typed = st.text_input("Pattern of the paths", pattern, help=_PATTERN_HELP, key=key)
        is_submitted = st.form_submit_button("Use pattern")
    if is_submitted and typed != pattern:
        _apply(editor.with_values({"match": typed.strip()}, _linked()))


def fields(editor: Editor, usual: Sequence[Field], rare: Sequence[Field]) -> None:
    with controls.row():
        for field in usual:
            _menu(editor, field)
    options = st.expander("Options", key="rule_options", on_change="rerun")
    if not options.open:
        return
    with options:
        with controls.row():
            for field in rare:
                _menu(editor, field)
        with st.form("rule_text", border=False):
            key = f"rule_text_{hash(editor.text)}"
            typed = st.text_area("The rule, with any key", editor.text, "content", key=key)
            is_submitted = st.form_submit_button("Use rule")
        if is_submitted and typed != editor.text:
            _apply(editor.with_text(typed, _linked()))


def save(catalog: Catalog) -> None:
    text.caption(
        "Changes are kept in the link. To read the files in this way without it, and in commands, "
        f"save dashboard.yaml in the folder “{catalog.files.folder.name}”."
    )
    axes = {name: values for name, values in url.params().items() if name in Axes._fields}
    with controls.row():
        st.download_button(
            "Download dashboard.yaml",
            partial(dashboard_text, catalog, **axes),
            "dashboard.yaml",
            "application/yaml",
            icon=":material/download:",
            on_click="ignore",
        )
        if url.params().keys() & {PARAMETER, "read", "pattern", "rows", "columns", "over"}:
            st.button("Reset", icon=":material/undo:", on_click=url.update, args=[RESET])


def _menu(editor: Editor, field: Field, place: str = "key", placeholder: str = "Not set") -> None:
    """Show a menu whose choice takes effect at once."""

    def changes(new: Any) -> Changes:
        return editor.with_values({field.key: NONE if new == [] else new}, _linked())

    name = f"{place}_{field.key}"
    state = url.bound(name, field.value, changes, field.options)
    if isinstance(field.value, list):
        state |= {"placeholder": placeholder, "select_all": False}
        st.multiselect(field.title, list(field.options), field.value, **state)
    else:
        _selectbox(field, placeholder, **state)


def _selectbox(field: Field, placeholder: str, **widget: Any) -> Any:
    return st.selectbox(
        field.title,
        list(field.options),
        edits.position(field.options, field.value),
        format_func=lambda value: field.options.get(value, value),
        placeholder=placeholder,
        accept_new_options=field.accepts_new,
        **widget,
    )


def _linked() -> list[str]:
    return url.newest().get(PARAMETER, [])


def _apply(changes: Changes) -> None:
    url.update(changes)
    st.rerun()
