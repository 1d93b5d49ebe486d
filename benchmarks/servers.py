"""Starting servers on loopback, and visiting one as a browser would but without drawing."""

import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Subprotocol


@dataclass(frozen=True)
class Server:
    address: str
    pid: int

    def connect(self) -> ClientConnection:
        url, protocols = f"ws://{self.address}/_stcore/stream", [Subprotocol("streamlit")]
        return connect(url, subprotocols=protocols, max_size=None, proxy=None, open_timeout=120)


@contextmanager
def serving(command: Sequence[str], port_flag: str) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with subprocess.Popen([*command, f"{port_flag}={port}"], stdout=subprocess.DEVNULL) as process:
        try:
            for _ in range(1200):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield Server(f"127.0.0.1:{port}", process.pid)
        finally:
            process.terminate()


def page_text(connection: ClientConnection, page: str = "", query: str = "") -> str:
    """Run a page, and return all that its text and progress elements say."""
    request = BackMsg()
    request.rerun_script.page_name, request.rerun_script.query_string = page, query
    connection.send(request.SerializeToString())
    said: list[str] = []
    while True:
        message = ForwardMsg.FromString(bytes(connection.recv(timeout=300, decode=False)))
        if message.WhichOneof("type") == "script_finished":
            return "\n".join(said)
        element = message.delta.new_element
        said += [element.html.body, element.markdown.body, element.progress.text]
        assert element.WhichOneof("type") != "exception"


def wait_until_scored(server: Server) -> None:
    with server.connect() as connection:
        for _ in range(200):
            if "the bootstrap resamples" in page_text(connection):
                return
            time.sleep(5)
    raise TimeoutError("The runs were never all scored.")
