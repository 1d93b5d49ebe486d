"""``layout``: how every file is read."""

import json
from pathlib import Path
from typing import Any

import click

from pathforge_core.formats.dashboard_file import FILE_NAMES
from pathforge_core.formats.layout_text import is_unedited
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli.options import open_workspace, prints, reads_path
from pathforge_dashboard.cli.overwriting import check_output


@click.command()
@reads_path
@prints("yaml", "json")
def layout(form: str | None, output: Path | None, **arguments: Any) -> None:
    """Print how every file is read, as a dashboard.yaml to edit. JSON lists each file's runs."""
    from pathforge_core.workspace.inventory import dashboard_text, inventory

    catalog = (workspace := open_workspace(arguments)).catalog
    if error := catalog.location.dashboard_file()[2]:
        raise click.ClickException(str(error.placed(catalog.location.base)))
    out.report(problem for problem in catalog.problems if problem.severity == "warning")
    if form == "json" or (not form and output and output.suffix.lower() == ".json"):
        check_output(workspace, output)
        entries = [entry._asdict() for entry in inventory(catalog)]
        out.write(f"{json.dumps(entries, indent=2)}\n".encode(), output)
        return
    if output and output.is_file() and not _is_replaceable(output):
        raise click.UsageError(
            f"-o would replace {output}, which holds more than an unedited layout. Nothing was "
            "written. Give -o another file."
        )
    out.write(dashboard_text(catalog).encode(errors="replace"), output)
    if output and (output.parent.resolve(), output.name) not in [
        (catalog.files.folder.resolve(), x) for x in FILE_NAMES
    ]:
        out.say(f"To use it, save it as {catalog.files.folder / FILE_NAMES[0]}.")


def _is_replaceable(file: Path) -> bool:
    text = file.read_text("utf-8", errors="replace")
    return not text.strip() or is_unedited(text)
