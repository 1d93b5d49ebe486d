"""``serve``: run the dashboard."""

import socket
import threading
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pathforge_core.project.background import Background
from pathforge_core.project.workspace import Workspace
from pathforge_core.types.problem import InputError
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli.options import open_workspace, opens_path

if TYPE_CHECKING:
    from pathforge_dashboard.web.hosting import Host

_USUAL_PORTS = range(8501, 8601)


@click.command()
@opens_path
@click.option(
    "--port", type=click.IntRange(1, 65535), help="The default is the first free one from 8501."
)
@click.option("--no-browser", is_flag=True, help="Print the link without opening it.")
def serve(workspace: Workspace, port: int | None, no_browser: bool) -> None:
    """Open the dashboard. This is the default command."""
    from streamlit.web.cli import main as streamlit

    from pathforge_dashboard.web import hosting

    address = "127.0.0.1"
    port = _free_port(address, port)
    link = f"http://{address}:{port}/"

    def announce() -> None:
        click.echo(f"Dashboard: {link}")
        if not no_browser:
            threading.Timer(0.5, webbrowser.open, [link]).start()

    out.report(workspace.catalog.problems)
    hosting.install(hosting.Host(workspace, Background(workspace), announce))
    flags = {"server.address": address, "server.port": port, "logger.hideWelcomeMessage": "true"}
    streamlit(["run", str(_app_file()), *(f"--{name}={value}" for name, value in flags.items())])


def host_from_arguments(arguments: list[str]) -> "Host":
    """Read what follows ``streamlit run app.py --``."""
    from pathforge_dashboard.web.hosting import Host

    try:
        workspace = open_workspace(serve.make_context("app.py", arguments).params)
    except (click.ClickException, InputError) as error:
        raise SystemExit(f"Error: {error}") from None
    return Host(workspace, Background(workspace))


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
