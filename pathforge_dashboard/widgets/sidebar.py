"""The sidebar's menu and controls, which apply to every page."""

from collections.abc import Mapping, Sequence

import streamlit as st
from streamlit.navigation.page import Page

from pathforge_core.model.run import Run
from pathforge_core.model.text import count
from pathforge_core.views.blocks.view import Text
from pathforge_core.views.menu import menu_of, page_title
from pathforge_core.views.shared.linked_runs import LinkedRuns, tag_of
from pathforge_core.workspace.run_set import RunSet
from pathforge_dashboard.widgets import text, url

#: A link to more runs than this would be longer than proxies accept.
_MAX_PINNED = 1000


def draw(linked: LinkedRuns, pages: Mapping[Page, str], on_screen: str) -> None:
    """Show the choice of results, the menu and the choice of labels. ``pages`` has the icons."""
    run_set, catalog = linked.run_set, linked.run_set.catalog
    size = count(len(catalog.found) - len(catalog.derived_runs), "run")
    text.show(
        [
            Text(catalog.name, "lead"),
            Text(f"{size}, all synthetic" if catalog.is_synthetic else size),
        ]
    )
    url.pick(*linked.results_picks, width="stretch")
    # Streamlit's own menu would drop the URL's parameters. Counts can select the plankton season
    # without a parameter, so its links have to name that choice.
    implied = {each.parameter: each.value for each in linked.results_picks}
    carried = url.carried(implied if on_screen == "counts" else {})
    by_name = {page.url_path or "runs": page for page in pages}
    for section, names in menu_of(run_set).items():
        with st.container(gap=None, key=f"menu_{section}"):
            st.caption(section)
            for name in names:
                label, icon = page_title(name, run_set.task), pages[by_name[name]]
                st.page_link(
                    by_name[name], label=label, icon=icon, query_params=carried, width="stretch"
                )
    url.pick(*linked.label_picks, width="stretch")
    if linked.subgroups and on_screen != "counts":
        url.picks(linked.subgroups, wrap=True)


def offer_newer_runs(hidden: int) -> None:
    """Say so if a copied link hides runs that came after it."""
    if hidden:
        sentence = f"This link leaves out {count(hidden, 'newer run')}."
        text.message_with_button(sentence, "Show all runs", {"among": None})


def pinned_runs(run_set: RunSet) -> str:
    """Return the value of ``among`` that keeps later runs out of this view; blank if too long."""
    ids = run_set.id_of_source
    return ".".join(map(tag_of, ids)) if len(ids) <= _MAX_PINNED else ""


def follow_split_files(runs: Sequence[Run]) -> None:
    """In the URL, replace the id of a file that was split into runs with the ids of those runs."""
    ids_by_file: dict[str, list[str]] = {}
    for run in runs:
        if run.identity.whole:
            ids_by_file.setdefault(run.identity.whole, []).append(run.id)
    tags = {tag_of(file_id): ".".join(map(tag_of, ids)) for file_id, ids in ids_by_file.items()}
    linked = url.params()
    followed = {
        "run": [id for given in linked.get("run", ()) for id in ids_by_file.get(given, [given])],
        "baseline": [ids_by_file.get(given, [given])[0] for given in linked.get("baseline", ())],
        "among": [
            ".".join(tags.get(tag, tag) for tag in given.split("."))
            for given in linked.get("among", ())
        ],
    }
    if ids_by_file and url.params(followed) != linked:
        url.rewrite(followed)
