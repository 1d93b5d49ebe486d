"""A report's galleries, and their pictures: each stored once, and all within a budget."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pathforge_core.export.pseudonyms import with_pseudonyms
from pathforge_core.formats.picture import Picture, shrunk
from pathforge_core.model.problem import InputError
from pathforge_core.model.text import count
from pathforge_core.runtime.prefetch import Progress
from pathforge_core.views.blocks.gallery import Cards, Gallery
from pathforge_core.workspace.pictures import SMALL_SIDE, Pictures

#: The sizes in pixels that are tried, until all pictures fit.
_SIDES = (SMALL_SIDE, 256, 192, 160, 128, 96)
_SAMPLED = 40
#: Room for the quotes and the comma around each picture.
_BYTES_AROUND = 4


class _Wanted(NamedTuple):
    pictures: Pictures
    sample: str
    #: 0 for a sample that some run gets wrong, 1 for a hit of one, and 2 for any other.
    urgency: int

    def read(self) -> Picture | None:
        with suppress(InputError):
            return self.pictures.small(self.sample)
        return None


@dataclass(eq=False)
class Galleries:
    hides_ids: bool
    #: What the script needs of each distinct gallery.
    data: list[dict[str, Any]] = field(default_factory=list)
    _positions: dict[Hashable, int] = field(default_factory=dict)
    _wanted: dict[object, tuple[int, _Wanted]] = field(default_factory=dict)
    _pseudonyms: dict[str, str] = field(default_factory=dict)

    def add(self, gallery: Gallery) -> int:
        """Return a gallery's position in ``data``."""
        key = gallery.cards.json, gallery.layout, gallery.outlined, str(gallery.link)
        if key not in self._positions:
            self._positions[key] = len(self.data)
            embedded = dict(self._places(gallery))
            if self.hides_ids:
                gallery = gallery._replace(cards=with_pseudonyms(gallery.cards, self._pseudonyms))
            self.data.append({**gallery.data(), "embedded": embedded})
        return self._positions[key]

    def pictures(self, budget: int, progress: Progress) -> tuple[list[str], str]:
        """Shrink the pictures until they fit in ``budget`` bytes, or else keep the most urgent.

        Return their data URLs, in the order that the galleries refer to and blank for one that is
        left out, and a remark on what was done to make them fit, if anything.
        """
        budget -= _BYTES_AROUND * len(self._wanted)
        queue = sorted(self._wanted.values(), key=lambda each: each[1].urgency)
        side = _fitting_side([wanted for _, wanted in queue], budget)
        addresses, left_out = [""] * len(queue), 0
        for position, wanted in progress(iter(queue), len(queue)) if queue else ():
            if budget >= 0 and (picture := wanted.read()):
                budget -= len(address := shrunk(picture, side).address)
                addresses[position] = address if budget >= 0 else ""
            left_out += budget < 0
        remark = f"Pictures are shrunk to {side} pixels." if side < SMALL_SIDE else ""
        if left_out:
            stored = count(sum(map(bool, addresses)), "picture")
            remark += (
                f" It holds {stored}, those of wrong predictions and their hits "
                f"first, and leaves out {left_out:,}."
            )
        return addresses, remark.strip()

    def _places(self, gallery: Gallery) -> Iterator[tuple[str, int]]:
        """Give each sample's picture a place in the list. Runs of one project share theirs."""
        if not ((pictures := gallery.pictures) and gallery.has_pictures):
            return
        run, urgencies = pictures.run, _urgencies(gallery.cards)
        for id in (sample.id for sample in gallery.cards.samples):
            path = run.picture_path(id)
            key = (
                run.project,
                run.annotations(),
                run.label_key(id),
                path and (run.files[0].path.parent, path),
            )
            wanted = _Wanted(pictures, id, urgencies.get(id, 2))
            position, known = self._wanted.get(key, (len(self._wanted), wanted))
            self._wanted[key] = position, min(known, wanted, key=lambda each: each.urgency)
            yield id, position


def _urgencies(cards: Cards) -> dict[str, int]:
    wrong = [
        (x.sample, result) for x in cards.cards for result in x.results if result.correct is False
    ]
    of_hits = {hit.sample.id: 1 for _, result in wrong for hit in result.hits}
    return of_hits | {sample.id: 0 for sample, _ in wrong}


def _fitting_side(queue: Sequence[_Wanted], budget: int) -> int:
    """Estimate the size of all pictures from a few, with a margin for that estimate's error."""
    some = [each.read() for each in queue[:: len(queue) // _SAMPLED + 1]]
    for side in _SIDES:
        size = sum(len(shrunk(picture, side).address) for picture in some if picture)
        if 1.05 * size * len(queue) <= budget * len(some):
            break
    return side
