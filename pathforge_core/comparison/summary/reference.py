"""Each cohort's difference from a reference cohort, with an unpaired interval."""

import numpy as np
import pandas as pd

from pathforge_core.comparison.summary.arrangement import Arrangement
from pathforge_core.comparison.summary.cohorts import counterparts, no_such_cohort, shared_patients
from pathforge_core.comparison.summary.contents import TableContents
from pathforge_core.model.problem import warn
from pathforge_core.stats.resampling import DRAWS, generator, interval

DIFFERENCES = ["difference", "difference_low", "difference_high"]


def differences(
    grid: Arrangement, contents: TableContents, cells: pd.DataFrame, reference: str
) -> pd.DataFrame:
    """Return the columns ``DIFFERENCES`` for the cells, and add any warnings to ``contents``."""
    table = pd.DataFrame(np.nan, cells.index, DIFFERENCES)
    if not reference:
        return table
    if not (references := counterparts(grid, reference)):
        raise no_such_cohort(grid, reference, "`reference`")
    references = {column: other for column, other in references.items() if column != other}
    means = cells.set_index(["row", "column", "metric"])["mean"].to_dict()
    metrics = (each for member in grid.members() for each in member.scored.task.metrics.values())
    of_positives = {metric.key for metric in metrics if metric.uses_positive_class}
    # Every column's resamples begin with one seed, so only a shuffle makes them independent.
    shuffled = generator().permutation(DRAWS)
    for index, (key, mean) in zip(cells.index, means.items(), strict=True):
        row, column, metric = key
        if (other := (row, references.get(column, ""), metric)) not in means:
            continue
        if metric in of_positives and _differ_in_positive_class(grid, (column, other[1])):
            continue
        table.loc[index, "difference"] = difference = mean - means[other]
        if key in contents.draws and other in contents.draws:
            draws = contents.draws[key] - contents.draws[other][shuffled]
            ends = interval(draws[:, None], np.array([difference]))
            table.loc[index, DIFFERENCES[1:]] = ends.ravel()
    for columns in references.items():
        contents.problems += shared_patients(grid, columns)
        if _differ_in_positive_class(grid, columns):
            cause = f"The positive class differs between {' and '.join(columns)}"
            remedy = "Metrics that depend on it have no difference. Use `positive_class`."
            contents.problems.append(warn("positives-differ", cause, remedy))
    return table


def _differ_in_positive_class(grid: Arrangement, columns: tuple[str, str]) -> bool:
    positives = {m.scored.summary.positive_class for at in columns for m in grid.of_column(at)}
    return len({each.name.lower() for each in positives if each}) > 1
