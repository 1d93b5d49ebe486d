"""``--public-url``, through nginx on loopback, as JupyterHub and Open OnDemand would pass it on."""

from contextlib import contextmanager
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from tests.browser.driver import copied_link, free_port, go, served
from tests.browser.test_gate import TOKEN, WEBSOCKET, get, nginx_serving
from tests.builders import small_project
from tests.conftest import cli

BASE = "/user/ada/proxy/8501"


@contextmanager
def proxied(folder, *, strips, host, base=BASE):
    small_project(folder / "project")
    public = f"http://localhost:{(port := free_port())}{base}"
    with served(folder / "project", "--public-url", public, "--token", TOKEN) as server:
        site = f"""server {{ listen 127.0.0.1:{port}; access_log off; location "{unquote(base)}/" {{
            proxy_pass {server.url}{"/" * strips}; proxy_http_version 1.1;
            proxy_set_header Host {host};
            proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection "upgrade"; }} }}"""
        with nginx_serving(site, port, folder):
            yield public, server


@pytest.mark.parametrize(
    ("base", "strips", "host"),
    [
        (BASE, True, "$http_host"),
        (BASE, False, "$proxy_host"),
        ("/user/ada@uni.example/proxy/8501", True, "$http_host"),
        ("/user/ad%C3%A1%40uni.example/proxy/8501", False, "$http_host"),
        ("/rnode/c7.hpc.example/8501", True, "c7.hpc.example:8501"),
    ],
)
def test_pages_pictures_and_links_work_through_the_proxy(tmp_path, fresh_page, base, strips, host):
    with proxied(tmp_path, strips=strips, host=host, base=base) as (public, server):
        assert fresh_page(f"{public}/labels").response.status == 401
        page = fresh_page(f"{public}/labels?k=3&token={TOKEN}")
        expect(page.get_by_text("Weakest by Precision@3")).to_be_visible()
        go(page, "Queries")
        link = copied_link(page)
        assert link.startswith(f"{public}/queries?")
        expect(fresh_page(link).locator(".pf-card")).to_have_count(24)
        go(page, "Runs")
        go(page, "Confusion")
        expect(page.locator(".hm image")).to_be_visible()
        assert page.url == f"{public}/confusion?k=3"
        assert f"{public}/?token=YOUR_TOKEN" in server.log.read_text()


@pytest.mark.parametrize(("given", "opened"), [("@", "%40"), ("%40", "@")])
def test_a_user_name_may_be_opened_in_its_other_spelling(tmp_path, fresh_page, given, opened):
    base = f"/user/ada{given}uni.example/proxy/8501"
    with proxied(tmp_path, strips=True, host="$http_host", base=base) as (public, _):
        page = fresh_page(f"{public.replace(given, opened)}/labels?k=3&token={TOKEN}")
        expect(page.get_by_text("Weakest by Precision@3")).to_be_visible()


def test_only_the_node_in_the_address_is_admitted(tmp_path):
    small_project(tmp_path)
    public = "https://ondemand.example/rnode/C7.hpc.example/8501/"
    with served(tmp_path, "--public-url", public, "--token", TOKEN) as server:
        hosts = ("c7.hpc.example:8501", "c8.hpc.example:8501", "hpc.example:8501", "rnode")
        found = [get(server, f"/?token={TOKEN}", Host=host).status for host in hosts]
        assert found == [303, 403, 403, 403]


def test_no_other_host_or_origin_is_admitted(tmp_path):
    small_project(tmp_path)
    with served(tmp_path, "--public-url", f"https://hub.example:443{BASE}/", "--token", TOKEN) as s:
        page, own = f"{BASE}/?token={TOKEN}", {"Host": "hub.example"}
        admitted = get(s, page, **own)
        assert "Secure" in admitted.getheader("Set-Cookie")
        assert get(s, page, Host="other.example").status == 403
        socket = {**WEBSOCKET, **own, "Cookie": admitted.getheader("Set-Cookie").partition(";")[0]}
        origins = ("https://hub.example", "http://hub.example", "https://other.example", s.url)
        found = [get(s, "/_stcore/stream", **socket, Origin=each).status for each in origins]
        assert found == [101, 403, 403, 403]


@pytest.mark.parametrize(
    "options",
    [("hub.example/x",), ("https://hub.example/x?a=1",), ("https://h/x", "--base-path", "y")],
)
def test_an_address_that_cannot_be_served_is_refused(tmp_path, options):
    assert "--public-url" in cli("serve", tmp_path, "--public-url", *options, exit_code=2).stderr
