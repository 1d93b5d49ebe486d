"""Metrics in PathForge's schema, and their comparison with what PathForge saved."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pathforge_core.formats.evaluation import Payload
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.model.text import match_names

TOLERANCE = 1e-9


class Pair(NamedTuple):
    """One value of a metric, as saved and as recomputed. NaN marks a label that one side lacks."""

    figure: str
    saved: float
    recomputed: float

    @property
    def agrees(self) -> bool:
        return abs(self.saved - self.recomputed) <= TOLERANCE


def payload_of(outcomes: Outcomes, k: int) -> Payload:
    sums, support = outcomes.sums(), outcomes.support()
    queried = np.flatnonzero(support)
    labels = [outcomes.labels[code] for code in queried.tolist()]
    queries = len(outcomes.truth)
    return {
        "k": k,
        "macro": float(outcomes.averaged(sums, "macro")),
        "micro": float(outcomes.averaged(sums, "micro")),
        "per_label": dict(zip(labels, outcomes.per_label(sums)[queried].tolist(), strict=True)),
        "counts": {
            "num_queries": queries,
            "num_evaluable_queries": queries,
            "num_labels": len(labels),
        },
        "counts_per_label": dict(zip(labels, support[queried].tolist(), strict=True)),
    }


def agree(saved: Payload, recomputed: Payload) -> bool:
    return all(abs(old - new) <= TOLERANCE for _, old, new in _paired_values(saved, recomputed))


def pairs(saved: Payload, recomputed: Payload) -> list[Pair]:
    return [Pair(*figure) for figure in _paired_values(saved, recomputed)]


def _paired_values(saved: Payload, recomputed: Payload) -> Iterator[tuple[str, float, float]]:
    yield "macro", saved["macro"], recomputed["macro"]
    yield "micro", saved["micro"], recomputed["micro"]
    if "num_queries" in saved.get("counts", {}):
        yield "queries", saved["counts"]["num_queries"], recomputed["counts"]["num_queries"]
    if "per_label" in saved:
        yield from _by_label(saved["per_label"], recomputed["per_label"])
    counts = recomputed["counts_per_label"]
    if (saved_counts := saved.get("counts_per_label", counts)) != counts:
        by_label = _by_label(saved_counts, counts)
        yield from ((f"queries of {label}", old, new) for label, old, new in by_label)


def _by_label(
    saved: dict[str, float] | dict[str, int], recomputed: dict[str, float] | dict[str, int]
) -> Iterator[tuple[str, float, float]]:
    """Pair labels up, allowing for PathForge having saved the label ``01`` as ``1.0``."""
    if saved.keys() == recomputed.keys():
        yield from zip(saved, saved.values(), map(recomputed.__getitem__, saved), strict=True)
        return
    labels, unpaired = list(recomputed), dict(recomputed)
    for (label, old), at in zip(saved.items(), match_names(list(saved), labels), strict=True):
        name = labels[at] if at >= 0 else label
        yield name, old, unpaired.pop(name, np.nan)
    for label, new in unpaired.items():
        yield label, np.nan, new
