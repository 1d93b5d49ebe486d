"""Which thresholds and whose decision rule a series is counted under."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from pathforge_core.confidence.decision_rules import Decider
from pathforge_core.confidence.given import lined_up
from pathforge_core.confidence.own_file import chosen_file
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.formats.threshold_file import ThresholdFile, read_thresholds
from pathforge_core.model.arrays import Ints
from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.decisions import ABSTAIN, DecisionRule, Decisions
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.run import Run
from pathforge_core.model.scope import Pairs
from pathforge_core.model.scores import ClassPredictions, Scores
from pathforge_core.stats.calibration import top_probability
from pathforge_core.tasks.classification.grouping import by_group

TOP_CLASS = "the top class, with no thresholds"


class Judged(NamedTuple):
    """Each particle's class before and after thresholds, and the score of the latter."""

    before: Ints
    after: Decisions
    #: What decided, as the end of a sentence.
    basis: str
    problems: list[Problem]


class CountingRule(NamedTuple):
    """Without thresholds of its own, it takes those that each bin's file holds or has applied."""

    thresholds: tuple[tuple[str, float], ...] = ()
    #: What to call them.
    name: str = ""
    decision: DecisionRule = "top"
    temperature: float = 1
    in_class_order: bool = False
    takes_the_files: bool = True
    #: The decision rule that the file of thresholds was made for, if it says so.
    stated_decision: DecisionRule | None = None
    #: Set where the thresholds are for groups, whose scores are then summed first.
    groups: Pairs = ()

    @classmethod
    def of(cls, run: Run, chosen: str = "") -> Self:
        """Take the thresholds that were given, else those beside the bins."""
        usual = run.thresholds.decision
        if not (file := chosen_file(run, chosen)):
            return cls(decision=usual or "top")
        try:
            said = read_thresholds(file.path)
        except InputError:  # It may know the classes only by their numbers.
            said = read_thresholds(file.path, run.class_order())
        rule = usual or said.decision or "top"
        pairs = tuple(said.thresholds.items())
        own = cls(pairs, file.path.name, rule, said.temperature or 1, said.in_class_order)
        return own._replace(stated_decision=said.decision)

    def judged(self, found: RawPredictions) -> Judged:
        if self.groups:
            found = by_group(found, self.groups, ColumnMapping())
        assert found.scores is not None
        assert found.kind
        classes, rows = tuple(found.classes), np.arange(len(found))
        scores, top = Scores(found.scores, found.kind, rows), found.scores.argmax(axis=1)
        is_saved = found.kind == "probabilities"
        confidence = found.scores[rows, top].astype(float) if is_saved else top_probability(scores)
        tops = Decisions(classes, np.full(len(top), -1), top, confidence)
        decider, problems = Decider(self.decision, self.temperature), list[Problem]()
        if self.thresholds:
            file = ThresholdFile(
                dict(self.thresholds), None, self.stated_decision, self.in_class_order
            )
            values, problems = lined_up(file, self.name, classes, decider)
        elif self.takes_the_files and found.thresholds is not None:
            values = found.thresholds
        elif self.takes_the_files and found.accepted is not None:
            codes = {name: code for code, name in enumerate(classes)}
            stored = np.array([codes.get(name, ABSTAIN) for name in found.accepted], np.intp)
            after = replace(tops, predicted=stored.reshape(top.shape))
            return Judged(top, after, "the verdicts that the files store, after thresholds", [])
        else:
            return Judged(top, tops, TOP_CLASS, [])
        source = f"of {self.name}" if self.thresholds else "inside the files"
        basis = f"the thresholds {source}, under the decision rule {self.decision}"
        basis += f" at temperature {self.temperature:.6g}" * (self.temperature != 1)
        return Judged(top, decider.after(ClassPredictions(tops, scores), values), basis, problems)


NO_THRESHOLDS = CountingRule(takes_the_files=False)
