"""Finding Patho-Bench's results, in ``<dataset>/<task>/<model>/[<hyperparameters>/]``.

An experiment has ``test_metrics/fold_<i>/metrics.json`` for each fold. With a single split, it
has only ``test_metrics_summary.json`` and the bootstrap's draws. The same goes for ``val``.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pathforge_core.formats.patho_bench import FILE_NAME, SUMMARY_NAME, SavedMetrics, read_metrics
from pathforge_core.model.problem import InputError, Problem, note
from pathforge_core.model.run import Run
from pathforge_core.model.settings import COHORT, FOLD, METHOD, VARIANT
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped, stamp
from pathforge_core.sources.saved.run import SavedRun
from pathforge_core.sources.source import Listing, Search, Source
from pathforge_core.tasks.all_tasks import TASKS
from pathforge_core.tasks.classification.task import CLASSIFICATION

_FOLDER = re.compile(r"(.*)/(test|val)_metrics(?:/(fold|bootstrap)_([0-9]+))?")
#: A sweep ends a model's folder with the kind of experiment, and adds one for the hyperparameters.
_SWEEP = re.compile(r".*_(linprobe|finetune|coxnet|retrieval)/[^/]+|.*/[^/=]+=[^/]*")
_BOOTSTRAP_MEAN = note(
    "bootstrap-mean", "The value is the mean of Patho-Bench's bootstrap, not the plain estimate"
)


def _takes(listing: Listing) -> list[str]:
    names = [listing.only] if listing.only else listing.files
    in_metrics_folder = FILE_NAME in names and _FOLDER.fullmatch(listing.path.as_posix())
    return [FILE_NAME] if in_metrics_folder else list(filter(SUMMARY_NAME.fullmatch, names))


def _find(search: Search, listings: Sequence[Listing]) -> Iterator[Run]:
    found: dict[Path, tuple[str, str, str]] = {}
    for path in (listing.path / name for listing in listings for name in listing.files):
        if summary := SUMMARY_NAME.fullmatch(path.name):
            found[path] = path.parent.as_posix(), summary[1], ""
        elif (match := _FOLDER.fullmatch(path.parent.as_posix())) and match[3] != "bootstrap":
            found[path] = match[1], match[2], match[4] or ""
    detailed = {place[:2] for path, place in found.items() if path.name == FILE_NAME}
    for path, (folder, split, fold) in found.items():
        if path.name == FILE_NAME or (folder, split) not in detailed:
            named = {**_settings(folder), "split": split, FOLD: fold}
            yield _run(search, stamp(path), {name: text for name, text in named.items() if text})


def _settings(folder: str) -> dict[str, str]:
    names = ["", "", "", *folder.split("/")]
    variant = names.pop() if _SWEEP.fullmatch(folder) else ""
    return {METHOD: names[-1], VARIANT: variant, COHORT: "/".join(names[-3:-1])}


def _run(search: Search, file: Stamped, settings: dict[str, str]) -> Run:
    (saved, problems), root = _read(file, settings["split"]), search.location.root
    is_summary = file.path.name != FILE_NAME
    tasks = (task for task in TASKS if task.has_samples and task.known(saved.overall))
    # The id's first part is the folder in which a sweep names the model.
    name = file.path.parents[1 if is_summary else 3 if FOLD in settings else 2].name
    return SavedRun(
        identity=search.identify(root, file.path, name, search.shown(file.path.parent)),
        project=root,
        settings=settings,
        files=(file,),
        thresholds=search.thresholds(),
        task_name=next(tasks, CLASSIFICATION).name,
        saved=saved.overall,
        macro=saved.macro,
        problems=problems,
    )


@cached
def _read(file: Stamped, split: str) -> tuple[SavedMetrics, tuple[Problem, ...]]:
    try:
        saved = read_metrics(file.path, split)
    except InputError as error:
        return SavedMetrics({}, {}), (error.problem,)
    has_intervals = any(each.low <= each.high for each in saved.overall.values())
    return saved, (_BOOTSTRAP_MEAN,) if has_intervals else ()


PATHO_BENCH = Source(lambda _: False, _find, takes=_takes)
