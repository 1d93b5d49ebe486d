"""``thresholds``: fit a threshold for each class, or convert a file of them."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pathforge_core.confidence.sweeps import RULES, TARGET_PRECISION, Rule
from pathforge_core.formats.predictions.classes import read_class_names
from pathforge_core.formats.threshold_file import read_thresholds, stated_in_name
from pathforge_core.model.metric import MAX_K
from pathforge_core.model.numbers import parse_number
from pathforge_core.model.options import Options
from pathforge_core.model.problem import InputError, Problem, refuse, warn
from pathforge_core.model.run import Run
from pathforge_core.sources.predictions.files import (
    class_lists_in,
    is_threshold_file,
    known_class_names,
)
from pathforge_core.tasks.classification.task import CLASSIFICATION
from pathforge_core.workspace.catalog import Catalog
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli import selection
from pathforge_dashboard.cli.options import TABLE_FORMATS, holds_out, opens_path, prints
from pathforge_dashboard.cli.overwriting import refuse_if_among

if TYPE_CHECKING:
    from pathforge_core.confidence.split import Temperature
    from pathforge_core.export.lab_formats import ThresholdExport
    from pathforge_core.views.blocks.sheet import Sheet

_FORMATS = tuple(dict.fromkeys(("csv", "sykepic", "smhi", *TABLE_FORMATS)))


def _temperature(_context: object, _option: object, given: str | None) -> "Temperature | None":
    if given is None:
        return None
    return "fitted" if given.lower() == "fitted" else _number(given, 1e-3, 1e3)


def _overrides(
    _context: object, _option: object, given: tuple[str, ...]
) -> tuple[tuple[str, float], ...]:
    pairs = (each.rpartition("=") for each in given)
    return tuple((name, _number(value, 0, 1)) for name, _, value in pairs)


def _number(given: str, low: float, high: float) -> float:
    if math.isnan(number := parse_number(given)):
        raise click.BadParameter(f"{given!r} is not a number.")
    return click.FloatRange(low, high).convert(number, None, None)


@click.command()
@opens_path
@click.option(
    "--rule", type=click.Choice(RULES), help="How to choose each threshold. The default is knee."
)
@click.option(
    "--target",
    type=click.FloatRange(0, 1),
    default=TARGET_PRECISION,
    show_default=True,
    help="The precision that --rule precision aims for.",
)
@click.option(
    "--temperature",
    metavar="T|fitted",
    callback=_temperature,
    help="Scale the scores first. The default is what a file of thresholds states, or 1.",
)
@click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="CLASS=T",
    callback=_overrides,
    help="Set one class's threshold; repeatable.",
)
@click.option("--run", "run_name", metavar="ID", help="Which run, if PATH holds several.")
@click.option(
    "-k",
    type=click.IntRange(1, MAX_K),
    default=5,
    show_default=True,
    help="For retrieval runs, the number of hits that vote.",
)
@holds_out
@prints(*_FORMATS)
def thresholds(
    workspace: Workspace,
    run_name: str | None,
    form: str | None,
    output: Path | None,
    **threshold_config: Any,
) -> None:
    """Fit a confidence threshold for each class. If PATH is a file of thresholds, convert it."""
    from pathforge_core.export.lab_formats import THRESHOLD_FORMATS

    if form is None and output and output.suffix.lower() in (".txt", ".json"):
        form = "sykepic" if output.suffix.lower() == ".txt" else "smhi"
    form = out.chosen_format(form, output, default="csv")
    if file := _threshold_file(workspace):
        refuse_if_among(output, [file])
        export, sheet = _converted(file, workspace.catalog.options, form)
        record = {"run": None, "path": file.name}
    else:
        run = _one_run(workspace.catalog, run_name)
        export, sheet = _fitted(workspace.catalog, run, output, **threshold_config)
        record = {"run": run.id, "path": run.path}
    if form in THRESHOLD_FORMATS or output:
        out.report(export.cautions())
    if form in THRESHOLD_FORMATS:
        data = THRESHOLD_FORMATS[form].write(export)
        out.report([*export.cautions_for(form), *_lost_in_name(export, form, output)])
        out.write(data, output)
    else:
        values = {"temperature": export.temperature, "thresholds": export.thresholds}
        out.emit(form, output, [record | values], lambda: sheet)


def _fitted(
    catalog: Catalog, run: Run, output: Path | None, rule: Rule | None, k: int, **settings: Any
) -> tuple["ThresholdExport", "Sheet"]:
    from pathforge_core.confidence.threshold_config import ThresholdConfig, sources_for
    from pathforge_core.confidence.thresholds import thresholds_of
    from pathforge_core.export.lab_formats import ThresholdExport
    from pathforge_core.views.blocks.sheet import Sheet
    from pathforge_core.views.shared import threshold_text
    from pathforge_core.workspace.run_set import RunSet

    scored = RunSet(catalog, run.task, (run,)).scored(run)
    threshold_config = ThresholdConfig(
        rule or ("file" if sources_for(scored)[0] == "file" else "knee"), **settings
    )
    if threshold_config.rule == "file":
        refuse_if_among(output, (file.path for file in run.thresholds.beside))
    chosen = thresholds_of(scored, run.task.checked_k(k), threshold_config)
    if unknown := [name for name, _ in threshold_config.overrides if name not in chosen.labels]:
        raise click.UsageError(f"--set names {unknown[0]!r}, which is not a class of this run.")
    out.report([*scored.summary.problems, *threshold_text.remarks(chosen)])
    out.comment(threshold_text.acceptance(chosen.against_majority()))
    table = chosen.table().assign(temperature=chosen.temperature)
    return ThresholdExport.of(chosen), Sheet("thresholds", table)


def _converted(file: Path, options: Options, form: str) -> tuple["ThresholdExport", "Sheet"]:
    import pandas as pd

    from pathforge_core.export.lab_formats import THRESHOLD_FORMATS, ThresholdExport
    from pathforge_core.views.blocks.sheet import Sheet

    beside = class_lists_in(file.parent, [path.name for path in file.parent.iterdir()])
    given = options.class_names and read_class_names(options.class_names.absolute())
    classes = given or known_class_names(beside)
    read = read_thresholds(file, classes)
    mismatched = sorted(set(classes) ^ set(read.thresholds))
    if given and mismatched:
        cause = "The file and --class-names do not list the same classes"
        raise refuse(
            "class-count", cause, "Give each class a threshold.", file=file.name, found=mismatched
        )
    thresholds = (
        read.thresholds if mismatched else {name: read.thresholds[name] for name in classes}
    )
    target = THRESHOLD_FORMATS.get(form)
    if target and not read.decision and file.suffix.lower() != f".{target.suffix}":
        cause = f"The file may be for another decision rule than {target.lab}'s"
        remedy = f"Check it on predictions, with --thresholds and --decision {target.decision}."
        out.report([warn("other-decision", cause, remedy, file=file.name)])
    in_order = read.in_class_order or not mismatched
    export = ThresholdExport(
        file.stem, thresholds, read.temperature, read.decision, in_order, read.figures
    )
    table = pd.DataFrame(thresholds.items(), columns=["label", "threshold"])
    return export, Sheet("thresholds", table)


def _lost_in_name(export: "ThresholdExport", form: str, output: Path | None) -> Iterator[Problem]:
    """Yield a note if the output file's name does not record the temperature or decision rule."""
    temperature, decision = stated_in_name(output) if output else (None, None)
    lost = []
    if export.temperature and not math.isclose(temperature or 1, export.temperature, rel_tol=1e-5):
        lost.append("temperature")
    if export.decision not in (None, decision):
        lost.append("decision rule")
    if form != "smhi" and lost:
        cause = f"Only its name can give this file's {' and '.join(lost)} to a later import"
        yield Problem("name-matters", cause, f"Call it {export.file_name(form)}.", "note")


def _threshold_file(workspace: Workspace) -> Path | None:
    """Return PATH if it is a file of thresholds, or the only such file in a folder without runs."""
    path = workspace.path
    if path.is_file():
        return path if is_threshold_file(path.name) or _holds_thresholds(workspace) else None
    files = [] if workspace.catalog.runs else sorted(path.iterdir())
    candidates = [file for file in files if is_threshold_file(file.name)]
    if len(candidates) > 1:
        cause = f"PATH holds {len(candidates):,} files of thresholds, and no run"
        names = (file.name for file in candidates)
        raise refuse("rival-files", cause, "Give the one to convert as PATH.", found=names)
    return candidates[0] if candidates else None


def _holds_thresholds(workspace: Workspace) -> bool:
    """Return whether PATH holds thresholds rather than predictions. Its name can be anything."""
    if workspace.path.suffix.lower() not in (".csv", ".txt", ".json"):
        return False
    with suppress(InputError):
        if all(run.summarize().status == "unreadable" for run in workspace.catalog.runs):
            return bool(read_thresholds(workspace.path).thresholds)
    return False


def _one_run(catalog: Catalog, name: str | None) -> Run:
    runs = selection.some_runs(catalog)
    if name:
        return selection.named_run(name, runs)
    if len(candidates := catalog.runs_of(CLASSIFICATION) or runs) > 1:
        ids = (run.id for run in candidates)
        error = refuse("several-runs", "PATH holds several runs", "Pick one with --run.", found=ids)
        raise click.UsageError(str(error))
    return candidates[0]
