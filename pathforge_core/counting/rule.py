"""The thresholds and the decision rule under which a series is counted."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from pathforge_core.confidence.decision_rules import Decider
from pathforge_core.confidence.threshold_files import (
    aligned_thresholds,
    are_for_groups,
    chosen_file,
)
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.formats.threshold_file import ThresholdFile, read_thresholds
from pathforge_core.model.arrays import Ints
from pathforge_core.model.decisions import ABSTAIN, DecisionRule, Decisions
from pathforge_core.model.labels import grouped
from pathforge_core.model.problem import InputError, Problem, refuse
from pathforge_core.model.rule import Rule
from pathforge_core.model.run import Run
from pathforge_core.model.scope import Pairs
from pathforge_core.model.scores import ClassPredictions, Scores
from pathforge_core.model.text import count, match_names
from pathforge_core.stats.calibration import top_probability
from pathforge_core.tasks.classification.grouping import by_group

TOP_CLASS = "the top class, with no thresholds"


class BinPredictions(NamedTuple):
    """Each particle's class code before thresholds, and its prediction and score after them."""

    before: Ints
    after: Decisions
    #: A phrase that says how the predictions were made.
    basis: str
    problems: list[Problem]


class CountingRule(NamedTuple):
    """How to classify the particles of a series.

    If ``thresholds`` is empty, those that each bin's file holds or has already applied are
    used.
    """

    thresholds: tuple[tuple[str, float], ...] = ()
    #: The name of the thresholds' source, for captions.
    name: str = ""
    decision: DecisionRule = "top"
    temperature: float = 1
    in_class_order: bool = False
    uses_embedded: bool = True
    #: The decision rule that the file of thresholds was made for, if it says so.
    stated_decision: DecisionRule | None = None
    #: The class map. If the thresholds are for its groups, each group's scores are summed first.
    groups: Pairs = ()

    @classmethod
    def of(cls, run: Run, chosen: str = "") -> Self:
        """Build the rule from the given threshold file, or else from the one beside the bins."""
        given_decision = run.thresholds.decision
        if not (file := chosen_file(run, chosen)):
            return cls(decision=given_decision or "top")
        try:
            contents = read_thresholds(file.path)
        except InputError:  # It may know the classes only by their numbers.
            contents = read_thresholds(file.path, run.class_order())
        rule = given_decision or contents.decision or "top"
        pairs = tuple(contents.thresholds.items())
        counting_rule = cls(
            pairs, file.path.name, rule, contents.temperature or 1, contents.in_class_order
        )
        # Counts by class are cached without the map, so switching to groups reads no bin again.
        names_groups = any(group in contents.thresholds for _, group in run.groups)
        return counting_rule._replace(
            stated_decision=contents.decision, groups=run.groups if names_groups else ()
        )

    def predict(self, raw: RawPredictions) -> BinPredictions:
        if are_for_groups(dict(self.thresholds), raw.classes, grouped(raw.classes, self.groups)[0]):
            raw = by_group(raw, self.groups, Rule())
        assert raw.scores is not None
        assert raw.kind
        classes, rows = tuple(raw.classes), np.arange(len(raw))
        scores, top = Scores(raw.scores, raw.kind, rows), raw.scores.argmax(axis=1)
        is_saved = raw.kind == "probabilities"
        confidence = raw.scores[rows, top].astype(float) if is_saved else top_probability(scores)
        tops = Decisions(classes, np.full(len(top), -1), top, confidence)
        decider, problems = Decider(self.decision, self.temperature), list[Problem]()
        if self.thresholds:
            self._check_names(classes)
            file = ThresholdFile(
                dict(self.thresholds), None, self.stated_decision, self.in_class_order
            )
            values, problems = aligned_thresholds(file, self.name, classes, decider)
        elif self.uses_embedded and raw.thresholds is not None:
            values = raw.thresholds
        elif self.uses_embedded and raw.accepted is not None:
            codes = {name: code for code, name in enumerate(classes)}
            stored = np.array([codes.get(name, ABSTAIN) for name in raw.accepted], np.intp)
            after = replace(tops, predicted=stored.reshape(top.shape))
            return BinPredictions(
                top, after, "the labels that the files store, after thresholds", []
            )
        else:
            return BinPredictions(top, tops, TOP_CLASS, [])
        source = f"of {self.name}" if self.thresholds else "inside the files"
        basis = f"the thresholds {source}, under the decision rule {self.decision}"
        if self.temperature != 1:
            basis += f" at temperature {self.temperature:.6g}"
        return BinPredictions(
            top, decider.after(ClassPredictions(tops, scores), values), basis, problems
        )

    def _check_names(self, classes: tuple[str, ...]) -> None:
        """Refuse thresholds that lack some classes and have other names in their place."""
        names = [name for name, _ in self.thresholds]
        positions = match_names(names, classes)
        unknown = [name for name, at in zip(names, positions, strict=True) if at < 0]
        if unknown and (missing := len(classes) - len(names) + len(unknown)) > 0:
            raise refuse(
                "misfit-thresholds",
                f"The file has no threshold for {count(missing, 'class')}, and has "
                f"{count(len(unknown), 'name')} that the scores lack",
                "If those are groups, choose the class map's groups that the file was made for. "
                "Otherwise correct their spelling, or remove them.",
                file=self.name,
                found=unknown,
            )


NO_THRESHOLDS = CountingRule(uses_embedded=False)
