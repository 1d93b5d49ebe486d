"""Reading a table of hits. Hits are ordered by rank or by column number, never by score."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pathforge_core.formats import limits
from pathforge_core.formats.annotations import Annotations
from pathforge_core.formats.files import reading
from pathforge_core.formats.large_tables import read_coded_table
from pathforge_core.formats.rankings.columns import (
    Aliases,
    Long,
    Side,
    Wide,
    described,
    header_of_hits,
    shape_of,
)
from pathforge_core.formats.rankings.numbering import are_two_sets, renamed_references
from pathforge_core.formats.table import Table
from pathforge_core.formats.table_files import read_table
from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.metric import MAX_K
from pathforge_core.model.numbers import numbers_of
from pathforge_core.model.problem import Problem, note, refuse, warn
from pathforge_core.model.ranking import NO_HIT, HitLists
from pathforge_core.model.text import count, means_missing

_TWO_SETS = note(
    "numbered-apart",
    "Queries and references are numbered separately, so no hit is taken for the query itself",
    "If they are one set, give its labels with `annotations`.",
)


@dataclass(frozen=True, slots=True, eq=False)
class HitTable:
    lists: HitLists
    #: The scores, in the shape of the hits, if they were requested.
    scores: Floats | None
    #: The sample attributes that the table itself contains.
    annotations: Annotations
    problems: tuple[Problem, ...] = ()

    @property
    def nbytes(self) -> int:
        return 3 * self.lists.nbytes + self.annotations.nbytes


def read_hit_table(
    path: Path, shape: Long | Wide, aliases: Aliases, *, is_inline: bool, with_scores: bool = False
) -> HitTable:
    """Read a table. ``is_inline`` says that its own labels are used, not a file of annotations."""
    with reading(path, limits.TABLE_BYTES):
        if isinstance(shape, Long) and not with_scores:
            wanted = [*shape.query.values(), *shape.hit.values(), shape.rank or 0]
            table = read_coded_table(path, header_of_hits(aliases), wanted)
        else:
            table = read_table(path, header_of_hits(aliases))
        if not table.lines:
            raise refuse("no-queries", "The file lists no query", "Run the search again.")
        if shape_of(table.normalized_header, aliases) != shape:
            raise refuse(
                "file-changed", "The file changed while it was read", "Wait until it is written."
            )
        for name in filter(None, table.header):
            table.find(name)  # Raises if columns of one name differ.
        sides = [shape.query, *([shape.hit] if isinstance(shape, Long) else shape.hits.values())]
        ids, codes = _ids(table, sides)
        if isinstance(shape, Long):
            lists, scores = _long(table, shape, ids, codes, with_scores)
            problems = _gaps(lists.hits, (ids[at] for at in lists.queries))
        else:
            _check_ranks(list(shape.hits))
            lists = HitLists(ids, codes[:, 0].copy(), codes[:, 1:].copy(), table.other_sheets)
            positions = list(map(shape.scores.get, shape.hits))
            scores, problems = wide_scores(table, positions) if with_scores else None, []
        attributes = {
            name: table.encoded([side[name] for side in sides])
            for name in (described(shape) if is_inline else ())
        }
        if is_inline and are_two_sets(lists, codes, (values for _, values in attributes.values())):
            lists, codes = renamed_references(lists, codes)
            problems.append(_TWO_SETS)
        return HitTable(lists, scores, _inline(attributes, lists.ids, codes), tuple(problems))


def wide_scores(table: Table, positions: Sequence[int | None]) -> Floats:
    """Return the scores in a column for each rank. They are NaN for a rank that has none."""
    scores = np.full((len(table.lines), len(positions)), np.nan)
    for rank, position in enumerate(positions):
        if position is not None:
            scores[:, rank] = table.numbers(position)
    return scores


def check_queries(table: Table, codes: Ints) -> None:
    if blank := np.flatnonzero(codes == NO_HIT).tolist():
        raise refuse(
            "blank-query",
            f"The query id is blank in {count(len(blank), 'row')}",
            "Fill in the ids, or remove these rows.",
            found=(f"row {table.lines[row]}" for row in blank),
        )


def _check_ranks(ranks: list[int]) -> None:
    limits.at_most(MAX_K, len(ranks), "ranks")
    for expected, rank in enumerate(ranks, min(ranks[0], 1)):
        if rank != expected:
            cause = f"The hits at rank {expected} are missing, though later ranks are there"
            raise refuse("rank-missing", cause, "Restore their columns.")


def _long(
    table: Table, shape: Long, ids: list[str], codes: Ints, with_scores: bool
) -> tuple[HitLists, Floats | None]:
    if shape.rank is None:
        raise refuse(
            "no-rank-column",
            "There is no column of ranks, and a score may be a distance or a similarity",
            "Add a column rank, with 1 for each query's best hit.",
        )
    is_query = np.bincount(codes[:, 0], minlength=len(ids)) > 0
    with_hits = (
        slice(None) if codes[:, 1].min() != NO_HIT else np.flatnonzero(codes[:, 1] != NO_HIT)
    )
    rows, hits = (is_query.cumsum() - 1)[codes[with_hits, 0]], codes[with_hits, 1]
    ranks = _ranks(table, shape.rank, with_hits)
    size = int(is_query.sum()), int(ranks.max(initial=0)) + 1
    limits.at_most(MAX_K, size[1], "ranks")
    limits.at_most(limits.TABLE_CELLS, size[0] * size[1], "queries times ranks")
    matrix, cells = np.full(size, NO_HIT, np.int32), rows * size[1] + ranks
    matrix.ravel()[cells] = hits
    queries = np.flatnonzero(is_query).astype(np.int32)
    if np.count_nonzero(matrix != NO_HIT) < len(hits):
        _refuse_clashes([ids[at] for at in np.unique(queries[rows[matrix.ravel()[cells] != hits]])])
    scores = np.full(size, np.nan) if with_scores else None
    if scores is not None and shape.score is not None:
        scores.ravel()[cells] = table.numbers(shape.score)[with_hits]
    return HitLists(ids, queries, matrix, table.other_sheets), scores


def _ids(table: Table, sides: Sequence[Side]) -> tuple[list[str], Ints]:
    """Return the distinct ids, and each row's query and hits as indices into them."""
    ids, codes = table.encoded([side[""] for side in sides])
    if absent := [at for at, id in enumerate(ids) if len(id) < 5 and _is_no_id(id)]:
        kept = np.isin(np.arange(len(ids) + 1), [*absent, len(ids)], invert=True)
        codes = np.where(kept, kept.cumsum() - 1, NO_HIT).astype(np.int32)[codes]
        ids = [id for id, keep in zip(ids, kept, strict=False) if keep]
    check_queries(table, codes[:, 0])
    return ids, codes


def _is_no_id(text: str) -> bool:
    """Return whether a cell means "no hit". FAISS, for example, pads short lists with -1."""
    return means_missing(text) or text in ("-1", "None")


def _ranks(table: Table, position: int, with_hits: Ints | slice) -> Ints:
    """Return the ranks, counted from 0 whether the file starts at 0 or at 1."""
    texts, codes = table.encoded([position])
    numbers = np.append(numbers_of(texts), np.nan)
    is_rank, used = (numbers >= 0) & (numbers < 1e9), codes[with_hits, 0]
    is_rank[is_rank] = numbers[is_rank] % 1 == 0
    if not is_rank[used].all():
        raise refuse(
            "bad-ranks",
            f"The column {table.header[position]} has values that are no ranks",
            "Give each hit a whole number, from 1 for the best, without ties.",
            found=([*texts, "a blank"][at] for at in np.unique(used) if not is_rank[at]),
        )
    ranks = np.where(is_rank, numbers, 0).astype(np.int32)[used]
    return ranks - ranks.min(initial=1)


def _refuse_clashes(queries: Sequence[str]) -> None:
    if queries:
        raise refuse(
            "shared-rank",
            f"Different hits share a rank for {count(len(queries), 'query')}",
            "Break the ties; or if the table holds several searches, save each in its own file.",
            found=queries,
        )


def _gaps(hits: Ints, queries: Iterable[str]) -> list[Problem]:
    if not (has_gap := ((hits[:, :-1] == NO_HIT) & (hits[:, 1:] != NO_HIT)).any(axis=1)).any():
        return []
    cause = f"A rank is skipped for {count(int(has_gap.sum()), 'query')}, and later hits move up"
    affected = (query for query, lacks in zip(queries, has_gap, strict=True) if lacks)
    return [warn("rank-skipped", cause, "If rows were lost, restore them.", found=affected)]


def _inline(
    attributes: Mapping[str, tuple[list[str], Ints]], ids: list[str], codes: Ints
) -> Annotations:
    """Collect the table's annotations, with a row per distinct value so that conflicts show."""
    columns: dict[str, list[str]] = {name: [] for name in ("slide", *attributes)}
    for name, (texts, values) in attributes.items():
        has_value = (codes != NO_HIT) & (values != NO_HIT)
        pairs = np.unique(codes[has_value].astype(np.int64) * len(texts) + values[has_value])
        samples, values = np.divmod(pairs, max(len(texts), 1))
        new_cells = {"slide": [ids[at] for at in samples], name: [texts[at] for at in values]}
        for column, cells in columns.items():
            cells += new_cells.get(column, [""] * len(pairs))
    for column, cells in columns.items() if attributes else ():
        cells += ids if column == "slide" else [""] * len(ids)
    return Annotations(columns, {name: name for name in attributes}, ())
