"""A survival model's scored rows."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pathforge_core.formats.predictions.model import CENSORED_MARK, RawPredictions
from pathforge_core.model.arrays import Flags, Floats
from pathforge_core.model.evaluation import ValueEvaluation, as_targets
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.model.problem import InputError, Problem, warn
from pathforge_core.model.samples import Categories
from pathforge_core.stats.concordance import STATUSES, ConcordanceOutcomes
from pathforge_core.tasks.levels import fold_columns
from pathforge_core.tasks.values import scored_rows

POOLED_RISKS = warn(
    "pooled-risks",
    "The c-index of pooled folds compares the risks of different models",
    "If those are on different scales, it is too low. Keep the folds apart to see.",
)
#: A c-index is clearly under 0.5 from this many standard errors of a random ranking's.
_STANDARD_ERRORS = 2.5
#: Stands for an infinite risk or time, so that two of them tie and their mean is defined.
_INFINITE = 2.0**900


@dataclass(frozen=True, eq=False)
class SurvivalEvaluation(ValueEvaluation):
    """``y_pred`` is the risk. A higher one means an earlier event, whatever the file's sign."""

    time: Floats
    event: Flags

    @classmethod
    def of(cls, raw: RawPredictions) -> Self:
        rows, shared = scored_rows(raw)
        truth = list(map((raw.truth or []).__getitem__, rows.tolist()))
        time = np.array([float(each.removesuffix(CENSORED_MARK)) for each in truth])
        event = np.array([not each.endswith(CENSORED_MARK) for each in truth])
        shared["y_pred"] = shared["y_pred"].clip(-_INFINITE, _INFINITE)
        evaluation = cls(**shared, time=time, event=event)
        return replace(evaluation, problems=(*evaluation.problems, *evaluation._doubts(raw)))

    def targets(self) -> list[str]:
        marks = np.where(self.event, "", CENSORED_MARK).tolist()
        return list(map(str.__add__, as_targets(self.time), marks))

    def events(self) -> Flags:
        return self.event

    def strata(self) -> Categories:
        return Categories(STATUSES, self.event.astype(np.intp))

    def outcomes(self, metric: Metric) -> Outcomes:
        return metric.measure(self.time, self.event, self.y_pred)

    def per_sample(self) -> dict[str, Sequence[object] | Floats]:
        pairs = zip(self.time.tolist(), self.event.tolist(), strict=True)
        concordant = ConcordanceOutcomes.of(self.time, self.event, self.y_pred).per_sample()
        return {
            "label": [f"{STATUSES[event]} at {time:.4g}" for time, event in pairs],
            "predicted": np.where(
                abs(self.y_pred) < _INFINITE, self.y_pred, np.copysign(np.inf, self.y_pred)
            ),
            "error": 1 - concordant,
            "time": self.time,
            "event": self.event.tolist(),
        }

    def _doubts(self, raw: RawPredictions) -> Iterator[Problem]:
        if raw.has_combined_folds and fold_columns(raw):
            yield POOLED_RISKS
        with suppress(InputError):
            value = ConcordanceOutcomes.of(self.time, self.event, self.y_pred).value("micro")
            events = len(np.unique(self.samples.units()[0][self.event]))
            if value < 0.5 - _STANDARD_ERRORS / math.sqrt(9 * events):
                yield warn(
                    "worse-than-chance",
                    f"The c-index is {value:.3f}, which is clearly worse than chance",
                    "Check how it was read. `higher_is_longer` reverses the score, and "
                    "`censored_column` the event.",
                )
