"""Making and keeping tokens, and handing one to the browser where no other account can see it."""

import atexit
import hashlib
import html
import os
import secrets
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from platformdirs import user_state_path

#: Long enough for a browser to start and read the page that leads it to the dashboard.
_LAUNCH_SECONDS = 30


def new_token() -> str:
    return secrets.token_urlsafe(24)


def saved_token(served: Path) -> str:
    """Return the token that is kept for a served folder or file, and make it the first time.

    A token that another account could have read is replaced. If none can be saved, as in a
    read-only home folder, the new one lasts until the server stops.
    """
    name = hashlib.sha256(os.fsencode(served.resolve())).hexdigest()
    file = user_state_path("pathforge-dashboard") / "tokens" / name
    with suppress(OSError, ValueError):
        if _is_private(file) and (token := file.read_text("ascii").strip()):
            return token
    token = new_token()
    with suppress(OSError):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _private_file(token, file.parent).replace(file)
    return token


def open_in_browser(link: str) -> None:
    """Open a link by way of a private file, because every account can read a command line.

    The file is in the home folder, as a sandboxed browser may read no temporary or hidden one.
    """
    redirect = f'<!doctype html><meta http-equiv="refresh" content="0; url={html.escape(link)}">'
    with suppress(OSError):
        page = _private_file(redirect, Path.home() if os.access(Path.home(), os.W_OK) else None)
        remove = partial(page.unlink, missing_ok=True)
        atexit.register(remove)
        _later(_LAUNCH_SECONDS, remove)
        _later(0.5, lambda: webbrowser.open(page.as_uri()) or remove())


def _private_file(text: str, folder: Path | None) -> Path:
    descriptor, name = tempfile.mkstemp(".html", "pathforge-dashboard-", folder)
    with open(descriptor, "w", encoding="utf-8") as file:
        file.write(text)
    return Path(name)


def _is_private(file: Path) -> bool:
    """Windows has no such modes, and keeps a user's folders from other accounts by itself."""
    status = file.stat()
    return sys.platform == "win32" or (status.st_uid == os.getuid() and not status.st_mode & 0o077)


def _later(seconds: float, action: Callable[[], object]) -> None:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
