"""``demo``: write the synthetic project to a folder."""

from pathlib import Path

import click

from pathforge_dashboard.cli import output as out


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def demo(folder: Path) -> None:
    """Write a synthetic project in PathForge's format into DIR, which must be new or empty."""
    from pathforge_core.demo.store import create_demo

    click.echo("Drawing and searching the synthetic slides, which takes about 10 s.", err=True)
    try:
        config = create_demo(folder)
    except OSError as error:
        raise click.FileError(str(folder), error.strerror) from error
    out.write_line(str(config))
