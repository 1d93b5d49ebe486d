"""The ``pathforge-dashboard`` command. Each subcommand imports slow modules only when it runs."""

import os
from typing import Any

import click

from pathforge_core.model.failures import explained
from pathforge_core.model.options import with_flags
from pathforge_core.model.problem import InputError
from pathforge_core.runtime.parallel import WorkerError
from pathforge_core.version import VERSION
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli.check import check
from pathforge_dashboard.cli.classify import classify
from pathforge_dashboard.cli.compare import compare
from pathforge_dashboard.cli.counts import counts
from pathforge_dashboard.cli.demo import demo
from pathforge_dashboard.cli.export import export
from pathforge_dashboard.cli.layout import layout
from pathforge_dashboard.cli.metrics import metrics
from pathforge_dashboard.cli.report import report
from pathforge_dashboard.cli.runs import runs
from pathforge_dashboard.cli.serve import serve
from pathforge_dashboard.cli.table import table
from pathforge_dashboard.cli.thresholds import thresholds

#: Commands whose names are also common names for a results folder.
_ALSO_FOLDERS = ("runs", "table", "counts", "export", "layout")


def _means_the_folder(args: list[str]) -> bool:
    """Return whether the arguments are a valid call of ``serve``, the first being its PATH."""
    try:
        parser = serve.make_parser(click.Context(serve))
        _, others, _ = parser.parse_args(list(args))
    except click.UsageError:
        return False
    return os.path.exists(args[0]) and not others and "--help" not in args


class _Commands(click.Group):
    """Runs ``serve`` when no command is named, and turns bad input into a message."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        """Report a system failure, such as a full disk, in one line instead of a traceback."""
        try:
            return super().main(*args, **kwargs)
        except OSError as error:
            out.drop_unwritten()
            out.say(f"Error: {error}")
        except MemoryError as error:
            out.say(f"Error: {explained(error)}")
        raise SystemExit(1)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = args and args[0] in (*self.commands, "-h", "--help", "--version")
        is_served = not named or (args[0] in _ALSO_FOLDERS and _means_the_folder(args))
        return super().parse_args(ctx, ["serve", *args] if is_served else args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, WorkerError) as error:
            raise click.ClickException(with_flags(str(error))) from error


@click.group(
    cls=_Commands,
    commands=[
        serve,
        runs,
        table,
        metrics,
        classify,
        thresholds,
        counts,
        compare,
        layout,
        check,
        report,
        export,
        demo,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(VERSION)
def main() -> None:
    """Rank runs, test whether their differences are significant, and see why samples fail.

    PATH is a PathForge project, study or plan, a folder of those, a PathForge config, one run
    folder, a table of hits, a classifier's predictions, or a season of IFCB bins. Without a
    command, PATH is served as a dashboard. Without PATH, a synthetic demo is used.
    """
