"""Sending a page's elements together. The browser renders the whole page anew for each batch."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.scriptrunner import get_script_run_ctx

#: A page that takes longer than this is sent as it comes, so that its spinner shows.
_PATIENCE_SECONDS = 0.4


@contextmanager
def in_one_batch() -> Iterator[None]:
    """Streamlit has no public way to do this, so it takes the place of the script's own sender."""
    context = get_script_run_ctx()
    assert context
    send, lock, held = context._enqueue, threading.Lock(), list[ForwardMsg]()

    def hold(message: ForwardMsg) -> None:
        with lock:
            (held.append if context._enqueue is hold else send)(message)

    def release() -> None:
        with lock:
            try:
                while held:
                    send(held.pop(0))
            finally:
                context._enqueue = send

    context._enqueue = hold
    (timer := threading.Timer(_PATIENCE_SECONDS, release)).start()
    try:
        yield
    finally:
        timer.cancel()
        release()
