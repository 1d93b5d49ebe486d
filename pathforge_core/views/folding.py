"""Folding a view's cautions into one line, so that its picture stays on the first screen."""

from collections.abc import Sequence

from pathforge_core.model.problem import SEVERITIES, Problem
from pathforge_core.views.blocks.view import Block, Cautions


def folded(blocks: Sequence[Block]) -> list[Block]:
    """Gather them where the first one stands. One that ends the view says why, and stays open."""
    places = [at for at, block in enumerate(blocks[:-1]) if isinstance(block, Problem)]
    if not places:
        return list(blocks)
    problems = [block for block in blocks[:-1] if isinstance(block, Problem)]
    problems.sort(key=lambda problem: SEVERITIES.index(problem.severity))
    rest = [block for at, block in enumerate(blocks) if at not in places]
    return [*rest[: places[0]], Cautions(problems), *rest[places[0] :]]
