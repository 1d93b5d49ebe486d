"""The summary of how prediction files were read, and the form that changes a column mapping."""

from collections.abc import Mapping, Sequence
from functools import partial

import streamlit as st

from pathforge_core.formats.dashboard_file import lines_for
from pathforge_core.model.column_mapping import TASK_NAMES, ColumnMapping
from pathforge_core.model.problem import Problem
from pathforge_core.model.scores import SCORE_KINDS
from pathforge_core.model.text import count
from pathforge_core.tasks.predictions.run import FileRun
from pathforge_core.tasks.survival.task import SURVIVAL
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.table_layout import grid_of
from pathforge_core.views.blocks.view import Link, Table
from pathforge_core.views.shared import column_mappings, remedy
from pathforge_core.views.shared.linked_runs import MAPPING_KEYS, linked_mappings
from pathforge_core.workspace.scored_run import ScoredRun
from pathforge_dashboard.widgets import edits, show, text, url, visit

_MAX_LISTED = 8
_MAX_COLUMNS_SHOWN = 60
_AUTOMATIC = "Detect"
_CHOSEN_FILE = "unclear_file"
#: The parameters that name a class or a sample, which another column mapping may not have.
_STALE_PARAMETERS = ("label", "predicted", "classes", "query", "slice")


def summary(scored_runs: Sequence[ScoredRun]) -> None:
    """Show a popover that says how each of these runs was read."""
    guessed = (
        " (with a guess)"
        if any(scored.summary.resolved_columns.guessed for scored in scored_runs)
        else ""
    )
    title = f"How {'it was' if len(scored_runs) == 1 else 'they were'} read{guessed}"
    menu = st.popover(
        title, type="tertiary", icon=":material/table:", key="read", on_change="rerun"
    )
    if not menu.open:
        return
    with menu, st.container(gap="xsmall"):
        for scored in scored_runs[:_MAX_LISTED]:
            text.lead(scored.name)
            text.caption("\n".join(column_mappings.read_as(scored.summary.resolved_columns)))
            show.link(Link("details", {"run": scored.id}, "Change the columns"))
        if len(scored_runs) > _MAX_LISTED:
            text.caption(f"Details has the other {count(len(scored_runs) - _MAX_LISTED, 'run')}.")


def ask(questions: Mapping[FileRun, Problem]) -> None:
    """Show the form for one of the unclear files, and keep that file until it can be read."""
    runs, chosen = {run.id: run for run in questions}, st.session_state.get(_CHOSEN_FILE)
    with st.container(border=True):
        if chosen not in runs:
            scored_runs = visit.current().run_set.glance
            if any(scored.id == chosen and not scored.summary.is_final for scored in scored_runs):
                text.caption("The file is being read with these settings.")
                return
            chosen = st.session_state[_CHOSEN_FILE] = next(iter(runs))
        if len(runs) > 1:
            paths = {id: run.path for id, run in runs.items()}
            choose = partial(st.session_state.__setitem__, _CHOSEN_FILE)
            st.selectbox(
                f"{len(runs):,} files are unclear",
                list(paths),
                edits.position(paths, chosen),
                format_func=paths.__getitem__,
                **edits.tracked("unclear_files", chosen, choose, paths),
            )
        text.warning(f"{runs[chosen].path}: {questions[runs[chosen]].finding} Choose below.")
        form(runs[chosen])


def form(run: FileRun) -> None:
    """Show the file's first rows, and the form for it and all files with the same header."""
    rows, given, header = column_mappings.first_rows(run), _mappings_in_url(), run.spec.header_id
    mapping = given.get(run.id) or given.get(header) or ColumnMapping()
    if not (columns := list(rows.columns)):
        return
    everything = visit.current().run_set.catalog.found
    alike = column_mappings.with_same_header(run, everything)
    key = f"{run.id}_{hash(mapping)}"

    def select_one(
        title: str, name: str, options: Sequence[str], explanation: str | None = None
    ) -> None:
        value = getattr(mapping, name)
        index = options.index(value) if value in options else None
        widget = {
            "key": f"{key}_{name}",
            "placeholder": _AUTOMATIC,
            "help": explanation,
            "width": 200,
        }
        st.selectbox(title, options, index, **widget)  # type: ignore[call-overload]

    def select_many(title: str, name: str, options: Sequence[str], explanation: str) -> None:
        values = [value for value in getattr(mapping, name) if not options or value in options]
        st.multiselect(
            title,
            options or values,
            values,
            key=f"{key}_{name}",
            placeholder=_AUTOMATIC if options else "Type each, then Enter",
            accept_new_options=not options,
            select_all=False,
            help=explanation,
            width=300,
        )

    def class_fields() -> None:
        select_one("Confidence", "confidence", columns, "The confidence in the predicted label.")
        select_many("Scores", "scores", columns, "One for each class, or one for two classes.")
        select_one("The scores are", "score_kind", SCORE_KINDS)
        st.text_input(
            "Positive class",
            mapping.positive_class,
            key=f"{key}_positive_class",
            placeholder=_AUTOMATIC,
            help="The class that a single score is for.",
            width=200,
        )
        select_many("Class names", "class_names", (), "In the order of the classes' numbers.")
        select_many("Labels to ignore", "ignore_label", (), "Their rows are left out.")

    def submit() -> None:
        chosen = {name: st.session_state.get(f"{key}_{name}") for name in MAPPING_KEYS}
        given = {name: tuple(v) if isinstance(v, list) else v for name, v in chosen.items() if v}
        target = header if st.session_state.get(f"{key}_alike") else run.id
        _write_mappings(run, {run.id: ColumnMapping()} | {target: ColumnMapping(**given)})  # type: ignore[arg-type]

    if len(rows):
        first = Table(Sheet("first_rows", rows.iloc[:, :_MAX_COLUMNS_SHOWN]))
        text.show([grid_of(first, visit.current().choices)])
    with st.form(f"{key}_form", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            select_one("Task", "task", TASK_NAMES, "Another task's fields appear after Apply.")
            if run.task is SURVIVAL:
                select_one("Time", "time", columns)
                select_one("Event (1 is an event)", "event", columns)
                select_one("Or censoring (1 is censored)", "censored", columns)
                select_one("Risk", "risk", columns)
                select_one("Higher means longer survival", "higher_is_longer", ("false", "true"))
            else:
                select_one("True label" if run.task.has_classes else "True value", "label", columns)
                select_one("Prediction", "prediction", columns)
            if run.task.has_classes:
                class_fields()
        with st.container(horizontal=True, vertical_alignment="center"):
            st.form_submit_button("Apply", type="primary", on_click=submit)
            if len(alike) > 1:
                title = f"For all {len(alike):,} files with these columns"
                st.checkbox(title, run.id not in given, key=f"{key}_alike")
    if mapping.given():
        text.caption("These settings are in the link. To keep them, put this in dashboard.yaml:")
        patterns = remedy.patterns_for([run] if run.id in given else alike, everything)
        st.code(lines_for(dict.fromkeys(patterns, mapping)), "yaml")
        blank = {run.id if run.id in given else header: ColumnMapping()}
        st.button("Reset", on_click=lambda: _write_mappings(run, blank))


def _mappings_in_url() -> dict[str, ColumnMapping]:
    return linked_mappings(st.query_params.get_all("read"))


def _write_mappings(shown: FileRun, changes: Mapping[str, ColumnMapping]) -> None:
    """Replace these runs' column mappings in the URL, as ``read=<run>:<key>:<value>``."""
    url.synchronize()
    encoded = [
        f"{run}:{key}:{value}"
        for run, mapping in (_mappings_in_url() | dict(changes)).items()
        for key, values in mapping.given().items()
        for value in ([values] if isinstance(values, str) else values)
    ]
    url.update({"read": encoded, **dict.fromkeys(_STALE_PARAMETERS)})
    if shown.spec.mapping.task or any(mapping.task for mapping in changes.values()):
        # The run may now be among other results, and the page follows it there.
        url.update({"run": shown.id, **dict.fromkeys(("task", "metric", "show", "among"))})
