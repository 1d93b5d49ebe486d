"""Serving samples' pictures by their ids. It lies behind the gate, like every other address."""

import threading
import time
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote

from cachetools import LRUCache
from starlette.datastructures import QueryParams
from starlette.responses import JSONResponse, PlainTextResponse, Response

from pathforge_core.formats.picture import WHOLE_PICTURE, Box
from pathforge_core.model.options import with_flags
from pathforge_core.model.problem import InputError
from pathforge_core.workspace.pictures import LARGE_SIDE, Pictures

_MOST_SOURCES = 64
_HEADERS = {"Cache-Control": "private, max-age=120"}
#: The background leaves the cores to visitors for this long after each of their requests.
_REST_SECONDS = 0.5


class _Source(NamedTuple):
    pictures: Pictures
    #: Only the samples that a gallery has shown can be asked for.
    ids: set[str]


class PictureServer:
    """Answers the galleries' requests, and between them makes the other slides' thumbnails."""

    def __init__(self) -> None:
        self._sources: LRUCache[str, _Source] = LRUCache(_MOST_SOURCES)
        self._lock = threading.Lock()
        self._asked_at = 0.0
        self._queue: list[tuple[Pictures, str]] = []

    def offer(self, pictures: Pictures, ids: Collection[str]) -> str:
        """Make some samples' pictures available, and return the name of their source."""
        name = f"{hash(pictures.run) % 2**64:x}"
        with self._lock:
            known = self._sources[name].ids if name in self._sources else set()
            new, was_idle = [id for id in ids if id not in known], not self._queue
            known.update(new)
            self._sources[name] = _Source(pictures, known)
            self._queue += ((pictures, id) for id in reversed(new))
            self._asked_at = time.monotonic()
        if new and was_idle:
            threading.Thread(target=self._make_thumbnails, name="thumbnails", daemon=True).start()
        return name

    def respond(self, query: QueryParams) -> Response:
        """``part`` is blank for a thumbnail, ``large`` for a ``box`` of it, or ``about``."""
        sample, part = query.get("sample", ""), query.get("part", "")
        with self._lock:
            source, self._asked_at = self._sources.get(query.get("source", "")), time.monotonic()
        if source is None or sample not in source.ids:
            return PlainTextResponse("No gallery shows this sample.", 404)
        if part == "about":
            return JSONResponse(_about(source.pictures, sample))
        try:
            if part == "large":
                picture = source.pictures.part(sample, *_side_and_box(query))
            else:
                picture = source.pictures.small(sample)
        except InputError as error:
            return PlainTextResponse(with_flags(str(error)), 404)
        except (ValueError, TypeError):
            return PlainTextResponse("The box or the side is not valid.", 400)
        return Response(picture.data, headers=_HEADERS, media_type=picture.media_type)

    def _make_thumbnails(self) -> None:
        """Fill the disk cache, beginning with the gallery that was opened last."""
        while True:
            while time.monotonic() < self._asked_at + _REST_SECONDS:
                time.sleep(_REST_SECONDS)
            with self._lock:
                pictures, sample = self._queue.pop()
                is_last = not self._queue
            with suppress(Exception):  # A visitor who asks for the picture is told.
                if pictures.has_slide_file(sample):
                    pictures.small(sample)
            if is_last:
                return


def _side_and_box(query: QueryParams) -> tuple[int, Box]:
    side = int(query.get("side") or LARGE_SIDE)
    box = Box(*map(float, query["box"].split(","))) if query.get("box") else WHOLE_PICTURE
    if not (0 < side <= LARGE_SIDE and all(-1 <= share <= 1 for share in box)):
        raise ValueError(box)
    return side, box


def _about(pictures: Pictures, sample: str) -> dict[str, object]:
    """Return the scale and the selected tiles of a picture, or the reason that there is none."""
    slide = pictures.run.slide_rows(sample)[0]["slide"]
    viewer = pictures.options.viewer_url.replace("{slide}", quote(slide, safe=""))
    try:
        picture, _, tiles, remark = pictures.enlarged(sample)
    except InputError as error:
        return {"viewer": viewer, "reason": with_flags(str(error))}
    width, height = picture.size
    scale = {"width": width, "height": height, "microns": picture.microns_per_pixel}
    return {"viewer": viewer, "tiles": tiles, **scale} | (
        {"remark": with_flags(remark)} if remark else {}
    )
