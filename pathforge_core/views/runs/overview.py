"""What stands between the winner's name and the ranking: the settings that matter, and pictures."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pathforge_core.comparison.effects import setting_effects
from pathforge_core.views.blocks.choices import to_page
from pathforge_core.views.blocks.grid import Bars
from pathforge_core.views.blocks.view import Block, Columns
from pathforge_core.views.runs.setting_effects import ENOUGH_PAIRS
from pathforge_core.views.shared.gallery import CardSpec, gallery_block
from pathforge_core.views.shared.request import Request

_MOST_BARS = 4
_MOST_PICTURES = 12


def overview(request: Request) -> Iterator[Block]:
    parts = [part for part in (list(_largest_effects(request)), list(_pictures(request))) if part]
    yield from [Columns(parts)] if len(parts) > 1 else (block for part in parts for block in part)


def _largest_effects(request: Request) -> Iterator[Block]:
    """Draw each setting's largest effect that rests on enough pairs, the better value first."""
    metric, name = request.metric, request.run_set.display_name
    table = setting_effects(request.groups[0], metric)
    table = table[(table["pairs"] >= ENOUGH_PAIRS) & (table["effect"] != 0)]
    rows = []
    for row in table.drop_duplicates("setting").head(_MOST_BARS).to_dict("records"):
        better, worse = row["value"], row["against"]
        if metric.sign * row["effect"] < 0:
            better, worse = worse, better
        words, size = f"{row['setting']}: {name(better)} over {name(worse)}", abs(row["effect"])
        rows.append((words, f"{metric.sign * size:+.3f}", 100 * size / table["effect"].abs().max()))
    if rows:
        yield Bars(f"Which setting matters most for {metric.heading}", rows)


def _pictures(request: Request) -> Iterator[Block]:
    """Show one of the winner's samples for each label."""
    best = request.groups[0][0]
    if not (request.has_pictures and request.task.has_classes and best.lists_samples):
        return
    evaluation = best.samples()
    codes, firsts = (
        each[:_MOST_PICTURES] for each in np.unique(evaluation.truth, return_index=True)
    )
    table = pd.DataFrame(
        {"query": evaluation.samples.take(firsts).ids(), "label": np.take(evaluation.labels, codes)}
    )
    cards = CardSpec.of(request, [best]).cards(table, with_results=False)
    link = to_page(
        "queries", {"run": best.id, **dict.fromkeys(("label", "predicted", "query", "outcome"))}
    )
    strip = gallery_block(request, "winner", cards, best.run, layout="strip", link=link)
    if strip.has_pictures:
        yield strip
