"""The patches that a representation selected, over their slide."""

import base64

import plotly.graph_objects as go

from pathforge_core.figures.colors import CYAN, GREY
from pathforge_core.figures.style import Trace, figure, value_axis
from pathforge_core.model.arrays import Floats
from pathforge_core.sources.retrieval.artifacts import PatchMap


def patch_figure(patches: PatchMap) -> go.Figure:
    boxes, corners = patches.tiles.boxes, patches.representation.patches
    half = boxes[0, 2:] / 2 if len(boxes) else 0
    traces = [_points(corners + half, "Selected patches", CYAN, 11)]
    if len(boxes):
        traces.insert(0, _points(boxes[:, :2] + half, "All tiles", GREY, 4))
    images = []
    if patches.picture and patches.tiles.downscale:
        (width, height), (x_axis, down) = patches.picture.size, patches.tiles.downscale
        source = f"data:image/jpeg;base64,{base64.b64encode(patches.picture.jpeg).decode()}"
        place = {"x": 0, "y": 0, "sizex": width * x_axis, "sizey": height * down}
        images = [{"source": source, "xref": "x", "yref": "y", "layer": "below", **place}]
    return figure(
        traces,
        height=520,
        images=images,
        xaxis=value_axis("x (level-0 pixels)", showgrid=False, zeroline=False, constrain="domain"),
        yaxis=value_axis(
            "y", autorange="reversed", scaleanchor="x", showgrid=False, zeroline=False
        ),
        showlegend=True,
    )


def _points(points: Floats, name: str, color: str, size: int) -> Trace:
    marker = {
        "color": color,
        "size": size,
        "symbol": "square",
        "line": {"color": "white", "width": 1},
    }
    return {
        "type": "scatter",
        "mode": "markers",
        "x": points[:, 0],
        "y": points[:, 1],
        "name": name,
        "marker": marker,
    }
