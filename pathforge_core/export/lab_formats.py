"""Thresholds in the formats that plankton pipelines load."""

import csv
import io
import json
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from pathforge_core.confidence.thresholds import Thresholds
from pathforge_core.export.escaping import escape_formula
from pathforge_core.formats.threshold_file import file_name
from pathforge_core.model.decisions import DecisionRule
from pathforge_core.model.problem import Problem, refuse, warn
from pathforge_core.model.text import count


@dataclass(frozen=True, slots=True)
class ThresholdExport:
    """``thresholds`` is in the model's class order, as some loaders go by position.

    A class that never passes has NaN. None marks what a converted file did not state.
    """

    model: str
    thresholds: Mapping[str, float]
    temperature: float | None
    decision: DecisionRule | None
    knows_class_order: bool
    #: Precision, recall, f1 and support after thresholds, by class, where they are known.
    figures: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    #: The temperature with no more digits than the predicted labels depend on.
    short_temperature: float | None = None
    #: Whether the run can be fitted under a lab's rule.
    has_all_scores: bool = True
    #: Whether its scores were percentages or counts, which thresholds are not.
    was_rescaled: bool = False

    @classmethod
    def of(cls, chosen: Thresholds) -> Self:
        figures, scored = {}, chosen.scored
        if chosen.sweep:
            table = chosen.per_class().set_index("label")
            figures = table[["f1", "precision", "recall", "support"]].to_dict("index")
        return cls(
            scored.name,
            chosen.by_name(),
            chosen.temperature,
            chosen.decider.rule,
            scored.samples().knows_class_order,
            figures,
            chosen.short_temperature,
            has_all_scores=chosen.split.score.scores is not None,
            was_rescaled=chosen.split.score.scale in ("percent", "share"),
        )

    def file_name(self, form: str) -> str:
        temperature = self.short_temperature or self.temperature or 1
        digits = np.format_float_positional(temperature, trim="-")
        return file_name(digits, self.decision, THRESHOLD_FORMATS[form].suffix)

    def complete(self) -> dict[str, float]:
        """Give 1 to a class that never passes, for a format that cannot leave one out."""
        return {name: 1 if math.isnan(value) else value for name, value in self.thresholds.items()}

    def cautions(self) -> Iterator[Problem]:
        """Warn of reasons why any lab's code would accept other samples than here."""
        if self.temperature not in (None, 1):
            yield warn(
                "temperature-lost",
                f"These thresholds are for temperature {self.temperature:.6g}, and no lab's "
                "loader applies one",
                "Fit at temperature 1, or scale the scores before the loader sees them.",
            )
        if self.was_rescaled:
            cause = "These thresholds are for scores from 0 to 1, which the saved ones are not"
            yield warn("scale-differs", cause, "Give the loader probabilities.")

    def cautions_for(self, form: str) -> Iterator[Problem]:
        """Warn of such reasons that are specific to one format's loader."""
        target = THRESHOLD_FORMATS[form]
        if self.decision not in (None, target.decision):
            advice = "Fit" if self.has_all_scores else "Save all of the model's scores, and fit"
            yield warn(
                "decision-lost",
                f"These thresholds are for the decision rule {self.decision}, but {target.lab} "
                f"applies {target.decision} and may keep other samples",
                f"{advice} under that rule (`decision` {target.decision}).",
            )
        if target.by_position and not self.knows_class_order:
            yield warn(
                "order-unknown",
                f"{target.lab} goes by position, and the model's class order is unknown",
                "Give it with `class_names`, or classes may get each other's thresholds.",
            )
        never = [name for name, value in self.thresholds.items() if math.isnan(value)]
        if target.by_position and never:
            cause = f"This format cannot leave out {count(len(never), 'class')} without a threshold"
            yield warn("missing-thresholds", cause, "They are given 1.", found=never)


def to_ucsc(export: ThresholdExport) -> bytes:
    stream = io.StringIO()
    rows = ((escape_formula(name), _number(value)) for name, value in export.complete().items())
    csv.writer(stream, lineterminator="\n").writerows([("Class Name", "Threshold"), *rows])
    return stream.getvalue().encode()


def to_sykepic(export: ThresholdExport) -> bytes:
    if spaced := [name for name in export.thresholds if name.split() != [name]]:
        cause = "syke-pic cannot load a class name that holds a space"
        raise refuse(
            "space-in-class", cause, "Rename these classes, or use another format.", found=spaced
        )
    passable = (pair for pair in export.thresholds.items() if not math.isnan(pair[1]))
    return "".join(f"{name} {_number(value)}\n" for name, value in passable).encode()


def to_smhi(export: ThresholdExport) -> bytes:
    """Key the classes by number: both of SMHI's loaders take that, but only one takes names."""
    document: dict[str, Any] = {
        "model_name": export.model,
        "num_classes": len(export.thresholds),
        "temperature": export.temperature,
        "decision_rule": export.decision,
        "class_metrics": {
            str(number): {"class_name": name, "threshold": value, **export.figures.get(name, {})}
            for number, (name, value) in enumerate(export.complete().items())
        },
    }
    if seen := [each for each in export.figures.values() if each["support"]]:
        f1, support = zip(*((each["f1"], each["support"]) for each in seen), strict=True)
        document |= {"macro_F1": np.mean(f1), "weighted_F1": np.average(f1, weights=support)}
    return json.dumps(document, indent=2).encode() + b"\n"


class ThresholdFormat(NamedTuple):
    title: str
    suffix: str
    write: Callable[[ThresholdExport], bytes]
    #: Whose code loads it, by which rule it decides, and whether it ignores the classes' names.
    lab: str
    decision: DecisionRule
    by_position: bool


THRESHOLD_FORMATS = {
    "csv": ThresholdFormat("UCSC CSV", "csv", to_ucsc, "CeNCOOS", "cencoos", True),
    "sykepic": ThresholdFormat("syke-pic", "txt", to_sykepic, "syke-pic", "sykepic", False),
    "smhi": ThresholdFormat("SMHI JSON", "json", to_smhi, "SMHI", "top", True),
}


def _number(value: float) -> str:
    return np.format_float_positional(value, min_digits=2)
