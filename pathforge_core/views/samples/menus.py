"""The filters and sorts of the gallery of all samples, as the positions that each option keeps."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pathforge_core.comparison.errors import sample_errors
from pathforge_core.comparison.side_by_side import CHANGES, changed_samples
from pathforge_core.confidence.predicted_labels import (
    mistakes_first,
    predicted_label_tables,
)
from pathforge_core.model.problem import InputError
from pathforge_core.model.text import natural_key
from pathforge_core.runtime.cache import cached
from pathforge_core.views.blocks.gallery import Card, Cards, Menu
from pathforge_core.views.shared.gallery import CardSpec, hits_of
from pathforge_core.workspace.scored_run import ScoredRun

OUT_OF_DISTRIBUTION = "unknown"
_CHANGE_TITLES = {
    "fixed": "Fixed by the first run",
    "broke": "Broken by the first run",
    "all-fail": "Wrong in all selected",
}

Options = dict[str, tuple[str, Sequence[int] | None]]


@cached
def all_cards(spec: CardSpec, baseline: ScoredRun | None) -> tuple[pd.DataFrame, Cards]:
    """Return a row and a card for each sample of the first run, the worst first."""
    first, config = spec.runs[0], spec.decision_config
    filters: list[Menu] = []
    if not first.task.has_classes:
        table = sample_errors(first)
        sorts = {
            "": ("Largest errors", None),
            "predicted": ("Highest predicted", _by(-table["predicted"])),
        }
    elif not first.summary.is_recomputed and (named := hits_of(first)):
        table = pd.DataFrame({"query": list(named.rows), "label": map(named.label_of, named.rows)})
        sorts = {"": ("As saved", None)}
    else:
        parts = list(map(mistakes_first, predicted_label_tables(first, config)))
        table = pd.concat(parts, ignore_index=True)
        filters = list(_filters(spec, baseline, table, len(parts[0])))
        sorts = {
            "": ("Confident errors", None),
            "unsure": ("Least confident", _by(table["confidence"])),
        }
    cards = spec.cards(table)
    sort = Menu("Sort", "sort", {**sorts, **_by_hits(cards), **by_names(cards.cards)})
    return table, replace(cards, filters=filters, sort=sort)


def _filters(
    spec: CardSpec, baseline: ScoredRun | None, table: pd.DataFrame, known: int
) -> Iterator[Menu]:
    """Only the first ``known`` rows have one of the model's labels."""
    first, config = spec.runs[0], spec.decision_config
    labels = first.samples().labels
    if first.summary.is_recomputed:
        right = table["correct"].to_numpy(bool)[:known]
        outcomes: Options = {
            "": ("Any", list(range(known)) if known < len(table) else None),
            "right": ("Right", np.flatnonzero(right).tolist()),
            "wrong": ("Wrong", np.flatnonzero(~right).tolist()),
        }
        with suppress(InputError):  # The runs may have no sample in common.
            for change in CHANGES if baseline else ():
                runs = tuple(map(config.applied, spec.runs))
                ids = changed_samples(runs, config.k, config.applied(baseline or first), change)
                outcomes[change] = (
                    _CHANGE_TITLES[change],
                    np.flatnonzero(table["query"].isin(ids)).tolist(),
                )
        if known < len(table):
            outcomes[OUT_OF_DISTRIBUTION] = "Out-of-distribution", list(range(known, len(table)))
        yield Menu("Outcome", "outcome", outcomes)
        yield by_value(first.task.label.title(), "label", table["label"], labels)
    yield by_value(
        "Predicted", "predicted", table["predicted"], (*labels, config.abstention(first))
    )


def by_value(title: str, parameter: str, column: pd.Series, values: Sequence[str]) -> Menu:
    """Make a filter that keeps the cards with one value of a column."""
    rows = pd.Series(list(column)).groupby(column.to_numpy()).indices
    options: Options = {x: (x, list(map(int, rows.get(x, ())))) for x in values}
    return Menu(title, parameter, {"": ("Any", None), **options})


def _by_hits(cards: Cards) -> Options:
    hits = [[hit for hit in card.results[0].hits if hit.rank] for card in cards.cards]
    if not any(hits):
        return {}
    sorts: Options = {
        "hits": ("Fewest right hits", _by([sum(bool(x.is_right) for x in own) for own in hits]))
    }
    if sign := {"distance": 1, "similarity": -1}.get(cards.runs[0].score_name):
        scores = [sign * own[0].score if own else np.nan for own in hits]
        sorts["nearest"] = "Nearest first hit", _by(scores)
        sorts["farthest"] = "Farthest first hit", _by(np.negative(scores))
    return sorts


def by_names(cards: Sequence[Card]) -> Options:
    names = {
        "id": [card.sample.id for card in cards],
        "patient": [card.sample.patient for card in cards],
    }
    names["note"] = [card.sample.note for card in cards]
    return {
        key: (title, sorted(range(len(cards)), key=list(map(natural_key, names[key])).__getitem__))
        for key, title in (("id", "Id"), ("patient", "Patient"), ("note", "Annotation"))
        if any(names[key])
    }


def _by(values: ArrayLike) -> list[int]:
    """Return the positions from the lowest value to the highest, and then those without one."""
    return np.argsort(np.asarray(values, float), kind="stable").tolist()
