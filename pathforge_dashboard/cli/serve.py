"""``serve``: run the dashboard."""

import os
import socket
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

import click

from pathforge_core.model.options import with_flags
from pathforge_core.model.problem import InputError
from pathforge_core.runtime.background import Background
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli.options import open_workspace, opens_path
from pathforge_dashboard.server.access import Access, is_loopback, split_public_url
from pathforge_dashboard.server.tokens import new_token, open_in_browser, saved_token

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
@click.option("--share", is_flag=True, help="Listen on the network, behind a new token.")
@click.option(
    "--host", metavar="H", help="The address to listen on. A non-local one needs a token."
)
@click.option(
    "--token",
    metavar="T",
    envvar="PATHFORGE_DASHBOARD_TOKEN",
    show_envvar=True,
    help="The secret that visitors must present. By default, a random one is kept for PATH.",
)
@click.option("--no-token", is_flag=True, help="On loopback, let in every account of this machine.")
@click.option("--base-path", default="", metavar="P", help="Serve under /P, as behind a proxy.")
@click.option("--public-url", metavar="URL", help="The address behind a proxy, as on JupyterHub.")
def serve(
    workspace: Workspace,
    port: int | None,
    no_browser: bool,
    share: bool,
    host: str | None,
    token: str | None,
    no_token: bool,
    base_path: str,
    public_url: str | None,
) -> None:
    """Open the dashboard. This is the default command."""
    address = host or (_EVERYWHERE[0] if share else _LOOPBACK)
    is_shared = share or bool(public_url)
    secret = _token(workspace, address, token, no_token=no_token, is_shared=is_shared)
    access = _access(address, secret, base_path)
    access = _behind_proxy(access, public_url) if public_url else access
    port = _free_port(address, port)

    from streamlit.web.cli import main as streamlit

    from pathforge_dashboard.server import hosting

    def announce() -> None:
        _announce(access, address, port, is_token_given=token is not None)
        if not no_browser:
            open_in_browser(access.link(_LOOPBACK if address in _EVERYWHERE else address, port))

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
        workspace = open_workspace(given)
        token = _token(workspace, address, given["token"], no_token=given["no_token"])
    except (click.ClickException, InputError) as error:
        raise SystemExit(with_flags(f"Error: {error}")) from None
    access = _access(address, token, get_option("server.baseUrlPath"))

    def announce() -> None:
        _announce(access, address, get_option("server.port"), is_token_given=bool(given["token"]))

    return Host(workspace, Background(workspace.refresh), access, announce)


def _announce(access: Access, address: str, port: int, *, is_token_given: bool) -> None:
    """Print the link, or exit if that fails: the server would log an exception as a crash."""
    # Output often ends up in a log, so a token that the user already has is not repeated.
    shown = replace(access, token="YOUR_TOKEN") if is_token_given else access
    try:
        out.write_line(f"Dashboard: {shown.link(access.public_name or address, port)}")
    except click.ClickException as error:
        error.show()
        os._exit(1)
    except BrokenPipeError:
        os._exit(1)
    if access.public_name and not access.public_origin:
        out.say("Anyone with this link can see the results. Traffic is not encrypted.")


def _token(
    workspace: Workspace,
    address: str,
    given: str | None,
    *,
    no_token: bool,
    is_shared: bool = False,
) -> str | None:
    """Return the user's own token, a new one for sharing, or else the one kept for the folder."""
    if no_token and (is_shared or given or not is_loopback(address)):
        raise click.UsageError(
            "--no-token works on loopback only, and not with --share, --public-url or a token."
        )
    if given is not None and not given.strip():
        raise click.UsageError("The token is blank.")
    if given or is_shared:
        return given or new_token()
    if not is_loopback(address):
        raise click.UsageError(f"Others can reach {address}, so it needs --token, or --share.")
    return None if no_token else saved_token(workspace.path)


def _access(address: str, token: str | None, base_path: str) -> Access:
    name = socket.gethostname() if address in _EVERYWHERE else address
    return Access(token, "" if is_loopback(address) else name, base_path.strip("/"))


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
