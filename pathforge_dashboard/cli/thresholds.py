"""``thresholds``: fit a threshold for each class, or convert a file of them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pathforge_core.metrics.thresholds import RULES, TARGET_PRECISION, Rule
from pathforge_core.project.classifier_files import class_lists_in, is_threshold_file
from pathforge_core.project.classifier_run import known_class_names
from pathforge_core.project.run import Run
from pathforge_core.project.workspace import Workspace
from pathforge_core.readers.table import parse_number
from pathforge_core.readers.thresholds import read_thresholds
from pathforge_core.types.metric import MAX_K
from pathforge_core.types.problem import refuse
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli import selection
from pathforge_dashboard.cli.options import TABLE_FORMATS, holds_out, opens_path, prints

if TYPE_CHECKING:
    from pathforge_core.analysis.fitting import Temperature
    from pathforge_core.export.sheet import Sheet
    from pathforge_core.export.thresholds import ThresholdExport

_FORMATS = tuple(dict.fromkeys(("csv", "sykepic", "smhi", *TABLE_FORMATS)))


def _temperature(context: click.Context, parameter: click.Parameter, given: str) -> "Temperature":
    if given.lower() == "fitted":
        return "fitted"
    return click.FloatRange(1e-3, 1e3).convert(_number(given), parameter, context)


def _overrides(
    context: click.Context, parameter: click.Parameter, given: tuple[str, ...]
) -> tuple[tuple[str, float], ...]:
    share, pairs = click.FloatRange(0, 1), (each.rpartition("=") for each in given)
    return tuple(
        (name, share.convert(_number(value), parameter, context)) for name, _, value in pairs
    )


def _number(given: str) -> float:
    if (number := parse_number(given)) != number:
        raise click.BadParameter(f"{given!r} is not a number.")
    return number


@click.command()
@opens_path
@click.option("--rule", type=click.Choice(list(RULES)), help="The default is knee.")
@click.option(
    "--target",
    type=click.FloatRange(0, 1),
    default=TARGET_PRECISION,
    show_default=True,
    help="For the rule precision.",
)
@click.option(
    "--temperature",
    default="1",
    metavar="T|fitted",
    callback=_temperature,
    help="Scale the scores first.",
)
@click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="CLASS=T",
    callback=_overrides,
    help="Override one class.",
)
@click.option("--run", "run_name", metavar="ID", help="Which run, if PATH holds several.")
@click.option(
    "-k",
    type=click.IntRange(1, MAX_K),
    default=5,
    show_default=True,
    help="For retrieval: the hits that vote.",
)
@holds_out
@prints(*_FORMATS)
def thresholds(
    workspace: Workspace, run_name: str | None, form: str | None, output: Path | None, **plan: Any
) -> None:
    """Fit a confidence threshold for each class. If PATH is a file of thresholds, convert it."""
    from pathforge_core.export.thresholds import THRESHOLD_FORMATS

    if form is None and output and output.suffix.lower() in (".txt", ".json"):
        form = "sykepic" if output.suffix.lower() == ".txt" else "smhi"
    form = out.chosen_format(form, output, default="csv")
    if file := _threshold_file(workspace):
        export, sheet = _converted(file)
        record = {"run": None, "path": file.name}
    else:
        run = _one_run(workspace, run_name)
        export, sheet = _fitted(run, **plan)
        record = {"run": run.id, "path": run.path}
    if form in THRESHOLD_FORMATS:
        out.write(THRESHOLD_FORMATS[form].write(export), output)
    else:
        figures = {"temperature": export.temperature, "thresholds": export.thresholds}
        out.emit(form, output, [record | figures], lambda: sheet)


def _fitted(
    run: Run, rule: Rule | None, k: int, **settings: Any
) -> tuple["ThresholdExport", "Sheet"]:
    from pathforge_core.analysis.entry import entries_of
    from pathforge_core.analysis.threshold_plan import Plan, sources_for
    from pathforge_core.analysis.thresholds import thresholds_of
    from pathforge_core.export.sheet import Sheet
    from pathforge_core.export.thresholds import ThresholdExport

    (entry,) = entries_of((run,))
    plan = Plan(rule or ("file" if sources_for(entry)[0] == "file" else "knee"), **settings)
    chosen = thresholds_of(entry, k if run.task == "retrieval" else None, plan)
    if unknown := [name for name, _ in plan.overrides if name not in chosen.labels]:
        raise click.UsageError(f"--set names {unknown[0]!r}, which is not a class of this run.")
    out.report([*run.scorecard().problems, *chosen.problems, *chosen.remarks_as_problems()])
    out.say(chosen.description())
    out.say(chosen.headline())
    table = chosen.per_class() if chosen.sweep else chosen.counts()
    return ThresholdExport.of(entry.name, chosen), Sheet(
        "thresholds", table.assign(temperature=chosen.temperature)
    )


def _converted(file: Path) -> tuple["ThresholdExport", "Sheet"]:
    import pandas as pd

    from pathforge_core.export.sheet import Sheet
    from pathforge_core.export.thresholds import ThresholdExport

    beside = class_lists_in(file.parent, [path.name for path in file.parent.iterdir()])
    read = read_thresholds(file, known_class_names(beside))
    table = pd.DataFrame(read.thresholds.items(), columns=["label", "threshold"])
    export = ThresholdExport(file.stem, read.thresholds, read.temperature, read.figures)
    return export, Sheet("thresholds", table)


def _threshold_file(workspace: Workspace) -> Path | None:
    """Return PATH if it is a file of thresholds, or the only such file in a folder without runs."""
    path = workspace.path
    files = [path] if path.is_file() else [] if workspace.runs() else sorted(path.iterdir())
    found = [file for file in files if is_threshold_file(file.name)]
    return found[0] if len(found) == 1 else None


def _one_run(workspace: Workspace, name: str | None) -> Run:
    runs = selection.some_runs(workspace, workspace.runs(), "")
    if name:
        return selection.named_run(workspace, name)
    if len(candidates := workspace.classifiers() or runs) > 1:
        ids = (run.id for run in candidates)
        raise click.UsageError(
            str(refuse("PATH holds several runs", "Pick one with --run.", found=ids))
        )
    return candidates[0]
