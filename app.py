"""The dashboard's entry point: its pages, and the gate in front of them."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware

from pathforge_dashboard.cli.serve import host_from_arguments
from pathforge_dashboard.server import hosting
from pathforge_dashboard.server.gate import Gate
from pathforge_dashboard.widgets import frame

PAGES = {
    "runs": ":material/leaderboard:",
    "table": ":material/table_chart:",
    "compare": ":material/compare_arrows:",
    "labels": ":material/label:",
    "confusion": ":material/grid_on:",
    "survival": ":material/stairs:",
    "residuals": ":material/scatter_plot:",
    "thresholds": ":material/tune:",
    "calibration": ":material/thermostat:",
    "counts": ":material/water_drop:",
    "queries": ":material/photo_library:",
    "details": ":material/description:",
    "files": ":material/folder_open:",
    "checks": ":material/fact_check:",
}


def main() -> None:
    frame.run(
        {
            st.Page(f"pages/{name}.py", title=name.title(), default=name == "runs"): icon
            for name, icon in PAGES.items()
        }
    )


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    # The command installs a host before the server starts; `streamlit run` has not.
    with hosting.serving(hosting.installed() or host_from_arguments(sys.argv[1:])):
        yield


app = st.App(main, lifespan=lifespan, middleware=[Middleware(Gate)])
