"""The thresholds that belong to a classifier: given, beside its predictions, or inside them."""

from pathforge_core.project.classifier_run import ClassifierRun, known_class_names
from pathforge_core.readers.thresholds import ThresholdFile, read_thresholds


def has_thresholds(run: ClassifierRun) -> bool:
    beside = len(run.source.thresholds) == 1
    return bool(run.options.thresholds or beside or run.predictions().thresholds)


def own_thresholds(run: ClassifierRun) -> tuple[str, ThresholdFile] | None:
    """Return the name of the file that holds them, and what it says."""
    given, beside = run.options.thresholds, run.source.thresholds
    path = given or (beside[0].path if len(beside) == 1 else None)
    if path:
        classes = known_class_names(run.source.class_lists) or run.predictions().labels
        return path.name, read_thresholds(path.absolute(), classes)
    embedded = run.predictions().thresholds
    return (run.source.path.name, ThresholdFile(embedded)) if embedded else None
