"""The thresholds that belong to a classifier: given, beside its predictions, or inside them."""

from pathforge_core.formats.predictions.classes import read_class_names
from pathforge_core.formats.threshold_file import ThresholdFile, read_thresholds
from pathforge_core.model.problem import InputError, Problem, refuse, some
from pathforge_core.model.run import Run
from pathforge_core.tasks.classification.run import ClassifierRun, known_class_names


def has_thresholds(run: Run) -> bool:
    if run.options.thresholds:
        return True
    return isinstance(run, ClassifierRun) and bool(
        run.source.thresholds or run.predictions().thresholds
    )


def rival_files(run: Run) -> list[str]:
    """Name the threshold files beside the predictions, if there are several and none is given."""
    beside = run.source.thresholds if isinstance(run, ClassifierRun) else ()
    is_open = len(beside) > 1 and not run.options.thresholds
    return sorted(file.path.name for file in beside) if is_open else []


def which_file(rivals: list[str]) -> Problem:
    return Problem(
        f"{len(rivals):,} files of thresholds lie beside the predictions, so none is used",
        "Name one with --thresholds, or pick it under From the file on the Thresholds page.",
        examples=some(rivals),
    )


def own_thresholds(
    run: Run, labels: tuple[str, ...], chosen: str = ""
) -> tuple[str, ThresholdFile]:
    """Return the name of the file that holds them, and what it says.

    ``chosen`` picks among ``rival_files``.
    """
    path = run.options.thresholds
    if isinstance(run, ClassifierRun):
        if (rivals := rival_files(run)) and chosen not in rivals:
            raise InputError(which_file(rivals))
        beside = (file.path for file in run.source.thresholds)
        path = path or next((file for file in beside if file.name == chosen or not rivals), None)
        if not path and (embedded := run.predictions().thresholds):
            return run.source.path.name, ThresholdFile(embedded)
    if not path:
        raise refuse("This run has no file of thresholds", "Give one with --thresholds.")
    return path.name, read_thresholds(path.absolute(), numbered_classes(run, labels))


def numbered_classes(run: Run, labels: tuple[str, ...]) -> tuple[str, ...]:
    """Return the classes that a file's numbers stand for; none if the model's order is unknown."""
    if not isinstance(run, ClassifierRun):
        return labels
    if run.options.class_names:
        return read_class_names(run.options.class_names.absolute())
    if beside := known_class_names(run.source.class_lists):
        return beside
    are_numbers = labels == tuple(map(str, range(len(labels))))
    return labels if are_numbers or run.predictions().knows_class_order else ()
