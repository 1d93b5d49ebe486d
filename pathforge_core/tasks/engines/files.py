"""A table of hits as it is saved, with the annotations that label it."""

from contextlib import suppress
from typing import NamedTuple

from pathforge_core.formats.annotations import Annotations
from pathforge_core.formats.large_tables import read_head
from pathforge_core.formats.rankings.columns import LAYOUT, Long, Wide, shape_of
from pathforge_core.formats.rankings.tables import HitTable, read_hit_table
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.model.samples import LEVELS
from pathforge_core.runtime.cache import cached, stored
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.tasks.retrieval.cohort import UNKNOWN, CohortFile, load_annotations


class HitsFile(NamedTuple):
    results: Stamped
    #: None where the labels are in the table itself.
    annotations: Stamped | None

    def shape(self) -> Long | Wide:
        if not (shapes := shape_in(self.results)):
            raise refuse("This is no longer a table of hits", "Restore it.", file=self.results.path)
        return shapes[0]

    def table(self, *, with_scores: bool = False) -> HitTable:
        """Read the hits. Only a table without scores is cached."""
        path, is_inline = self.results.path, not self.annotations
        if with_scores:
            return read_hit_table(path, self.shape(), is_inline=is_inline, with_scores=True)
        return _table(self.results, is_inline)

    def cohort(self) -> CohortFile:
        if not self.annotations:
            return CohortFile(self.results, "slide", _inline)
        return CohortFile(self.annotations, _level(self.annotations, self.results))


@stored
def shape_in(file: Stamped) -> list[Long | Wide]:
    """Return the layout of a table of hits in a list, which is empty for any other file."""
    with suppress(InputError):
        shape = shape_of(read_head(file.path, LAYOUT, is_brief=True).folded_header)
        return [shape] if shape else []
    return []


@stored
def _table(file: Stamped, is_inline: bool) -> HitTable:
    return read_hit_table(file.path, HitsFile(file, None).shape(), is_inline=is_inline)


def _inline(file: Stamped) -> Annotations:
    return _table(file, True).annotations


@cached
def _level(annotations: Stamped, results: Stamped) -> str:
    """Infer from the ids whether slides, cases or patients were searched."""
    with suppress(InputError):
        ids, columns = _table(results, False).lists.ids[:100], load_annotations(annotations).columns
        missing = {}
        for level in filter(columns.__contains__, LEVELS):
            missing[level] = int((CohortFile(annotations, level).load().find(ids) == UNKNOWN).sum())
            if not missing[level]:
                break
        return min(missing, key=missing.__getitem__, default="slide")
    return "slide"
