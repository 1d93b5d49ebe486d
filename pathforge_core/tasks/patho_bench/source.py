"""Finding ``<dataset>/<task>/<model>/<hyperparameters>/test_metrics/fold_<i>/metrics.json``."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pathforge_core.formats.patho_bench import C_INDEX, FILE_NAME, read_fold_metrics
from pathforge_core.formats.training.attempts import Attempt
from pathforge_core.model.identity import Identity
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.run import Run
from pathforge_core.model.settings import COHORT, FOLD, METHOD, VARIANT
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped, stamp
from pathforge_core.tasks.patho_bench.run import SavedFoldRun
from pathforge_core.tasks.source import Listing, Search, Source
from pathforge_core.tasks.trained.assembly import ExperimentMember, runs_of
from pathforge_core.tasks.trained.experiment import Experiment
from pathforge_core.tasks.trained.logs import LogMatch

_FOLDER = re.compile(r"([^/]+/[^/]+)/([^/]+)/([^/]+)/(test|val)_metrics(?:/fold_([0-9]+))?$")


def _takes(listing: Listing) -> list[str]:
    return (
        [FILE_NAME]
        if FILE_NAME in (listing.only or listing.files) and _settings(listing.path)
        else []
    )


def _settings(folder: Path) -> dict[str, str]:
    if not (match := _FOLDER.search(folder.as_posix())):
        return {}
    cohort, method, variant, split, fold = match.groups()
    named = {METHOD: method, VARIANT: variant, COHORT: cohort, "split": split, FOLD: fold}
    return {name: value for name, value in named.items() if value}


def _find(search: Search, listings: Sequence[Listing]) -> Iterator[Run]:
    survival: dict[str, list[ExperimentMember]] = {}
    for listing in listings:
        file, settings = stamp(listing.path / FILE_NAME), _settings(listing.path)
        (saved, problem), identity = _read(file), _identity(search, file.path, settings)
        if C_INDEX in saved:
            attempt = Attempt(identity.nickname, settings, "saved", saved[C_INDEX])
            survival.setdefault(settings[COHORT], []).append(
                ExperimentMember(identity, attempt, LogMatch(), file)
            )
            continue
        yield SavedFoldRun(
            identity=identity,
            project=search.location.root,
            settings=settings,
            files=(file,),
            thresholds=search.thresholds(),
            measured_on=" ".join(settings.get(name, "") for name in (COHORT, "split", FOLD)),
            saved=saved,
            fault=problem,
        )
    for cohort, members in survival.items():
        experiment = Experiment(
            name=cohort,
            form="benchmark",
            file=members[0].file.path,
            kind="survival",
            objective=C_INDEX,
            monitor="",
        )
        yield from runs_of(search, experiment, members)


def _identity(search: Search, path: Path, settings: dict[str, str]) -> Identity:
    return search.identify(search.location.root, path, settings[METHOD], search.shown(path.parent))


@cached
def _read(file: Stamped) -> tuple[dict[str, float], Problem | None]:
    try:
        return read_fold_metrics(file.path), None
    except InputError as error:
        return {}, error.problem


PATHO_BENCH = Source(lambda _: False, _find, takes=_takes)
