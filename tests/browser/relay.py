"""A slow connection to a server: a TCP relay on loopback that holds all data back for a while."""

import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from queue import SimpleQueue


@contextmanager
def delayed(server, seconds):
    """Yield an address that reaches ``server`` with this delay in each direction."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", server.port)) as upstream:
                _start(_forward, upstream, self.request, seconds)
                _forward(self.request, upstream, seconds)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as relay:
        relay.daemon_threads = True
        _start(relay.serve_forever)
        try:
            yield f"http://127.0.0.1:{relay.server_address[1]}"
        finally:
            relay.shutdown()


def _start(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


def _forward(source, target, seconds):
    """Reading goes on while earlier data waits, so the delay does not limit the bandwidth."""
    waiting = SimpleQueue()

    def read():
        with suppress(OSError):
            while data := source.recv(2**16):
                waiting.put((time.monotonic() + seconds, data))
        waiting.put(None)

    _start(read)
    with suppress(OSError):
        for due, data in iter(waiting.get, None):
            time.sleep(max(0, due - time.monotonic()))
            target.sendall(data)
        target.shutdown(socket.SHUT_RDWR)
