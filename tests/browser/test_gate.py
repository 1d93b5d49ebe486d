"""The token and the Host check, against real servers on loopback."""

import http.client
import re
import shutil
import subprocess
import time
from http.cookies import SimpleCookie
from pathlib import Path
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from pathforge_dashboard.cli.serve import host_from_arguments
from pathforge_dashboard.server.tokens import saved_token
from tests.browser.driver import (
    COMMAND,
    copied_link,
    free_port,
    go,
    idle,
    listening,
    query_of,
    served,
)
from tests.builders import small_project
from tests.conftest import REPOSITORY, cli, unavailable
from tests.pages import serve

TOKEN = "s3cret-token"
WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    small_project(folder := tmp_path_factory.mktemp("project"))
    return folder


@pytest.fixture(scope="module")
def guarded(project):
    with served(project, has_token=True, env={"PATHFORGE_DASHBOARD_TOKEN": TOKEN}) as server:
        yield server


def get(server, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    try:
        connection.request("GET", path, headers=headers)
        return connection.getresponse()
    finally:
        connection.close()


def cookie_of(response):
    (morsel,) = SimpleCookie(response.headers["Set-Cookie"]).values()
    return morsel


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/queries",
        "/_picture?source=a&sample=s00",
        "/media/a.jpg",
        "/_stcore/metrics",
        "/_stcore/health",
        "/?token=",
        "/?token=s3cret",
        "/?token=%C3%A9",
    ],
)
def test_everything_is_refused_without_the_token(guarded, path):
    assert get(guarded, path).status == 401


def test_the_token_sets_a_cookie_and_leaves_the_url(guarded):
    response = get(guarded, f"/labels?run=a&token={TOKEN}&run=b%26c")
    assert response.status == 303
    assert (
        urljoin("http://h/labels", response.headers["Location"])
        == "http://h/labels?run=a&run=b%26c"
    )
    cookie = cookie_of(response)
    assert (cookie["httponly"], cookie["samesite"].lower()) == (True, "lax")
    assert get(guarded, "/_stcore/metrics", Cookie=f"{cookie.key}={cookie.value}").status == 200
    assert get(guarded, "/", Cookie=f"{cookie.key}={cookie.value[::-1]}").status == 401
    assert TOKEN not in response.headers["Set-Cookie"] + guarded.log.read_text()


def test_the_websocket_needs_the_cookie_and_its_own_origin(guarded):
    cookie = cookie_of(get(guarded, f"/?token={TOKEN}"))
    signed_in = WEBSOCKET | {"Cookie": f"{cookie.key}={cookie.value}"}
    assert get(guarded, "/_stcore/stream", **WEBSOCKET).status == 403
    assert get(guarded, "/_stcore/stream", **signed_in, Origin=guarded.url).status == 101
    assert get(guarded, "/_stcore/stream", **signed_in, Origin="http://127.0.0.1:9").status == 403


def test_a_download_is_refused_to_others(guarded, fresh_page):
    page = fresh_page(f"{guarded.url}/?token={TOKEN}")
    idle(page)
    page.get_by_role("button", name="Download").first.click()
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert get(guarded, download.value.url.removeprefix(guarded.url)).status == 401


def test_without_a_token_a_foreign_host_header_is_refused(project):
    with served(project) as server:
        for path in ("/", "/media/a.jpg", "/_stcore/metrics"):
            assert get(server, path, Host="rebound.example").status == 403
            assert get(server, path, Host="127.0.0.1.rebound.example:80").status == 403
        assert get(server, "/_stcore/stream", **WEBSOCKET, Host="rebound.example").status == 403
        assert get(server, "/", Host="localhost:9000").status == 200


def test_share_prints_a_link_with_a_random_token(project):
    with served(project, "--share", "--host", "127.0.0.1") as server:
        assert get(server, "/").status == 401
        (query,) = re.findall(r"/\?token=\S{32}", server.printed_link())
        assert saved_token(project) not in query
        assert get(server, query).status == 303


def test_the_default_server_keeps_its_token_so_that_a_bookmark_outlives_a_restart(
    project, chromium
):
    port = free_port()
    command = [*COMMAND, project, "--port", port, "--no-browser"]
    with listening(command, port) as server, chromium.new_context() as browser:
        for path in ("/", "/queries", "/media/a.jpg", "/_stcore/metrics"):
            assert get(server, path).status == 401
        assert get(server, "/_stcore/stream", **WEBSOCKET).status == 403
        browser.new_page().goto(link := server.printed_link())
        lasting = [cookie for cookie in browser.cookies() if cookie["expires"] > 0]
    with listening(command, port) as server, chromium.new_context() as browser:
        assert server.printed_link() == link
        browser.add_cookies(lasting)
        (page := browser.new_page()).goto(f"{server.url}/labels?k=3")
        expect(page.get_by_text("Weakest by Precision@3")).to_be_visible()


def test_a_link_without_the_token_asks_for_it_and_then_shows_its_view(guarded, fresh_page):
    page = fresh_page(f"{guarded.url}/labels?k=3&note=%22%3E%3Cb%3Ex")
    expect(page.locator("b")).to_have_count(0)
    page.get_by_label("Token").fill("wrong")
    page.get_by_role("button", name="Open").click()
    expect(page.get_by_role("heading")).to_have_text("This is not the dashboard's token")
    page.get_by_label("Token").fill(TOKEN)
    page.get_by_role("button", name="Open").click()
    expect(page.get_by_text("Weakest by Precision@3")).to_be_visible()
    assert query_of(page) == {"k": ["3"], "note": ['"><b>x']}


def test_the_browser_is_opened_by_a_private_file_and_not_given_the_token(
    project, fresh_page, tmp_path
):
    (browser := tmp_path / "browser").write_text(
        f'#!/bin/sh\necho "$@" > {tmp_path}/part && mv {tmp_path}/part {tmp_path}/arguments\n'
    )
    browser.chmod(0o700)
    port, env = free_port(), {"BROWSER": str(browser), "HOME": str(tmp_path)}
    with listening([*COMMAND, project, "--port", port], port, env=env) as server:
        token = server.printed_link().partition("token=")[2]
        for _ in range(300):
            if (tmp_path / "arguments").exists():
                break
            time.sleep(0.1)
        opened = (tmp_path / "arguments").read_text().strip()
        assert token not in opened
        assert Path(opened.removeprefix("file://")).stat().st_mode & 0o077 == 0
        expect(fresh_page(opened).get_by_role("heading", name="Runs")).to_be_visible()


@pytest.mark.parametrize(
    "options",
    ["--share", "--host 0.0.0.0", "--token a", "--public-url https://hub.example/a/"],
)
def test_no_token_is_for_loopback_alone(project, options):
    assert "loopback only" in cli(project, "--no-token", *options.split(), exit_code=2).stderr


def test_no_host_but_loopback_starts_without_a_token(project, monkeypatch):
    assert "--token" in cli(project, "--host", "0.0.0.0", exit_code=2).stderr
    monkeypatch.setattr(
        "streamlit.get_option", {"server.address": "0.0.0.0", "server.baseUrlPath": ""}.get
    )
    with pytest.raises(SystemExit, match="--token"):
        host_from_arguments([str(project)])


def test_streamlit_never_looks_up_this_machines_address(project, monkeypatch):
    from streamlit.web.server.server_util import is_url_from_allowed_origins

    monkeypatch.setattr("socket.socket", lambda *_, **__: pytest.fail("A socket was opened."))
    serve(project)
    assert not is_url_from_allowed_origins("http://elsewhere.example")


def nginx_serving(site, port, folder):
    if not (nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        unavailable("nginx is not installed.")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {folder};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ {scratch} {site} }}"
    )
    return listening([nginx, "-e", "stderr", "-c", folder / "nginx.conf"], port)


def test_behind_nginx_with_tls_under_a_base_path(project, fresh_page, tmp_path):
    certificate = (
        f"req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout {tmp_path}/key.pem"
    )
    subprocess.run(
        ["openssl", *certificate.split(), "-out", tmp_path / "cert.pem"],
        check=True,
        capture_output=True,
    )
    (site,) = re.findall(
        r"```nginx\n(.*?)```", (REPOSITORY / "docs/guides/sharing.md").read_text(), re.DOTALL
    )
    port = free_port()
    with served(project, "--token", TOKEN, "--base-path", "pathforge") as server:
        site = site.replace("443", f"127.0.0.1:{port}").replace(":8501", f":{server.port}")
        with nginx_serving(site.replace("/etc/ssl/dashboard", str(tmp_path)), port, tmp_path):
            base = f"https://127.0.0.1:{port}/pathforge"
            assert fresh_page(f"{base}/labels", ignore_https_errors=True).response.status == 401
            page = fresh_page(f"{base}/labels?k=3&token={TOKEN}", ignore_https_errors=True)
            expect(page.get_by_text("Weakest by Precision@3")).to_be_visible()
            assert page.url == f"{base}/labels?k=3"
            go(page, "Queries")
            link = copied_link(page)
            assert link.startswith(f"{base}/queries?")
            expect(fresh_page(link, ignore_https_errors=True).locator(".pf-card")).to_have_count(24)
            assert next(c for c in page.context.cookies() if "pathforge" in c["name"])["secure"]
