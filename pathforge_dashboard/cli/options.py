"""The arguments that several commands share."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from pathforge_core.model.decisions import DECISION_RULES
from pathforge_core.model.options import LEVEL_CHOICES, REDUCTIONS, Options
from pathforge_core.model.outcomes import AVERAGES
from pathforge_core.model.rule import TASK_NAMES
from pathforge_core.model.scores import SCORE_KINDS
from pathforge_core.workspace.sources import metric_named
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli.overwriting import check_output

Command = Callable[..., None]

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
TABLE_FORMATS = ("table", "json", "csv", "xlsx", "docx", "markdown", "latex")

_INPUT = (
    click.argument("path", required=False, type=click.Path(exists=True, path_type=Path)),
    click.option("--config", type=FILE, help="The PathForge config that made the runs."),
    click.option(
        "--annotations",
        type=click.Path(exists=True, path_type=Path),
        help="True labels that replace the runs' own: a table or, for classifiers, a folder.",
    ),
    click.option("--label-column", metavar="NAME", help="The column of true labels or values."),
    click.option(
        "--prediction-column",
        "prediction_columns",
        metavar="NAME",
        multiple=True,
        help="The column of predicted labels or values. Repeat it to give one for each model.",
    ),
    click.option(
        "--confidence-column", metavar="NAME", help="The column of the prediction's confidence."
    ),
    click.option(
        "--ignore-label",
        "ignore_labels",
        metavar="VALUE",
        multiple=True,
        help="Leave out the samples with this true label; repeatable.",
    ),
    click.option("--id-column", metavar="NAME", help="The column of sample ids, or none."),
    click.option("--patient-column", metavar="NAME", help="The column of patient ids, or none."),
    click.option(
        "--split-column", metavar="NAME", help="The column that says train, val or test, or none."
    ),
    click.option("--fold-column", metavar="NAME", help="The column of folds, or none."),
    click.option("--artifacts-dir", type=FOLDER, help="PathForge's folder of HDF5 files."),
    click.option("--thumbnails", type=FOLDER, help="A folder of pictures named after the ids."),
    click.option(
        "--score-column",
        "score_columns",
        metavar="NAME",
        multiple=True,
        help="The column of a binary classifier's score. Repeat it to give one for each class, "
        "or for each model.",
    ),
    click.option(
        "--scores",
        type=click.Choice(SCORE_KINDS),
        help="The kind of scores. By default it is inferred.",
    ),
    click.option(
        "--positive-class",
        metavar="NAME",
        help="The positive one of two classes, which a single score is for unless the file shows "
        "otherwise. The default is a class such as 1 or yes, or else the rarer one.",
    ),
    click.option(
        "--class-names", type=FILE, help="A file with one class name per line, in score order."
    ),
    click.option(
        "--task",
        type=click.Choice(TASK_NAMES, case_sensitive=False),
        help="What the predictions are for. By default it is inferred for each file.",
    ),
    click.option("--time-column", metavar="NAME", help="The time to the event or to censoring."),
    click.option("--event-column", metavar="NAME", help="The column in which 1 is an event."),
    click.option("--censored-column", metavar="NAME", help="The column in which 1 is censored."),
    click.option("--risk-column", metavar="NAME", help="A survival model's score."),
    click.option(
        "--higher-is-longer/--higher-is-shorter",
        default=None,
        help="Whether a higher score means longer survival. By default its name decides.",
    ),
    click.option("--thresholds", type=FILE, help="A file of class thresholds to apply."),
    click.option(
        "--decision",
        type=click.Choice(DECISION_RULES, case_sensitive=False),
        help="The rule that turns scores and thresholds into a predicted label. The default is "
        "the rule in the threshold file, or else top.",
    ),
    click.option(
        "--pattern",
        metavar="TEXT",
        help='Which parts of a path are settings, as in "{method}/{cohort}/fold_{fold}.csv".',
    ),
    click.option("--class-map", type=FILE, help="A table that groups or renames classes."),
    click.option("--class-column", metavar="NAME", help="The class map's column of classes."),
    click.option("--group-column", metavar="NAME", help="The class map's column of groups."),
    click.option(
        "--level",
        type=click.Choice(LEVEL_CHOICES, case_sensitive=False),
        help="Aggregate scores by slide or by patient. By default each row is one sample.",
    ),
    click.option(
        "--reduce",
        type=click.Choice(REDUCTIONS, case_sensitive=False),
        help="How --level aggregates the scores. The default is mean.",
    ),
    click.option(
        "--combine-folds/--no-combine-folds",
        default=None,
        help="Pool a model's disjoint folds, and ensemble folds on the same samples.",
    ),
    click.option("--raw-dir", type=FOLDER, help="The folder of IFCB .hdr, .adc and .roi files."),
)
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
    return with_parameters(command, _INPUT)


def open_workspace(arguments: dict[str, Any]) -> Workspace:
    """Open the workspace that ``arguments`` describe, and remove the used ones from the dict."""
    options = Options(**{field.name: arguments.pop(field.name) for field in fields(Options)})
    if (path := arguments.pop("path")) is None:
        from pathforge_core.demo.store import cached_demo

        click.echo("No PATH: using the synthetic demo, which takes 10 s the first time.", err=True)
        path = cached_demo()
    return Workspace(path, options)


def prints(*formats: str) -> Callable[[Command], Command]:
    """Add ``--format``, whose first choice is the default, and ``-o``."""
    choice = click.Choice(formats, case_sensitive=False)
    form = click.option("--format", "form", type=choice, help=f"The default is {formats[0]}.")
    return lambda command: form(writes_file(command))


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


def writes_file(command: Command) -> Command:
    target = click.Path(dir_okay=False, writable=True, path_type=Path)
    return click.option("-o", "--output", type=target, help="Write to this file.")(command)


class MetricName(click.ParamType[str]):
    name = "metric"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            return metric_named(value)[1].key
        except ValueError as error:
            self.fail(str(error), param, ctx)
