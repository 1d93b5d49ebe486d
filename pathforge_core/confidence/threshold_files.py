"""Finding a run's file of thresholds, and aligning it with the run's classes."""

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from pathforge_core.confidence.decision_rules import Decider
from pathforge_core.formats.threshold_file import ThresholdFile, read_thresholds
from pathforge_core.model.arrays import Floats
from pathforge_core.model.problem import InputError, Problem, refuse, some, warn
from pathforge_core.model.run import Run
from pathforge_core.model.text import count, match_names
from pathforge_core.runtime.stamp import Stamped


def matched(file: ThresholdFile, name: str, labels: Sequence[str]) -> dict[str, float]:
    """Return the file's thresholds for ``labels``, keyed by the labels' own spelling."""
    matches = zip(match_names(list(file.thresholds), labels), file.thresholds.values(), strict=True)
    if not (thresholds := {labels[at]: value for at, value in matches if at >= 0}):
        cause = "None of the file's classes is a class of this run"
        raise refuse(
            "no-class-matches",
            cause,
            "Use the thresholds of this model.",
            file=name,
            found=file.thresholds,
        )
    return thresholds


def are_for_groups(
    names: Collection[str], classes: Collection[str], groups: Collection[str]
) -> bool:
    """Return whether thresholds with these names are for the groups, and not for their classes.

    A group can have the name of one of its classes, so all groups may be classes too.
    """
    only_groups = set(groups).difference(classes)
    return not only_groups.isdisjoint(names) or set(names) == set(groups) != set(classes)


def aligned_thresholds(
    file: ThresholdFile,
    name: str,
    labels: Sequence[str],
    decider: Decider,
    overridden: Collection[str] = (),
) -> tuple[Floats, list[Problem]]:
    """Align a file's thresholds with ``labels``, as the code behind the decision rule would.

    Return one threshold per label, NaN for a label that never passes, and any mismatches.
    """
    thresholds, lab = matched(file, name, labels), decider.lab
    problems = list(misfits(file, name, labels, decider))
    if missing := [each for each in labels if each not in thresholds and each not in overridden]:
        cause = f"The file has no threshold for {count(len(missing), 'class')}"
        if lab and lab.by_position:
            remedy = f"The code behind {decider.rule} fails on that. Add them, or use another rule."
            raise refuse("missing-thresholds", cause, remedy, file=name, found=missing)
        consequence = (
            "As in syke-pic, they never pass." if lab else "Their predictions are all accepted."
        )
        problems.append(warn("missing-thresholds", cause, consequence, file=name, found=missing))
    default = np.nan if lab else 0
    return np.array([thresholds.get(label, default) for label in labels], float), problems


def misfits(
    file: ThresholdFile, name: str, labels: Sequence[str], decider: Decider
) -> Iterator[Problem]:
    positions = match_names(list(file.thresholds), labels)
    if unknown := [label for label, at in zip(file.thresholds, positions, strict=True) if at < 0]:
        cause = f"The file has {count(len(unknown), 'class')} that this run lacks"
        yield warn(
            "extra-thresholds",
            cause,
            "Check the spelling; they are not used.",
            file=name,
            found=unknown,
        )
    goes_by_position = file.in_class_order and decider.lab and decider.lab.by_position
    if goes_by_position and (unknown or positions != sorted(positions)):
        yield warn(
            "other-class-order",
            "The file does not list the classes in the order of the scores",
            f"They are matched by name here, but the code behind {decider.rule} goes by position. "
            "Give it an export of these thresholds instead.",
            file=name,
        )
    if file.temperature and not math.isclose(file.temperature, decider.temperature, rel_tol=1e-5):
        cause = f"The file is for temperature {file.temperature:.6g}, not {decider.temperature:.6g}"
        yield warn("other-temperature", cause, "Set that temperature.", file=name)
    if file.decision not in (None, decider.rule):
        cause = f"The file is for the decision rule {file.decision}, not {decider.rule}"
        yield warn(
            "other-decision",
            cause,
            f"Choose it on the page, or give `decision` {file.decision}.",
            file=name,
        )


def has_thresholds(run: Run) -> bool:
    return bool(
        run.thresholds.given or run.thresholds.beside or run.load().categorical().thresholds
    )


def rival_files(run: Run) -> list[str]:
    """Name the threshold files beside the predictions, if there are several and none is given."""
    given, _, beside = run.thresholds
    return sorted(file.path.name for file in beside) if len(beside) > 1 and not given else []


def ambiguous_file_problem(candidates: list[str]) -> Problem:
    return Problem(
        "rival-files",
        f"{len(candidates):,} files of thresholds lie beside the predictions, so none is used",
        "Name one with `thresholds`, or pick it under From the file on the Thresholds page.",
        examples=some(candidates),
    )


def chosen_file(run: Run, chosen: str = "") -> Stamped | None:
    """Return the given threshold file, or else the one beside the run.

    If several lie beside the run, ``chosen`` must name one of them.
    """
    if (candidates := rival_files(run)) and chosen not in candidates:
        raise InputError(ambiguous_file_problem(candidates))
    beside = (file for file in run.thresholds.beside if file.path.name == chosen or not candidates)
    return run.thresholds.given or next(beside, None)


def thresholds_of_run(run: Run, chosen: str = "") -> tuple[str, ThresholdFile]:
    """Return the name and the contents of a run's threshold file, or its embedded thresholds."""
    if file := chosen_file(run, chosen):
        return file.path.name, read_thresholds(file.path, run.class_order())
    if embedded := run.load().categorical().thresholds:
        return run.files[0].path.name, ThresholdFile(dict(embedded))
    raise refuse(
        "no-threshold-file", "This run has no file of thresholds", "Give one with `thresholds`."
    )
