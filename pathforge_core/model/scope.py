"""The label column and the subgroup on which runs are scored."""

from typing import NamedTuple

Pairs = tuple[tuple[str, str], ...]


class Scope(NamedTuple):
    """Which labels to score against, and which samples.

    A blank ``label_column`` is each run's own. ``slices`` holds (column, value) pairs: a sample
    counts if it has one of the values of every column named. The references stay as they were.
    """

    label_column: str = ""
    slices: Pairs = ()


WHOLE = Scope()


def format_pairs(pairs: Pairs) -> str:
    """Write ``center = west, scanner = A``."""
    return ", ".join(map(" = ".join, pairs))
