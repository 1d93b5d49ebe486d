"""What one server process serves, shared by all of its visitors."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from streamlit import net_util

from pathforge_core.runtime.background import Background
from pathforge_core.runtime.executors import BackgroundExecutor
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.server.access import Access
from pathforge_dashboard.server.lookahead import Lookahead
from pathforge_dashboard.server.pictures import PictureServer


@dataclass(slots=True, eq=False)
class Host:
    workspace: Workspace
    background: Background
    access: Access = field(default_factory=Access)
    #: Called once the server is about to accept visitors.
    on_ready: Callable[[], None] = lambda: None
    pictures: PictureServer = field(default_factory=PictureServer)
    lookahead: Lookahead = field(default_factory=Lookahead)


_host: Host | None = None


def install(host: Host) -> None:
    global _host
    _host = host
    # Streamlit finds this machine's addresses by contacting outside servers, at start and
    # whenever a WebSocket comes from an unknown origin. No option turns the latter off.
    for lookup in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, lookup, lambda: None)


def installed() -> Host | None:
    return _host


def current() -> Host:
    if _host is None:
        raise RuntimeError("No project is being served.")
    return _host


@contextmanager
def serving(host: Host) -> Iterator[None]:
    """Start scoring before the first visitor arrives, and drop queued work on the way out."""
    install(host)
    catalog, executor = host.workspace.catalog, BackgroundExecutor(host.background, seconds_left=0)
    for task in catalog.tasks:
        RunSet.of(catalog, task, executor=executor).scored_runs(task.usual)
    host.lookahead.start()
    host.on_ready()
    try:
        yield
    finally:
        host.lookahead.close()
        host.background.close()
