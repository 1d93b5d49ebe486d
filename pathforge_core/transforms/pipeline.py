"""The one ordered list of transforms, for pages, commands, Python and the report."""

from collections.abc import Iterable, Sequence

from pathforge_core.formats.class_map import ClassMap
from pathforge_core.model.options import Options
from pathforge_core.model.run import Run
from pathforge_core.model.transform import Transform
from pathforge_core.transforms.folds import CombineFolds
from pathforge_core.transforms.labels import GroupClasses, IgnoreLabels
from pathforge_core.transforms.levels import AggregateRows
from pathforge_core.transforms.positive_class import ChoosePositive


def pipeline(
    options: Options, class_map: ClassMap | None, scored_class: str
) -> tuple[Transform, ...]:
    """Return the transforms that the options ask for, in the order in which they apply.

    ``scored_class`` is the class that a single score is for, which a link does not change.
    """
    transforms: list[Transform] = []
    if options.ignore_label:
        transforms.append(IgnoreLabels(options.ignore_label))
    if class_map and options.group_column:
        transforms.append(GroupClasses(options.group_column, class_map.pairs(options.group_column)))
    transforms.append(ChoosePositive(options.positive_class, scored_class))
    if options.level:
        transforms.append(AggregateRows(options.level, options.reduce or "mean"))
    if options.combine_folds:
        transforms.append(CombineFolds())
    return tuple(transforms)


def apply_all(transforms: Iterable[Transform], runs: Sequence[Run]) -> list[Run]:
    for transform in transforms:
        runs = transform.apply(runs)
    return list(runs)
