"""How is each file read?"""

import streamlit as st

from pathforge_core.workspace.inventory import dashboard_text
from pathforge_dashboard.widgets import visit

st.code(dashboard_text(visit.current().run_set.catalog), "yaml")
