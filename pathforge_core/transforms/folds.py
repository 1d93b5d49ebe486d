"""Combining a model's folds into one run: pooled if they are disjoint, else ensembled."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from posixpath import commonpath
from typing import Self

import numpy as np

from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.model.leakage import in_several, is_accidental, leakage
from pathforge_core.model.problem import Problem, refuse
from pathforge_core.model.run import Run
from pathforge_core.model.samples import ROW_KEY
from pathforge_core.model.settings import COHORTS, FOLD, METHOD, is_fold, without_fold
from pathforge_core.model.text import count, natural_key
from pathforge_core.model.transform import Transform
from pathforge_core.sources.predictions.run import FileRun, PredictingRun
from pathforge_core.tasks.levels import cohorts_of, fold_columns, owners_at
from pathforge_core.tasks.rows import held_out_rows
from pathforge_core.transforms.rows import disagreeing, merge, number_groups, stack

_REMEDY = "Keep the folds apart."


@dataclass(frozen=True)
class CombineFolds(Transform):
    """Combine each model's folds on one cohort. Folds may be files, or a column within a file."""

    def apply(self, runs: Sequence[Run]) -> list[Run]:
        combined = {folds[0].id: CombinedRun.of(folds) for folds in folds_among(runs)}
        later_folds = {id for run in combined.values() for id in run.source_ids} - combined.keys()
        kept = (combined.get(run.id, run) for run in runs if run.id not in later_folds)
        return [run.then(self) if isinstance(run, PredictingRun) else run for run in kept]

    def applies_to(self, run: Run) -> bool:
        return isinstance(run, PredictingRun)

    def describe(self) -> str:
        return (
            "Disjoint folds are pooled, and folds on the same samples are ensembled by their "
            "mean score."
        )

    def transform_rows(self, raw: RawPredictions) -> RawPredictions:
        if not fold_columns(raw):
            return raw
        raw = _held_out(raw)
        folds = list(zip(*(raw.columns[name] for name in fold_columns(raw)), strict=True))
        keys = raw.columns.get(ROW_KEY, [])
        ids = raw.ids or [key if " (row " not in key else "" for key in keys] or [""] * len(raw)
        samples = list(zip(cohorts_of(raw), ids, strict=True))
        if not all(ids) or len(set(zip(folds, samples, strict=True))) < len(raw):
            cause = "Without one id for each row, the folds' samples cannot be matched"
            raise refuse(
                "folds-without-ids",
                cause,
                f"If rows are tiles or slides, choose a level. Else: {_REMEDY}",
            )
        sizes = Counter(cohort for cohort, _ in set(zip(cohorts_of(raw), folds, strict=True)))
        times: dict[Hashable, Counter[str]] = {cohort: Counter() for cohort in sizes}
        for cohort, id in samples:
            times[cohort][id] += 1
        pooled = [cohort for cohort in sizes if _are_disjoint(times[cohort], sizes[cohort])]
        for cohort in pooled:
            raw = replace(raw, problems=[*raw.problems, *_leaks(raw, ids, folds, cohort)])
        methods = ["pooled"] * bool(pooled) + ["ensembled"] * (len(pooled) < len(sizes))
        if len(set(samples)) < len(samples):
            raw = _ensembled(raw, samples, keeps_folds=len(pooled) == len(sizes))
        phrase = f"{count(max(sizes.values()), 'fold')} {' or '.join(methods)}"
        return replace(raw, derivation=(*raw.derivation, phrase), has_combined_folds=True)


@dataclass(frozen=True, eq=False, kw_only=True)
class CombinedRun(PredictingRun):
    """The rows of several files, with a column for their fold. It has the first fold's id."""

    #: Each fold's name, and its run.
    folds: tuple[tuple[str, PredictingRun], ...]

    @classmethod
    def of(cls, folds: Sequence[FileRun]) -> Self:
        first, path = folds[0], commonpath([fold.path for fold in folds])
        nickname = (first.identity.base / path).name
        shared = {
            name: value
            for name, value in without_fold(first.settings).items()
            if all(fold.settings.get(name) == value for fold in folds)
        }
        thresholds = first.thresholds
        if any(fold.thresholds != thresholds for fold in folds):
            # A file that lies beside one fold was made for that fold's model alone.
            thresholds = thresholds._replace(beside=())
        return cls(
            identity=replace(first.identity, path=path or ".", nickname=nickname),
            project=first.project,
            settings=shared,
            settings_before_paths={},
            files=tuple(file for fold in folds for file in fold.files),
            thresholds=thresholds,
            groups=first.groups,
            task_name=first.task_name,
            labels=first.labels,
            folds=tuple((_fold_of(fold), fold.without_path_settings) for fold in folds),
        )

    @property
    def sources(self) -> tuple[Run, ...]:
        return tuple(fold for _, fold in self.folds)

    def _labelled_rows(self) -> RawPredictions:
        fold_rows = []
        for name, fold in self.folds:
            with fold.attributing_errors():
                raw = _held_out(replace(fold, groups=self.groups).transformed_rows())
            fold_rows.append(replace(raw, columns=raw.columns | {FOLD: [name] * len(raw)}))
        return stack(fold_rows, _REMEDY)


def folds_among(runs: Sequence[Run]) -> list[list[FileRun]]:
    """Return the sets of runs that are the folds of one model on one cohort."""
    folds = [run for run in runs if isinstance(run, FileRun) and _fold_of(run)]
    names = list(dict.fromkeys(name for run in folds for name in without_fold(run.settings)))
    for name in [name for name in names if name not in (METHOD, *COHORTS)]:
        # Ignore a numeric setting that depends on the fold, such as the epoch that was kept.
        rest = [each for each in names if each != name]
        is_number = all(run.settings.get(name, "0")[:1].isdecimal() for run in folds)
        if is_number and len({(_key(run, rest), _fold_of(run)) for run in folds}) == len(folds):
            names = rest
    alike: dict[Hashable, list[FileRun]] = {}
    for run in sorted(folds, key=lambda run: natural_key(_fold_of(run))):
        alike.setdefault(_key(run, names), []).append(run)
    return [each for each in alike.values() if len(each) > 1]


def _key(run: Run, settings: Sequence[str]) -> Hashable:
    return run.task.name, *map(run.settings.get, settings)


def _fold_of(run: Run) -> str:
    return "/".join(value for name, value in run.settings.items() if is_fold(name, value))


def _held_out(raw: RawPredictions) -> RawPredictions:
    """Keep only the scored rows, because one fold's validation rows are another's test rows."""
    rows, problems = held_out_rows(raw)
    kept = raw.take(rows)
    if "split" not in fold_columns(raw):
        kept.columns.pop("split", None)
    return replace(kept, problems=problems)


def _are_disjoint(times: Counter[str], folds: int) -> bool:
    """Decide between pooling and ensembling, given the number of folds that have each sample."""
    shared = [id for id in times if times[id] > 1]
    if is_accidental(len(shared), len(times)):
        return True
    if not (lacking := [id for id in times if times[id] < folds]):
        return False
    cause = (
        f"The folds overlap in part, so they can be neither pooled nor ensembled: of "
        f"{count(len(times), 'sample')}, {len(shared):,} are in more than one fold and "
        f"{len(times) - len(lacking):,} in all"
    )
    raise refuse(
        "partial-overlap", cause, _REMEDY, found=shared if len(shared) < len(lacking) else lacking
    )


def _leaks(
    raw: RawPredictions, ids: list[str], folds: Sequence[Hashable], cohort: Hashable
) -> list[Problem]:
    """Warn of the patients, or else the samples, that are in several of a cohort's folds."""
    patients, is_own = owners_at(raw, "patient"), [each == cohort for each in cohorts_of(raw)]
    shared = in_several(compress(patients or ids, is_own), compress(folds, is_own))
    return leakage(shared, "fold", "patient" if patients else "sample")


def _ensembled(
    raw: RawPredictions, samples: Sequence[Hashable], *, keeps_folds: bool
) -> RawPredictions:
    """Average each sample's rows. With ``keeps_folds``, it stays in the first fold that has it."""
    groups = number_groups(samples)
    merged = merge(raw, groups, "mean")
    if keeps_folds:
        firsts = raw.take(np.unique(groups, return_index=True)[1])
        merged.columns |= {name: firsts.columns[name] for name in fold_columns(raw)}
    if len(conflicts := disagreeing(raw.truth or [""] * len(raw), groups)):
        cause = f"The folds give {count(len(conflicts), 'sample')} different true labels"
        raise refuse(
            "labels-disagree", cause, "Correct the labels.", found=merged.take(conflicts).ids or ()
        )
    return merged
