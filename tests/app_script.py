"""What AppTest runs: the real ``main``, opened on one page.

AppTest cannot run an ``st.App``, and looks for pages beside its script.
"""

from unittest.mock import patch

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

import app
from tests.conftest import REPOSITORY

context = get_script_run_ctx()
page = st.session_state["page_under_test"]
context.pages_manager.set_script_intent("", "" if page == "runs" else page)
with (
    patch.object(context, "main_script_path", str(REPOSITORY / "app.py")),
    patch.object(context.pages_manager, "_main_script_path", str(REPOSITORY / "app.py")),
):
    app.main()
