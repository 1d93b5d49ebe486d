"""One classifier's bins as one run, which is scored on the particles that have labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from pathforge_core.formats.ifcb.names import particle_in, particle_name
from pathforge_core.formats.ifcb.scores import read_bin
from pathforge_core.formats.predictions.any_format import finalize
from pathforge_core.formats.predictions.binary import positive_among
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.formats.predictions.tables import read_selection
from pathforge_core.model.evaluation import Evaluation
from pathforge_core.model.options import Options
from pathforge_core.model.problem import InputError, Problem, note, refuse, warn
from pathforge_core.model.rule import Rule
from pathforge_core.model.run import Run
from pathforge_core.model.run_summary import RunSummary
from pathforge_core.model.scope import Scope
from pathforge_core.model.text import count
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped, stamp_given, stamp_named
from pathforge_core.sources.identities import identity_of, settings_of
from pathforge_core.sources.predictions.files import RunFiles
from pathforge_core.sources.predictions.joining import joined
from pathforge_core.sources.predictions.run import FileRun, PredictingRun
from pathforge_core.sources.predictions.table_file import TableFile
from pathforge_core.sources.raw_files import RawFiles
from pathforge_core.sources.source import Search
from pathforge_core.tasks.classification.task import CLASSIFICATION

#: Without labels, pages that show single particles read bins until they have this many.
_MAX_UNLABELLED = 100_000
OTHER_CLASSES = "The bin has other classes than the rest"


class Bin(NamedTuple):
    name: str
    scores: Stamped
    raw: RawFiles
    #: syke-pic's true labels, if there are any.
    selection: Stamped | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class SeriesRun(PredictingRun):
    #: In the order of their times.
    bins: tuple[Bin, ...]
    options: Options
    #: The scan state that is needed to make a run of a single bin. It is not part of the run's
    #: data.
    search: Search = field(repr=False)

    @cached
    def unlisted_runs(self) -> Sequence[Run]:
        single = (each for each in self.bins if each.scores.path.suffix.lower() != ".gz")
        return [self._bin_run(each.scores, each.selection) for each in single]

    def _bin_run(self, file: Stamped, selection: Stamped | None) -> Run:
        manifest = stamp_named(file.path.parent, "manifest.json")
        files = RunFiles(file.path, (file,), manifest, selection=selection)
        return BinRun(
            identity=identity_of(self.search, file.path, file.path),
            project=self.project,
            settings=settings_of(manifest)[0],
            files=(file, manifest),
            thresholds=self.thresholds,
            groups=self.groups,
            ignored_labels=self.ignored_labels,
            table_file=TableFile(files, Rule()),
            labels=self.labels and self.labels._replace(is_shared=True),
            class_names=stamp_given(self.options.class_names),
        )

    def _raw_predictions(self) -> RawPredictions:
        wanted = self._labelled()
        chosen = [each for each in self.bins if each.name in wanted or each.selection]
        read, problems = list[RawPredictions](), list[Problem]()
        for each in chosen or self.bins:
            if not chosen and sum(map(len, read)) >= _MAX_UNLABELLED:
                cause = f"Only the first {len(read):,} of the {len(self.bins):,} bins are read here"
                problems.append(warn("first-bins-only", cause, "Counts has all of them."))
                break
            try:
                read.append(_particles(each, wanted.get(each.name, set()) if chosen else None))
            except InputError as error:
                problems.append(replace(error.problem, severity="warning"))
        if not any(map(len, read)):
            raise InputError(replace(problems[0], severity="error") if problems else _EMPTY)
        predictions = _concatenate(read, problems)
        if len(predictions.classes) == 2:
            predictions.positive = positive_among(predictions.classes, "")
        if chosen:
            cause = f"Only the labelled particles are scored, of {count(len(read), 'bin')}"
            predictions.problems.append(note("labelled-only", cause, "Counts has all particles."))
        return joined(predictions, self.labels, self.ignored_labels) if self.labels else predictions

    def _labelled(self) -> dict[str, set[int]]:
        rois: dict[str, set[int]] = {}
        for name, roi in filter(None, map(particle_in, self.labels.rows() if self.labels else ())):
            rois.setdefault(name, set()).add(roi)
        return rois


@dataclass(frozen=True, eq=False, kw_only=True)
class SavedSeries(Run):
    """A series for which only WHOI's summary file of counts exists."""

    task = CLASSIFICATION
    lists_samples = False

    def preliminary_summary(self, scope: Scope) -> RunSummary:
        return RunSummary("unlabelled", problems=(self.attribute(_ONLY_COUNTS),))

    def _read(self, label_column: str) -> Evaluation:
        raise InputError(_ONLY_COUNTS)


_ONLY_COUNTS = note(
    "summary-only", "This summary holds counts, and no particle's scores", "Counts shows them."
)
_EMPTY = refuse(
    "no-particles", "No particle of these bins can be scored", "Check the labels' ids."
).problem


def _particles(bin_: Bin, wanted: set[int] | None) -> RawPredictions:
    """Read a bin's ``wanted`` and syke-pic-labelled particles, or all if ``wanted`` is None."""
    rois, predictions = read_bin(bin_.scores.path)
    labels = read_selection(bin_.selection.path) if bin_.selection else {}
    truth = predictions.truth or [labels.get(str(roi), "") for roi in rois.tolist()]
    rows = [
        at for at, roi in enumerate(rois.tolist()) if wanted is None or roi in wanted or truth[at]
    ]
    assert predictions.scores is not None
    return replace(
        predictions,
        scores=predictions.scores[rows],
        truth=[truth[at] for at in rows],
        ids=[particle_name(bin_.name, rois[at]) for at in rows],
        columns={"bin": [bin_.name] * len(rows)},
        problems=[warn("other-classes", OTHER_CLASSES, "It is left out.", file=bin_.scores.path)],
    )


def _concatenate(read: Sequence[RawPredictions], problems: list[Problem]) -> RawPredictions:
    """Concatenate the bins that have the most common set of classes.

    Each bin carries a warning about its classes, which is added to ``problems`` if it is left
    out.
    """
    usual = Counter(frozenset(each.classes) for each in read).most_common(1)[0][0]
    kept = [each for each in read if set(each.classes) == usual]
    problems += (each.problems[0] for each in read if set(each.classes) != usual)
    first = max(kept, key=len)

    def scores() -> Iterator[np.ndarray]:
        for each in kept:
            assert each.scores is not None
            yield each.scores[:, list(map(each.classes.index, first.classes))]

    truth = [label for each in kept for label in each.truth or ()]
    return RawPredictions(
        first.classes,
        truth if any(truth) else None,
        np.vstack(list(scores())),
        first.kind,
        ids=[id for each in kept for id in each.ids or ()],
        columns={"bin": [name for each in kept for name in each.columns["bin"]]},
        thresholds=first.thresholds,
        resolved_columns=first.resolved_columns,
        problems=problems,
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class BinRun(FileRun):
    """One bin of a series, with the same id as when its file is opened alone."""

    def _class_predictions(self, rule: Rule) -> RawPredictions:
        files = self.table_file.files
        rois, raw = read_bin(files.path)
        raw.ids = list(map(str, rois.tolist()))
        if files.selection:
            labels = read_selection(files.selection.path)
            raw.truth = [labels.get(roi, "") for roi in raw.ids]
        return self._with_labels(finalize(raw, rule))
