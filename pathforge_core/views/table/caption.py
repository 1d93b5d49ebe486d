"""The table's caption, which a paper can print as it is."""

from collections.abc import Iterator, Sequence

from pathforge_core.comparison.summary.arrangement import ALL
from pathforge_core.comparison.summary.table import ColumnSize, SummaryTable, valued
from pathforge_core.model.metric import Metric
from pathforge_core.model.settings import is_fold, is_repeat
from pathforge_core.model.text import count, plural
from pathforge_core.views.blocks.view import sentences

FEWER, APART = "†", "‡"


def caption(found: SummaryTable, descriptions: Sequence[str], best: str, tied: str) -> str:
    """``best`` and ``tied`` name the marks, and ``descriptions`` say how the runs were changed."""
    cells, over = found.cells, averaged_over(found)
    ranked = len(found.ranked_columns())
    return sentences(
        f"Mean ± sample SD (n − 1) over {over}." if over else "Each cell is one result.",
        *descriptions,
        *(_definition(found, metric) for metric in found.metrics),
        "; ".join(_sizes(found)) + "." if found.sizes else "",
        _intervals(found, has_repeats=bool(over)),
        cells["best"].any() and f"{best}: the best of its column.",
        (cells["tied_with_best"] & ~cells["best"]).any()
        and f"{tied}: cannot be told from the best, by the same draws"
        + (", fold by fold." if over else "."),
        len(found.grid.columns) > 1
        and ranked
        and f"Mean rank: over the {count(ranked, 'column')} in which all ranked rows are compared.",
        cells["fewer_runs"].any() and f"{FEWER} Fewer runs than the rest of its column.",
        not cells["compared"].all()
        and f"{APART} Not compared or ranked, as it {' or '.join(found.exclusions)}.",
    )


def averaged_over(found: SummaryTable) -> str:
    """Write ``5 folds``, ``3 to 5 folds and 2 seeds``, or nothing if each cell is one run."""
    if (sizes := found.cells["n"]).max() == 1:
        return ""
    parts = []
    averaged = [valued(found.grid, at, each) for at in found.grid.cells for each in found.metrics]
    for name in found.grid.axes.over:
        values = [
            {member.settings[name] for member in members if name in member.settings}
            for members in averaged
        ]
        if (most := max(map(len, values))) > 1:
            value, least = min(set[str]().union(*values)), min(map(len, filter(None, values)))
            noun = "seeds" if "seed" in name else "repeats"
            noun = "folds" if is_fold(name, value) else noun
            parts.append(
                f"{_span(least, most)} {noun if is_repeat(name, value) else f'values of {name}'}"
            )
    return " and ".join(parts) or f"{_span(sizes.min(), sizes.max())} runs"


def _span(least: int, most: int) -> str:
    return f"{least} to {most}" if least < most else str(most)


def _definition(found: SummaryTable, metric: Metric) -> str:
    members = (member for at in found.grid.cells for member in valued(found.grid, at, metric))
    remarks = {member.scored.result(metric).remark for member in members}
    averages = {"macro": "Every label counts equally.", "micro": "Every query counts equally."}
    return sentences(
        metric.explanation,
        metric.k and averages[metric.average],
        metric.lower_is_better and "lower" not in metric.meaning.lower() and "Lower is better.",
        remarks.pop() if len(remarks) == 1 else "The classes that count differ between runs.",
    )


def _sizes(found: SummaryTable) -> Iterator[str]:
    alike: dict[str, list[str]] = {}
    for column, column_size in found.sizes.items():
        derivation = f" ({', '.join(column_size.derivation)})" if column_size.derivation else ""
        alike.setdefault(_size(column_size) + derivation, []).append(column)
    for size, columns in alike.items():
        yield size if columns == [ALL] else f"{', '.join(columns)}: {size}"


def _intervals(found: SummaryTable, *, has_repeats: bool) -> str:
    if found.cells["low"].isna().all():
        return "Figures are as they were saved, without intervals." if not found.sizes else ""
    kinds = {kind: size.noun for size in found.sizes.values() for kind in size.units}
    moved = " or ".join(plural(kinds[kind] if kind == "sample" else kind) for kind in kinds)
    said = f"Brackets: 95% interval, from resampling {moved}"
    said += " (no patient is known)" if list(kinds) == ["sample"] else ""
    repeats = ", each with one weight in all runs; it does not cover the randomness of training"
    return sentences(
        f"{said}{repeats if has_repeats else ''}.",
        *(metric.interval_caution for metric in found.metrics),
    )


def _size(size: ColumnSize) -> str:
    """Write ``314 slides from 160 patients``."""
    scored = count(size.samples, size.noun)
    owners = " and ".join(count(n, kind) for kind, n in size.units.items() if kind != "sample")
    if not owners or owners == scored:
        return scored
    if alone := size.units.get("sample"):
        return f"{scored}, {size.samples - alone:,} of them from {owners}"
    return f"{scored} from {owners}"
