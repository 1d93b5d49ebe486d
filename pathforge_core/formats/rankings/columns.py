"""Recognising a table of hits by its column names. The readers check this against the values."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pathforge_core.formats.table import HeaderRule

_QUERY = re.compile(r"(?:query|queries|q|probe)(?:_?(id|name)|_(.+))?")
_HIT_WORDS = (
    "hit|ret|retrieved|retrieval|match|matched|neighbou?r|nn|result|reference|ref|candidate|doc"
    "|gallery|database|db|target"
)
_HIT = re.compile(rf"(?:{_HIT_WORDS})(?:_?(id|no|name)|_(.+))?")
_NUMBERED = re.compile(rf"(?:{_HIT_WORDS}|rank|top)_?([0-9]{{1,9}})(?:_(.+))?")
_NUMBERED_LAST = re.compile(rf"(?:{_HIT_WORDS}|rank|top)_(.+?)_?([0-9]{{1,9}})")
#: What follows ``query`` or ``hit`` in the name of an id column, the most reliable first.
_IDS = (
    *("id", "sample_id", "slide_id", "name", "slide", "", "no", "sample", "slide_name", "case_id"),
    *("case", "patient_id", "patient", "wsi", "image", "file", "filename", "file_name", "path"),
)
_RANKS = ("rank", "ranking", "position", "pos", "order", "k", "top_k")
_SCORES = ("score", "dist", "distance", "similarity", "sim", "cosine", "hamming")

#: Column positions by the attribute that they hold, such as ``diagnosis``. The id's key is "".
Side = dict[str, int]
#: Columns that a rule has given a role, each with the usual name for that role.
Aliases = tuple[tuple[str, str], ...]


class Long(NamedTuple):
    query: Side
    hit: Side
    rank: int | None
    score: int | None


class Wide(NamedTuple):
    query: Side
    #: By the number in their names.
    hits: dict[int, Side]
    scores: dict[int, int]


def shape_of(names: Sequence[str], aliases: Aliases = ()) -> Long | Wide | None:
    """Tell from a normalized header what kind of table of hits it is, if any."""
    names = [dict(aliases).get(name, name) for name in names]
    query, hit = (_side(_attribute_columns(pattern, names)) for pattern in (_QUERY, _HIT))
    if not query:
        return None
    numbered: dict[int, dict[str, int]] = {}
    for at, name in enumerate(names):
        if match := _NUMBERED.fullmatch(name):
            numbered.setdefault(int(match[1]), {})[match[2] or ""] = at
        elif match := _NUMBERED_LAST.fullmatch(name):
            numbered.setdefault(int(match[2]), {})[match[1]] = at
    if hits := {rank: side for rank in sorted(numbered) if (side := _side(numbered[rank]))}:
        scores = {rank: _first(_SCORES, numbered[rank]) for rank in hits}
        return Wide(query, hits, {rank: at for rank, at in scores.items() if at is not None})
    plain = _attribute_columns(_HIT, names) | {name: at for at, name in enumerate(names)}
    rank, score = _first(_RANKS, plain), _first(_SCORES, plain)
    return Long(query, hit, rank, score) if hit and (rank, score) != (None, None) else None


def described(shape: Long | Wide) -> list[str]:
    """Return the attributes, other than ids, that the table gives for both queries and hits."""
    hits = [shape.hit] if isinstance(shape, Long) else list(shape.hits.values())
    return [name for name in shape.query if name and all(name in side for side in hits)]


def _attribute_columns(pattern: re.Pattern[str], names: Sequence[str]) -> dict[str, int]:
    matches = ((at, pattern.fullmatch(name)) for at, name in enumerate(names))
    return {match[1] or match[2] or "": at for at, match in matches if match}


def _side(attributes: dict[str, int]) -> Side:
    if (id := _first(_IDS, attributes)) is None:
        return {}
    unused = (*_SCORES, *_RANKS, "", "index", "idx")
    rest = {name: at for name, at in attributes.items() if at != id and name not in unused}
    levels = {name.removesuffix("_id"): at for name, at in rest.items() if name in _IDS}
    people = {name: at for name, at in levels.items() if name in ("case", "patient")}
    return {"": id, **people, **{name: at for name, at in rest.items() if name not in _IDS}}


def _first(names: Sequence[str], columns: dict[str, int]) -> int | None:
    return next((columns[name] for name in names if name in columns), None)


def header_of_hits(aliases: Aliases = ()) -> HeaderRule:
    return HeaderRule(
        lambda names: shape_of(names, aliases) is not None,
        "query, rank and hit; or query_name, ret_1_name, ret_2_name and so on",
    )
