"""The sidebar's two ways to share a view: a link that pins it, and a report."""

from contextlib import suppress
from functools import partial
from urllib.parse import urlencode

import streamlit as st

from pathforge_core.comparison.groups import ranked
from pathforge_core.comparison.ranking import setting_values
from pathforge_core.export.report import Request, check_pseudonyms, report_html
from pathforge_core.model.problem import InputError
from pathforge_dashboard.server import hosting
from pathforge_dashboard.widgets import browser_parts, controls, plans, text, url, visit
from pathforge_dashboard.widgets.view import View, pinned_runs

_LONGEST_THROUGH_NGINX = 8000


def copy_link(view: View) -> None:
    """Show the button. Call it last, once every control has said what it resolved to."""
    access, among = hosting.current().access, pinned_runs(view)
    pinned = url.params(**(visit.current().resolved | {"among": among, "token": access.token}))
    query = urlencode(pinned, doseq=True)
    notes = (
        "It holds the token: anyone who has it can see everything here." if access.token else "",
        "" if among else "There are too many runs to list in it, so later ones will show too.",
        "It is longer than some proxies accept." if len(query) > _LONGEST_THROUGH_NGINX else "",
    )
    data = {
        "query": query,
        "publicName": access.public_name,
        "note": " ".join(notes),
    }
    browser_parts.mount("copy_link", "copy_link", data)


def report_button(view: View) -> None:
    menu = st.popover(
        "Report", icon=":material/article:", width="stretch", key="report", on_change="rerun"
    )
    if not menu.open:
        return
    with menu:
        text.caption(
            "One HTML file for someone with no Python and no network, on the selected runs."
        )
        try:
            request = _request(view)
            _download("Download", view, request, pseudonyms=False)
            check_pseudonyms([request])
            _download("Download with pseudonyms, without pictures", view, request, pseudonyms=True)
        except InputError as error:
            text.message(str(error))


def _request(view: View) -> Request:
    by_id = {entry.id: entry for entry in view.entries}
    selected = [by_id[id] for id in url.read_all("run", by_id)][: controls.MOST_RUNS]
    baseline = next(
        (entry for entry in selected if entry.id == st.query_params.get("baseline")), None
    )
    request = Request(view.entries, controls.linked_metric(view, None), tuple(selected), baseline)
    request = request._replace(filters=tuple(url.read_pairs("where", setting_values(view.entries))))
    if first := selected or ranked(request.ranked(), request.metric):
        with suppress(InputError):  # The report says why this run has no thresholds.
            return request._replace(plan=plans.linked_plan(first[0]))
    return request


def _download(label: str, view: View, request: Request, *, pseudonyms: bool) -> None:
    write = partial(report_html, view.workspace, [request], pseudonyms=pseudonyms)
    st.download_button(label, write, "report.html", "text/html", on_click="ignore", width="stretch")
