"""Functions that draw a finished table as a Plotly figure, for pages, notebooks and the report.

Only the names in ``__all__`` are public.
"""

from pathforge_core.figures.calibration import reliability_diagram
from pathforge_core.figures.heatmaps import confusion_heatmap
from pathforge_core.figures.intervals import ranking_plot
from pathforge_core.figures.labels import label_bars
from pathforge_core.figures.runs import metric_curves

__all__ = [
    "confusion_heatmap",
    "label_bars",
    "metric_curves",
    "ranking_plot",
    "reliability_diagram",
]
