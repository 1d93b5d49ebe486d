"""``serve``: run the dashboard."""

import os
import secrets
import socket
import threading
import webbrowser
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

import click

from pathforge_core.model.problem import InputError
from pathforge_core.runtime.background import Background
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli.options import open_workspace, opens_path
from pathforge_dashboard.server.access import Access, is_loopback, split_public_url

if TYPE_CHECKING:
    from pathforge_dashboard.server.hosting import Host

_USUAL_PORTS = range(8501, 8601)
_LOOPBACK, _EVERYWHERE = "127.0.0.1", ("0.0.0.0", "::")


@click.command()
@opens_path
@click.option(
    "--port", type=click.IntRange(1, 65535), help="The default is the first free one from 8501."
)
@click.option("--no-browser", is_flag=True, help="Print the link without opening it.")
@click.option("--share", is_flag=True, help="Listen on the network, behind a random token.")
@click.option(
    "--host", metavar="H", help="The address to listen on. A non-local one needs a token."
)
@click.option(
    "--token",
    metavar="T",
    envvar="PATHFORGE_DASHBOARD_TOKEN",
    show_envvar=True,
    help="The secret that visitors must present.",
)
@click.option("--base-path", default="", metavar="P", help="Serve under /P, as behind a proxy.")
@click.option("--public-url", metavar="URL", help="The address behind a proxy, as on JupyterHub.")
def serve(
    workspace: Workspace,
    port: int | None,
    no_browser: bool,
    share: bool,
    host: str | None,
    token: str | None,
    base_path: str,
    public_url: str | None,
) -> None:
    """Open the dashboard. This is the default command."""
    address = host or (_EVERYWHERE[0] if share else _LOOPBACK)
    secret = token or (secrets.token_urlsafe(24) if share or public_url else None)
    access = _access(address, secret, base_path)
    access = _behind_proxy(access, public_url) if public_url else access
    port = _free_port(address, port)

    from streamlit.web.cli import main as streamlit

    from pathforge_dashboard.server import hosting

    def link(name: str, secret: str | None) -> str:
        path = f"{access.link_path}/".lstrip("/")
        name = f"[{name}]" if ":" in name else name
        origin = access.public_origin or f"http://{name}:{port}"
        return f"{origin}/{path}{f'?token={secret}' if secret else ''}"

    def announce() -> None:
        secret = access.token and quote(access.token, safe="")
        # Output often ends up in a log, so a token that the user already has is not repeated.
        _print_link(link(access.public_name or address, "YOUR_TOKEN" if token else secret))
        if access.public_name and not access.public_origin:
            out.say("Anyone with this link can see the results. Traffic is not encrypted.")
        if not no_browser:
            local_link = link(_LOOPBACK if address in _EVERYWHERE else address, secret)
            threading.Timer(0.5, webbrowser.open, [local_link]).start()

    out.report(workspace.catalog.problems)
    hosting.install(hosting.Host(workspace, Background(workspace.refresh), access, announce))
    flags = {
        "server.address": address,
        "server.port": port,
        "server.baseUrlPath": access.base_path,
        "logger.hideWelcomeMessage": "true",
    }
    streamlit(["run", str(_app_file()), *(f"--{name}={value}" for name, value in flags.items())])


def host_from_arguments(arguments: list[str]) -> "Host":
    """Parse the arguments after ``streamlit run app.py --``. Streamlit chooses the address."""
    from streamlit import get_option

    from pathforge_dashboard.server.hosting import Host

    try:
        given = serve.make_context("app.py", arguments).params
        if any(given[name] for name in ("port", "share", "host", "base_path", "public_url")):
            raise click.UsageError("Under streamlit run, use its own --server options for this.")
        address = get_option("server.address") or _EVERYWHERE[0]
        access = _access(address, given["token"], get_option("server.baseUrlPath"))
        workspace = open_workspace(given)
    except (click.ClickException, InputError) as error:
        raise SystemExit(f"Error: {error}") from None
    return Host(workspace, Background(workspace.refresh), access)


def _print_link(link: str) -> None:
    """Print the link, or exit if that fails: the server would log an exception as a crash."""
    try:
        out.write_line(f"Dashboard: {link}")
    except click.ClickException as error:
        error.show()
        os._exit(1)
    except BrokenPipeError:
        os._exit(1)


def _access(address: str, token: str | None, base_path: str) -> Access:
    if token is not None and not token.strip():
        raise click.UsageError("The token is blank.")
    if is_loopback(address):
        return Access(token, "", base_path.strip("/"))
    if token is None:
        raise click.UsageError(f"Others can reach {address}, so it needs --token, or --share.")
    return Access(
        token, socket.gethostname() if address in _EVERYWHERE else address, base_path.strip("/")
    )


def _behind_proxy(access: Access, public_url: str) -> Access:
    try:
        origin, path = split_public_url(public_url)
    except ValueError as error:
        raise click.UsageError(f"--public-url is no address to serve: {error}.") from error
    if access.base_path not in ("", path, unquote(path)):
        raise click.UsageError("--public-url sets the base path, so leave out --base-path.")
    return replace(access, base_path=unquote(path), public_origin=origin, public_path=path)


def _app_file() -> Path:
    """Find app.py: at the top of a checkout, or inside the package in an installed wheel."""
    package = Path(__file__).parents[1]
    packaged = package / "_app" / "app.py"
    return packaged if packaged.exists() else package.parent / "app.py"


def _free_port(address: str, wanted: int | None) -> int:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    for port in [wanted] if wanted else _USUAL_PORTS:
        try:
            socket.create_server((address, port), family=family).close()
        except OSError as error:
            reason = error.strerror
        else:
            return port
    raise click.ClickException(f"Cannot listen on {address}:{port}: {reason}. Try another --port.")
