"""The thresholds that belong to a run: given, beside its predictions, or inside them."""

from pathforge_core.formats.threshold_file import ThresholdFile, read_thresholds
from pathforge_core.model.problem import InputError, Problem, refuse, some
from pathforge_core.model.run import Run
from pathforge_core.runtime.stamp import Stamped


def has_thresholds(run: Run) -> bool:
    return bool(run.thresholds.given or run.thresholds.beside or run.load().thresholds)


def rival_files(run: Run) -> list[str]:
    """Name the threshold files beside the predictions, if there are several and none is given."""
    given, _, beside = run.thresholds
    return sorted(file.path.name for file in beside) if len(beside) > 1 and not given else []


def which_file(candidates: list[str]) -> Problem:
    return Problem(
        f"{len(candidates):,} files of thresholds lie beside the predictions, so none is used",
        "Name one with --thresholds, or pick it under From the file on the Thresholds page.",
        examples=some(candidates),
    )


def chosen_file(run: Run, chosen: str = "") -> Stamped | None:
    """Return the given threshold file, or else the one beside the run.

    If several lie beside the run, ``chosen`` must name one of them.
    """
    if (candidates := rival_files(run)) and chosen not in candidates:
        raise InputError(which_file(candidates))
    beside = (file for file in run.thresholds.beside if file.path.name == chosen or not candidates)
    return run.thresholds.given or next(beside, None)


def own_thresholds(run: Run, chosen: str = "") -> tuple[str, ThresholdFile]:
    """Return the name and the contents of a run's threshold file, or its embedded thresholds."""
    if file := chosen_file(run, chosen):
        return file.path.name, read_thresholds(file.path, run.class_order())
    if embedded := run.load().thresholds:
        return run.files[0].path.name, ThresholdFile(dict(embedded))
    raise refuse("This run has no file of thresholds", "Give one with --thresholds.")
