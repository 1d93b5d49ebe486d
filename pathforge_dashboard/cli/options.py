"""The arguments that several commands share."""

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import click

from pathforge_core.model.options import OPTIONS, Options, choices_of, flags_of
from pathforge_core.model.outcomes import AVERAGES
from pathforge_core.workspace.sources import metric_named
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli.overwriting import check_output

Command = Callable[..., None]

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
TABLE_FORMATS = ("table", "json", "csv", "xlsx", "docx", "markdown", "latex")

_BY_METAVAR = {"FILE": FILE, "DIR": FOLDER, "PATH": click.Path(exists=True, path_type=Path)}
_PATH = click.argument("path", required=False, type=_BY_METAVAR["PATH"])
_FOR_TABLE = [name for name, option in OPTIONS.items() if option.shapes_table]
_FOR_READING = [name for name in OPTIONS if name not in _FOR_TABLE]

AVERAGE = click.option(
    "--average",
    type=click.Choice(AVERAGES),
    help="Average over labels (macro) or samples (micro). The default is macro, except for "
    "metrics such as accuracy and NLL.",
)
SCHEDULER = click.option("--scheduler", metavar="ADDRESS", help="Do the work on this Dask cluster.")
SLICES = click.option(
    "--slice",
    "slices",
    metavar="COLUMN=VALUE",
    multiple=True,
    callback=lambda _, __, given: tuple(tuple(each.partition("=")[::2]) for each in given),
    help="Score only this subgroup; repeatable.",
)


def with_parameters(
    command: Command, parameters: Sequence[Callable[[Command], Command]]
) -> Command:
    """Add options and arguments to a command, in the order in which its help lists them."""
    for parameter in reversed(parameters):
        command = parameter(command)
    return command


def opens_path(command: Command) -> Command:
    """Add PATH and its reading options to a command, which then receives a ``workspace``."""

    @wraps(command)
    def opened(**arguments: Any) -> None:
        workspace = open_workspace(arguments)
        workspace.catalog.check_groups()
        check_output(workspace, arguments.get("output"))
        command(workspace, **arguments)

    return reads_path(opened)


def reads_path(command: Command) -> Command:
    """Add PATH and its reading options, which the command passes to ``open_workspace``."""
    return with_parameters(command, [_PATH, *map(_as_flag, _FOR_READING)])


def shapes_table(command: Command) -> Command:
    """Add the options that ``TableArguments.of`` takes."""
    return with_parameters(command, [*map(_as_flag, _FOR_TABLE), AVERAGE, SLICES])


def _as_flag(name: str) -> Callable[[Command], Command]:
    """Make the flag of a field of ``Options``."""
    option, flags = OPTIONS[name], flags_of(name)
    traits: dict[str, Any] = {"help": option.help, "default": None}
    if Options.model_fields[name].default == ():
        traits = {"help": f"{option.help} Repeatable.", "multiple": True}
    if choices := choices_of(name):
        traits["type"] = click.Choice(choices, case_sensitive=False)
    elif "/" not in flags[0]:
        kind = MetricName() if name == "metrics" else _BY_METAVAR.get(option.metavar)
        traits |= {"type": kind, "metavar": option.metavar}
    return click.option(*flags, name, **traits)


def open_workspace(arguments: dict[str, Any]) -> Workspace:
    """Open the workspace that ``arguments`` describe, and remove the used ones from the dict."""
    options = Options().merged(**{name: arguments.pop(name) for name in _FOR_READING})
    if (path := arguments.pop("path")) is None:
        from pathforge_core.demo.store import cached_demo

        click.echo("No PATH: using the synthetic demo, which takes 10 s the first time.", err=True)
        path = cached_demo()
    return Workspace(path, options)


def prints(*formats: str) -> Callable[[Command], Command]:
    """Add ``--format``, whose first choice is the default, and ``-o``."""
    choice = click.Choice(formats, case_sensitive=False)
    form = click.option("--format", "form", type=choice, help=f"The default is {formats[0]}.")
    target = click.Path(dir_okay=False, writable=True, path_type=Path)
    output = click.option("-o", "--output", type=target, help="Write to this file.")
    return lambda command: form(output(command))


def picks_runs(command: Command) -> Command:
    """Add the options that select runs, a baseline, an average and a subgroup."""
    options = (
        AVERAGE,
        click.option(
            "--run", "run_names", metavar="ID", multiple=True, help="A run to include; repeatable."
        ),
        click.option("--baseline", metavar="ID", help="The run to test the others against."),
        SLICES,
    )
    return with_parameters(command, options)


def holds_out(command: Command) -> Command:
    explanation = "Fit on 20% of each class and score the rest, unless the file has its own split."
    return click.option("--holdout", is_flag=True, help=explanation)(command)


class MetricName(click.ParamType[str]):
    name = "metric"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            key = metric_named(value)[1].key
        except ValueError as error:
            self.fail(str(error), param, ctx)
        # The prefix tells a trained model's saved metric from one that is recomputed.
        return f"val_{key}" if value.startswith("val_") else key
