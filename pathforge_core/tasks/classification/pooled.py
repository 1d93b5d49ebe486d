"""A method's disjoint folds as one run, in which every sample has its held-out prediction."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from os.path import commonpath
from typing import Self

import numpy as np

from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.model.arrays import Floats
from pathforge_core.model.problem import refuse
from pathforge_core.model.run import Run
from pathforge_core.model.scores import ScoreKind
from pathforge_core.model.settings import FOLD, is_fold, without_fold
from pathforge_core.model.text import count, natural_key
from pathforge_core.tasks.classification.evaluation import ClassifierEvaluation
from pathforge_core.tasks.classification.run import ClassifierRun, PredictingRun

_REMEDY = "Look at the folds apart."


@dataclass(frozen=True, eq=False, kw_only=True)
class PooledRun(PredictingRun):
    """It has the id of its first fold."""

    folds: tuple[ClassifierRun, ...]

    @classmethod
    def of(cls, folds: Sequence[ClassifierRun]) -> Self:
        first, path = folds[0], commonpath([fold.path for fold in folds])
        nickname = (first.identity.base / path).name
        return cls(
            identity=replace(first.identity, path=path or ".", nickname=nickname),
            project=first.project,
            settings=without_fold(first.settings),
            files=tuple(file for fold in folds for file in fold.files),
            thresholds=first.thresholds,
            folds=tuple(folds),
        )

    def _raw_predictions(self) -> RawPredictions:
        parts = [fold.load() for fold in self.folds]
        ids = [name for part in parts for name in part.samples.ids()]
        if any(part.numbering for part in parts):
            raise refuse(
                "Without an id for each row, folds cannot be known to be disjoint", _REMEDY
            )
        if twice := [name for name, times in Counter(ids).items() if times > 1]:
            cause = f"The folds overlap, so pooling would count {count(len(twice), 'sample')} twice"
            raise refuse(cause, _REMEDY, found=twice)
        classes = list(dict.fromkeys(label for part in parts for label in part.labels))
        names = dict.fromkeys(name for part in parts for name in part.samples.table.columns)
        columns = {name: [text for part in parts for text in _column(part, name)] for name in names}
        columns[FOLD] = [
            _fold_of(fold) for fold, part in zip(self.folds, parts, strict=True) for _ in part.truth
        ]
        predicted_labels = [part.predictions.decisions for part in parts]
        confidence = np.concatenate([each.confidence for each in predicted_labels])
        scores = _scores(parts, classes)
        return RawPredictions(
            classes,
            [(*each.labels, "")[code] for each in predicted_labels for code in each.truth.tolist()],
            scores,
            None if scores is None else _kind(parts),
            knows_class_order=all(part.knows_class_order for part in parts),
            positive=parts[0].predictions.positive,
            predicted=[
                (*each.labels, "")[at]
                for each in predicted_labels
                for at in each.predicted.tolist()
            ],
            follows_predicted=True,
            confidence=None if np.isnan(confidence).any() else confidence,
            ids=ids,
            columns={name: texts for name, texts in columns.items() if name != "split"},
            resolved_columns=parts[0].resolved_columns,
            problems=list(dict.fromkeys(each for part in parts for each in part.problems)),
        )


def folds_among(runs: Sequence[Run]) -> list[list[ClassifierRun]]:
    """Return the sets of classifiers that differ in their fold alone."""
    alike: dict[Hashable, list[ClassifierRun]] = {}
    for run in runs:
        if isinstance(run, ClassifierRun) and _fold_of(run):
            alike.setdefault(frozenset(without_fold(run.settings).items()), []).append(run)
    groups = (sorted(each, key=lambda run: natural_key(_fold_of(run))) for each in alike.values())
    return [folds for folds in groups if len(folds) > 1]


def _fold_of(run: Run) -> str:
    return "/".join(value for name, value in run.settings.items() if is_fold(name, value))


def _column(part: ClassifierEvaluation, name: str) -> list[str]:
    texts = part.samples.table.columns.get(name)
    return part.samples.texts_of(texts) if texts else [""] * len(part.samples)


def _kind(parts: Sequence[ClassifierEvaluation]) -> ScoreKind:
    kinds = {part.predictions.all_scores().kind for part in parts}
    if len(kinds) > 1:
        raise refuse("The folds' scores are of different kinds", _REMEDY, found=sorted(kinds))
    return kinds.pop()


def _scores(parts: Sequence[ClassifierEvaluation], classes: list[str]) -> Floats | None:
    if not all(part.predictions.scores for part in parts):
        return None
    if any(len(part.labels) < len(classes) for part in parts):
        raise refuse("The folds do not all have scores for the same classes", _REMEDY)
    return np.vstack(
        [
            part.predictions.all_scores().raw()[:, list(map(part.labels.index, classes))]
            for part in parts
        ]
    )
