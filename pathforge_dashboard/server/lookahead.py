"""Computing what a visitor is likely to ask for next, while nobody is waiting for a page."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress

from cachetools import LRUCache

#: A browser needs the cores for this long after its page was sent.
_REST_SECONDS = 0.4
#: After a step that took this long, the others are dropped, as a click could come during one.
_SLOW_SECONDS = 1.5
_REMEMBERED = 2000


class Lookahead:
    """Runs steps that fill the cache. Only those of the page that was drawn last are kept."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._steps: dict[Hashable, Callable[[], object]] = {}
        self._done: LRUCache[Hashable, bool] = LRUCache(_REMEMBERED)
        self._pages_running, self._idle_from, self._is_closed = 0, 0.0, False

    def start(self) -> None:
        threading.Thread(target=self._work, name="lookahead", daemon=True).start()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()

    def offer(self, steps: Mapping[Hashable, Callable[[], object]]) -> None:
        """Each step has a key, under which it is run only once."""
        with self._changed:
            self._steps = {key: step for key, step in steps.items() if key not in self._done}

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Begin no step while a page is being computed."""
        with self._changed:
            self._pages_running += 1
        try:
            yield
        finally:
            with self._changed:
                self._pages_running -= 1
                self._idle_from = time.monotonic() + _REST_SECONDS
                self._changed.notify()

    def _work(self) -> None:
        while step := self._next():
            started = time.monotonic()
            with suppress(Exception):  # A visitor who asks for that view is told.
                step()
            if time.monotonic() - started > _SLOW_SECONDS:
                self.offer({})

    def _next(self) -> Callable[[], object] | None:
        with self._changed:
            while not self._is_closed:
                if self._pages_running or not self._steps:
                    self._changed.wait()
                elif (rest := self._idle_from - time.monotonic()) > 0:
                    self._changed.wait(rest)
                else:
                    self._done[key := next(iter(self._steps))] = True
                    return self._steps.pop(key)
        return None
