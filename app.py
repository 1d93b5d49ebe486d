"""The dashboard's entry point: its pages, and the gate in front of them."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware

from pathforge_core.views.pages import PAGES
from pathforge_dashboard.cli.serve import host_from_arguments
from pathforge_dashboard.server import hosting
from pathforge_dashboard.server.gate import Gate
from pathforge_dashboard.server.routes import OwnRoutes
from pathforge_dashboard.widgets import frame


def main() -> None:
    with hosting.current().lookahead.paused():
        frame.run([st.Page(f"pages/{x}.py", title=x.title(), default=x == "runs") for x in PAGES])


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    # The command installs a host before the server starts; `streamlit run` has not.
    with hosting.serving(hosting.installed() or host_from_arguments(sys.argv[1:])):
        yield


app = st.App(main, lifespan=lifespan, middleware=[Middleware(Gate), Middleware(OwnRoutes)])
