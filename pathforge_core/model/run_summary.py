"""What a ranking needs to know of a run. It stays in memory when the samples are dropped."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import Problem, warn
from pathforge_core.model.resolved_columns import ResolvedColumns

Status = Literal[
    "verified",
    "differs",
    "computed",
    "saved",
    "unlabelled",
    "unreadable",
    "failed",
    "no result",
    "pruned",
    "skipped",
    "running",
    "waiting",
]


class Value(NamedTuple):
    """One metric of one run. It is NaN where there is none, and ``lack`` may say why."""

    macro: float = math.nan
    micro: float = math.nan
    remark: str = ""
    variant: Hashable = None
    lack: Problem | None = None


#: By ``Metric.key``.
Values = Mapping[str, Value]


class ComparabilityKey(NamedTuple):
    """What a run was measured on. Values are comparable only where all of it is the same.

    ``samples`` and ``references`` are fingerprints, which are blank until they are known.
    """

    level: str = ""
    label_column: str = ""
    exclusion: str = ""
    sample_count: int | None = None
    reference_count: int | None = None
    samples: str = ""
    references: str = ""
    experiment: str = ""


class Granularity(NamedTuple):
    """What a classifier's samples are, and what transforms have merged to make them."""

    #: ``tile``, ``slide``, ``patient``, or blank if the file does not show which.
    level: str = ""
    #: The levels at which some of the samples would be merged.
    coarser_levels: tuple[str, ...] = ()
    #: A few words for a caption from each transform that has details, such as ``5 folds pooled``.
    derivation: tuple[str, ...] = ()
    has_combined_folds: bool = False
    #: Of two classes, the one whose highest score stands for merged rows.
    maximised_class: str = ""
    #: The level of the file's own rows, if they were merged.
    merged_level: str = ""


class PositiveClass(NamedTuple):
    """Which of a classifier's two classes is the positive one."""

    name: str
    negative: str
    #: Whether nothing named it, so that it is the rarer of the two.
    is_inferred: bool = False


@dataclass(frozen=True, slots=True)
class RunSummary:
    status: Status
    comparability: ComparabilityKey = field(default_factory=ComparabilityKey)
    problems: tuple[Problem, ...] = ()
    #: Whether values come from the samples. If not, ``saved`` has all the macro and micro ones.
    is_recomputed: bool = False
    saved: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    #: False for a preliminary summary, which has not read the results.
    is_final: bool = True
    #: The length of the longest list of hits, and how many queries have 0, 1, 2, ... hits.
    depth: int = 0
    list_lengths: tuple[int, ...] = ()
    granularity: Granularity = field(default_factory=Granularity)
    resolved_columns: ResolvedColumns = field(default_factory=ResolvedColumns)
    positive_class: PositiveClass | None = None
    #: The values of each of the run's own columns that can define subgroups.
    groupings: Mapping[str, list[str]] = field(default_factory=dict)

    def short_lists(self, k: int) -> int:
        return sum(self.list_lengths[:k])

    def length_problems(self, metrics: Iterable[Metric]) -> list[Problem]:
        """Warn where a value reflects the length of the lists more than their quality."""
        if self.status == "unreadable":
            return []
        problems, metrics = [], sorted(set(metrics), key=lambda metric: metric.k)
        if beyond := dict.fromkeys(str(metric.k) for metric in metrics if metric.k > self.depth):
            cause = f"k = {', '.join(beyond)} exceeds the {self.depth} hits that were saved"
            problems.append(
                warn(
                    "k-beyond-depth",
                    cause,
                    "There mAP is 0 and precision is diluted; use a smaller k.",
                )
            )
        if zeroed := [
            f"{short:,} of {sum(self.list_lengths):,} at k = {metric.k}"
            for metric in metrics
            if metric.lenient and metric.k <= self.depth and (short := self.short_lists(metric.k))
        ]:
            cause = f"Lists with fewer than k hits score 0 in PathForge's mAP: {', '.join(zeroed)}"
            remedy = "Also look at map_lenient, which scores a list on the hits it has."
            problems.append(warn("short-lists", cause, remedy))
        return problems
