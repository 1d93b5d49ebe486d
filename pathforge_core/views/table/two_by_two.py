"""The counts behind sensitivity, specificity and the predictive values."""

from collections.abc import Iterator

import pandas as pd

from pathforge_core.comparison.compare import Comparison
from pathforge_core.comparison.summary.arrangement import ALL
from pathforge_core.confidence.cut_offs import two_by_two
from pathforge_core.tasks.classification.metrics.two_by_two import OPERATING_POINT_METRICS
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import Block, Table, TableStyle, Text, sentences
from pathforge_core.views.table.caption import cut_off_sentence

_TITLES = {
    "row": "Row",
    "column": "Cohort",
    "positive": "Positive class",
    "cut_off": "Cut-off",
    "true_positives": "True positives",
    "false_negatives": "False negatives",
    "false_positives": "False positives",
    "true_negatives": "True negatives",
}


def counts(comparison: Comparison) -> Iterator[Block]:
    table = counts_of(comparison).dropna(axis=1, how="all")
    table = table.drop(columns="column") if comparison.grid.columns == [ALL] else table
    title = "True and false positives and negatives."
    caption = sentences(title, summed_note(comparison), cut_off_sentence(comparison))
    sheet = Sheet.of("table_counts", table, _TITLES, caption=lambda *_: caption)
    yield Table(sheet, 60, style=TableStyle(styles={"row": "name", "positive": "wide"}))
    yield Text(caption)


def counts_of(comparison: Comparison) -> pd.DataFrame:
    """Return one row for each cell of a binary classifier, with the sums over its runs."""
    records = []
    for cell in (
        comparison.of(*OPERATING_POINT_METRICS)
        .drop_duplicates(["row", "column"])
        .to_dict("records")
    ):
        runs = [member.scored for member in comparison.grid.cells[cell["row"], cell["column"]]]
        runs = [scored for scored in runs if scored.lists_samples]
        for positive in filter(None, (scored.summary.positive_class for scored in runs[:1])):
            sums = pd.DataFrame(map(two_by_two, runs)).sum().to_dict()
            records.append(cell | sums | {"positive": positive.name, "negative": positive.negative})
    return pd.DataFrame(records, columns=[*_TITLES, "negative"])


def summed_note(comparison: Comparison) -> str:
    if comparison.cells["n"].max() == 1:
        return ""
    return (
        "Counts are summed over a cell's runs, and so count a sample once for each run that "
        "scored it. Proportions are means over the runs."
    )
