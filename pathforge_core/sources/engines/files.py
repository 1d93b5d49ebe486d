"""A table of hits as it is saved, with the annotations that label it."""

from contextlib import suppress
from typing import NamedTuple

from pathforge_core.formats.large_tables import read_head
from pathforge_core.formats.rankings.columns import Aliases, Long, Wide, header_of_hits, shape_of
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
    aliases: Aliases = ()

    def shape(self) -> Long | Wide:
        if not (shapes := shape_in(self.results, self.aliases)):
            remedy = "Restore it, or name its query, hit and rank in the layout."
            raise refuse("not-hits", "This is no table of hits", remedy, file=self.results.path)
        return shapes[0]

    def table(self, *, with_scores: bool = False) -> HitTable:
        """Read the hits. Only a table without scores is cached."""
        path, is_inline = self.results.path, not self.annotations
        if with_scores:
            return read_hit_table(
                path, self.shape(), self.aliases, is_inline=is_inline, with_scores=True
            )
        return _table(self.results, is_inline, self.aliases)

    @cached
    def cohort(self) -> CohortFile:
        """Infer from the ids whether slides, cases or patients were searched."""
        if not self.annotations:
            return CohortFile(self.results, "slide", self)
        with suppress(InputError):
            ids, columns = self.table().lists.ids[:100], load_annotations(self.annotations).columns
            missing = {}
            for level in filter(columns.__contains__, LEVELS):
                cohort = CohortFile(self.annotations, level)
                missing[cohort] = int((cohort.load().find(ids) == UNKNOWN).sum())
                if not missing[cohort]:
                    break
            if missing:
                return min(missing, key=missing.__getitem__)
        return CohortFile(self.annotations, "slide")


@stored
def shape_in(file: Stamped, aliases: Aliases) -> list[Long | Wide]:
    """Return the layout of a table of hits in a list, which is empty for any other file."""
    with suppress(InputError):
        shape = shape_of(read_head(file.path, header_of_hits(aliases)).normalized_header, aliases)
        return [shape] if shape else []
    return []


@stored
def _table(file: Stamped, is_inline: bool, aliases: Aliases) -> HitTable:
    shape = HitsFile(file, None, aliases).shape()
    return read_hit_table(file.path, shape, aliases, is_inline=is_inline)
