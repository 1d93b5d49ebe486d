"""What there is to see of predictions without true labels."""

import streamlit as st

from pathforge_core.analysis.thresholds import Thresholds
from pathforge_core.export.sheets import titled
from pathforge_core.figures.thresholds import confidence_histogram, count_bars
from pathforge_dashboard.web import show

_MOST_BARS = 30


def spread_and_counts(chosen: Thresholds) -> None:
    counts = chosen.counts().sort_values("before", ascending=False, kind="stable")
    left, right = st.columns([2, 3])
    with left:
        show.figure("confidence", confidence_histogram({"All samples": chosen.before.confidence}))
    with right:
        show.figure("class_counts", count_bars(counts.head(_MOST_BARS)))
    headings = {"label": "Class", "threshold": "Threshold", "before": "Before", "after": "After"}
    show.table(titled("class_counts", counts, **headings))
