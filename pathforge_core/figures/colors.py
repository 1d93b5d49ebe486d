"""The colours of figures. None is red or green, which mean wrong and right."""

from collections.abc import Mapping

#: Each stands out from a white page and from a dark one. The earlier ones are the farthest apart.
PALETTE = ("#2A7CC7", "#CC7F00", "#D45FAE", "#1A9FC0", "#9467D8", "#9C7148", "#6266E6", "#6B8299")
BLUE, ORANGE, PINK, CYAN, GREY = *PALETTE[:4], "#8C8C8C"
#: On paper, these replace the others, so that the first four differ in lightness as well as hue.
PRINTED = {ORANGE: "#E69F00", PINK: "#111111", CYAN: "#882255"}
#: Heatmaps are translucent, so that higher values stand out more on a dark page too, and the page's
#: text colour is readable in every cell. The step after zero makes even a rare mistake visible.
BLUES = [
    [0, "rgba(140,140,140,0.06)"],
    [1e-9, "rgba(42,124,199,0.16)"],
    [1, "rgba(42,124,199,0.72)"],
]
DIVERGING = [
    [0, "rgba(204,127,0,0.72)"],
    [0.5, "rgba(140,140,140,0.06)"],
    [1, "rgba(42,124,199,0.72)"],
]

_DISTINCT = 6


def distinct_colors(places: Mapping[str, int]) -> dict[str, str]:
    """Give each key the palette's colour at its position, or the next one that is not taken."""
    colors: dict[str, str] = {}
    for key, place in places.items():
        in_turn = [*PALETTE[place % _DISTINCT : _DISTINCT], *PALETTE]
        colors[key] = next((each for each in in_turn if each not in colors.values()), in_turn[0])
    return colors


def band_color(color: str) -> str:
    """Return the translucent fill of a confidence band around a line of this colour."""
    red, green, blue = bytes.fromhex(color[1:])
    return f"rgba({red},{green},{blue},0.16)"
