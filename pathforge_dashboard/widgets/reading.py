"""How a file of predictions was read, and the form that says otherwise."""

from collections.abc import Mapping, Sequence
from functools import partial

import streamlit as st

from pathforge_core.formats.dashboard_file import lines_for
from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.problem import Problem
from pathforge_core.model.scores import SCORE_KINDS
from pathforge_core.model.text import count
from pathforge_core.tasks.classification.run import ClassifierRun
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.table_layout import grid_of
from pathforge_core.views.blocks.view import Link, Table
from pathforge_core.views.shared import column_mappings as readings
from pathforge_core.workspace.scored_run import ScoredRun
from pathforge_dashboard.widgets import answers, edits, show, text, visit

_MOST_LISTED = 8
_MOST_COLUMNS_SHOWN = 60
_UNSAID = "Work it out"
_CHOSEN_FILE = "unclear_file"


def summary(scored_runs: Sequence[ScoredRun]) -> None:
    """Offer, one click away, how each of these runs was read."""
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
        for scored in scored_runs[:_MOST_LISTED]:
            text.lead(scored.name)
            text.caption("\n".join(readings.read_as(scored.summary.resolved_columns)))
            show.link(Link("details", {"run": scored.id}, "Read it otherwise"))
        if len(scored_runs) > _MOST_LISTED:
            text.caption(f"Details has the other {count(len(scored_runs) - _MOST_LISTED, 'run')}.")


def ask(questions: Mapping[ClassifierRun, Problem]) -> None:
    """Show the form for one of the files that are unclear, and stay with it until it is clear."""
    runs, chosen = {run.id: run for run in questions}, st.session_state.get(_CHOSEN_FILE)
    with st.container(border=True):
        if chosen not in runs:
            scored_runs = visit.current().run_set.glance
            if any(scored.id == chosen and not scored.summary.is_final for scored in scored_runs):
                text.caption("The file is being read with these answers.")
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
        text.warning(f"{runs[chosen].path}: {questions[runs[chosen]].finding} Say so below.")
        form(runs[chosen], list(questions))


def form(run: ClassifierRun, others: Sequence[ClassifierRun] = ()) -> None:
    """Ask for the roles over the file's first rows. ``others`` may take the same answers."""
    rows, said = readings.first_rows(run), answers.in_url().get(run.id, ColumnMapping())
    if not (columns := list(rows.columns)):
        return
    alike = [each for each in others if list(readings.first_rows(each).columns) == columns]
    key = f"{run.id}_{hash(said)}"

    def one(title: str, name: str, options: Sequence[str], explanation: str | None = None) -> None:
        value = getattr(said, name)
        index = options.index(value) if value in options else None
        widget = {"key": f"{key}_{name}", "placeholder": _UNSAID, "help": explanation, "width": 200}
        st.selectbox(title, options, index, **widget)  # type: ignore[call-overload]

    def several(title: str, name: str, options: Sequence[str], explanation: str) -> None:
        values = [value for value in getattr(said, name) if not options or value in options]
        st.multiselect(
            title,
            options or values,
            values,
            key=f"{key}_{name}",
            placeholder=_UNSAID if options else "Type each, then Enter",
            accept_new_options=not options,
            select_all=False,
            help=explanation,
            width=300,
        )

    def submit() -> None:
        chosen = {name: st.session_state[f"{key}_{name}"] for name in ColumnMapping.__slots__}
        given = {name: tuple(v) if isinstance(v, list) else v for name, v in chosen.items() if v}
        targets = alike if st.session_state.get(f"{key}_alike") else [run]
        answers.answer({each.id: ColumnMapping(**given) for each in targets})  # type: ignore[arg-type]

    if len(rows):
        first = Table(Sheet("first_rows", rows.iloc[:, :_MOST_COLUMNS_SHOWN]))
        text.show([grid_of(first, visit.current().choices)])
    with st.form(f"{key}_form", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            one("True label", "label", columns)
            one("Prediction", "prediction", columns)
            one("Confidence", "confidence", columns, "The confidence in the predicted label.")
            several("Scores", "scores", columns, "One for each class, or one for two classes.")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            one("The scores are", "score_kind", SCORE_KINDS)
            st.text_input(
                "Positive class",
                said.positive_class,
                key=f"{key}_positive_class",
                placeholder=_UNSAID,
                help="The class that a single score is for.",
                width=200,
            )
            several("Class names", "class_names", (), "In the order of the classes' numbers.")
            several("Labels to ignore", "ignore_label", (), "Their rows are left out.")
        with st.container(horizontal=True, vertical_alignment="center"):
            st.form_submit_button("Read it so", type="primary", on_click=submit)
            if len(alike) > 1:
                st.checkbox(
                    f"For all {len(alike):,} unclear files with these columns", key=f"{key}_alike"
                )
    if said.given():
        text.caption("These answers are in the link. To keep them, put this in dashboard.yaml:")
        st.code(lines_for({run.spec.pattern: said}), "yaml")
        st.button("Forget them", on_click=lambda: answers.answer({run.id: ColumnMapping()}))
