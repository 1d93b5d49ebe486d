"""The colours of figures. None is red or green, which mean wrong and right."""

from collections.abc import Mapping

#: Each stands out from a white page and from a dark one. The last two are close to others.
PALETTE = ("#2A7CC7", "#CC7F00", "#9467D8", "#1A9FC0", "#D45FAE", "#9C7148", "#6266E6", "#6B8299")
BLUE, ORANGE, PURPLE, CYAN, GREY = *PALETTE[:4], "#8C8C8C"
BLUES = [
    *([0, "#ffffff"], [0.005, "#e1ecf7"], [0.3, "#b5d1eb"]),  # Even a rare mistake shows.
    *([0.58, "#7db8da"], [0.66, "#2270b0"], [1, "#08306b"]),
]
DIVERGING = [[0, "#b36b06"], [0.5, "#ffffff"], [1, "#08519c"]]

_DISTINCT = 6


def distinct_colors(places: Mapping[str, int]) -> dict[str, str]:
    """Give each the colour at its place, or the next free one if an earlier one has that."""
    colors: dict[str, str] = {}
    for key, place in places.items():
        in_turn = [*PALETTE[place % _DISTINCT : _DISTINCT], *PALETTE]
        colors[key] = next((each for each in in_turn if each not in colors.values()), in_turn[0])
    return colors
