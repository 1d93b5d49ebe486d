"""The sidebar's menu and controls, which apply to every page."""

from pathforge_core.model.identity import tag_of
from pathforge_core.model.text import count
from pathforge_core.views.blocks.view import Link, Text
from pathforge_core.views.pages import menu_of
from pathforge_core.views.shared.linked_runs import LinkedRuns
from pathforge_core.workspace.run_set import RunSet
from pathforge_dashboard.widgets import show, text, url

#: A link to more runs than this would be longer than proxies accept.
_MAX_PINNED = 1000


def draw(linked: LinkedRuns, on_screen: str) -> None:
    """Show the choice of results, the menu and the choice of labels."""
    run_set, catalog = linked.run_set, linked.run_set.catalog
    size = count(len(catalog.found), "run")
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
    changes, items = implied if on_screen == "counts" else {}, list[Link | str]()
    for section, pages in menu_of(run_set).items():
        items += [
            section,
            *(Link(x.path, changes, x.title_for(run_set.task), x.icon) for x in pages),
        ]
    show.links(items, on_screen)
    url.pick(*linked.label_picks, width="stretch")
    if linked.subgroups and on_screen != "counts":
        url.picks(linked.subgroups, wrap=True)


def offer_newer_runs(hidden: int) -> None:
    """Say so if a copied link hides runs that came after it."""
    if hidden:
        sentence = f"This link leaves out {count(hidden, 'newer run')}."
        text.message_with_button(
            sentence, "Show all runs", {"among": None, "since": url.params()["among"]}
        )


def pinned_runs(run_set: RunSet) -> str:
    """Return the value of ``among`` that keeps later runs out of this view; blank if too long."""
    ids = run_set.id_of_source
    return ".".join(map(tag_of, ids)) if len(ids) <= _MAX_PINNED else ""
