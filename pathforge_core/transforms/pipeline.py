"""The one ordered list of transforms, for pages, commands, Python and the report."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pathforge_core.formats.class_map import ClassMap
from pathforge_core.model.options import Level, Reduction
from pathforge_core.model.run import Run
from pathforge_core.model.transform import Transform
from pathforge_core.transforms.folds import CombineFolds
from pathforge_core.transforms.labels import GroupClasses, IgnoreLabels
from pathforge_core.transforms.levels import AggregateRows
from pathforge_core.transforms.positive_class import ChoosePositive


class TransformOptions(NamedTuple):
    """The transforms that the options and ``dashboard.yaml`` request. A link can override any."""

    ignored_labels: tuple[str, ...] = ()
    #: The column of the class map to group by, or an empty string for no grouping.
    group_column: str = ""
    #: The positive class that the options name, and any that a link names in its place.
    positive_class: str = ""
    linked_positive_class: str = ""
    level: Level | None = None
    reduce: Reduction = "mean"
    combine_folds: bool = False


def pipeline(options: TransformOptions, class_map: ClassMap | None) -> tuple[Transform, ...]:
    """Return the transforms that the options ask for, in the order in which they apply."""
    transforms: list[Transform] = []
    if options.ignored_labels:
        transforms.append(IgnoreLabels(options.ignored_labels))
    if class_map and options.group_column:
        transforms.append(GroupClasses(options.group_column, class_map.pairs(options.group_column)))
    positive = options.linked_positive_class or options.positive_class
    transforms.append(ChoosePositive(positive, options.positive_class))
    if options.level:
        transforms.append(AggregateRows(options.level, options.reduce))
    if options.combine_folds:
        transforms.append(CombineFolds())
    return tuple(transforms)


def apply_all(transforms: Iterable[Transform], runs: Sequence[Run]) -> list[Run]:
    for transform in transforms:
        runs = transform.apply(runs)
    return list(runs)
