"""A real server on loopback, and a real Chromium to visit it."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

COMMAND = (sys.executable, "-m", "pathforge_dashboard")

expect.set_options(timeout=30_000)


@dataclass
class Server:
    url: str
    port: int
    log: Path

    def printed_link(self):
        for _ in range(600):
            if found := re.search(r"Dashboard: (\S+)\n", self.log.read_text()):
                return found[1]
            time.sleep(0.1)
        raise AssertionError(self.log.read_text())


def launch(playwright):
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    return playwright.chromium.launch(executable_path=next(found, None))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def listening(command, port, *, cwd=None, env=None):
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(
            list(map(str, command)), stdout=log, stderr=log, cwd=cwd, env=os.environ | (env or {})
        )
        try:
            for _ in range(600):
                assert process.poll() is None, Path(log.name).read_text()
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield Server(f"http://127.0.0.1:{port}", port, Path(log.name))
        finally:
            process.terminate()
            process.wait(30)


def served(*arguments, command=COMMAND, has_token=False, **process):
    """Serve without a token, unless ``has_token`` or the arguments ask for one."""
    port = free_port()
    if not (has_token or {"--token", "--share", "--public-url"}.intersection(arguments)):
        arguments = (*arguments, "--no-token")
    return listening([*command, *arguments, "--port", port, "--no-browser"], port, **process)


def query_of(page):
    return parse_qs(urlsplit(page.url).query)


def idle(page):
    """Wait until the page has been drawn and nothing more is on its way."""
    expect(page.locator("h1")).to_be_visible()
    busy = page.locator("[data-test-script-state=running], [data-testid=stSkeleton]")
    busy = busy.or_(page.get_by_text("Computing...")).or_(page.get_by_role("progressbar"))
    for _ in range(3):
        expect(busy).to_have_count(0)
        page.wait_for_timeout(150)


def choose(page, label, option):
    page.get_by_role("combobox", name=label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()
    idle(page)


def go(page, title):
    page.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
    expect(page.locator("h1")).to_have_text(title)
    idle(page)


def click_on(page, locator):
    """Click where an element is drawn, though another lies on top of it."""
    box = locator.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x + 3, y + 3)
    page.wait_for_timeout(200)
    page.mouse.click(x + 3, y + 3)
    idle(page)


def tick_row(page, row):
    page.get_by_role("checkbox").nth(row).click()
    page.wait_for_timeout(400)
    idle(page)


def copied_link(page):
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_text("Copied.")).to_be_visible()
    return page.get_by_label("Link", exact=True).input_value()
