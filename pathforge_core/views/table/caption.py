"""The table's caption, which a paper can print as it is."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import pandas as pd

from pathforge_core.comparison.compare import Comparison
from pathforge_core.comparison.subgroups import TOO_SMALL
from pathforge_core.comparison.summary.arrangement import ALL
from pathforge_core.comparison.summary.contents import ColumnSize
from pathforge_core.comparison.summary.members import CellMember
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import AVERAGES
from pathforge_core.model.settings import is_fold, is_repeat
from pathforge_core.model.text import count, plural
from pathforge_core.stats.resampling import DRAWS
from pathforge_core.views.blocks.view import join_names, sentences

FEWER, APART, OPTIMISTIC, SMALL = "†", "‡", "§", "¶"
EXPLORATORY = "Subgroup analyses are exploratory, and are not corrected for multiple comparisons."
_SPLIT_NAMES = {"test": "test", "val": "validation"}


def caption(
    comparison: Comparison, cells: pd.DataFrame, descriptions: Sequence[str], best: str, tied: str
) -> str:
    """Write the caption, which begins with the table's title.

    ``cells`` are those that are printed, with any subgroups.
    ``descriptions`` has a sentence for each transform of the runs. ``best`` and ``tied`` say how
    the format marks the best values and their ties, such as ``Bold`` and ``Underlined``.
    """
    ranked = len(comparison.ranked_columns())
    test = "paired bootstrap test"
    if len(comparison.grid.rows) > 2:
        test += ", allowing for selection of the best"
    return sentences(
        _title(comparison),
        _values(comparison),
        _saved(comparison),
        _shared_words(comparison),
        _sizes(comparison),
        _lacking(comparison),
        *descriptions,
        cut_off_sentence(comparison),
        _intervals(comparison),
        _differences(comparison),
        _subgroups(comparison, cells),
        cells["best"].any() and f"{best}, best in its column.",
        (cells["tied_with_best"] & ~cells["best"]).any()
        and f"{tied}, not significantly different from the best ({test}).",
        len(comparison.grid.columns) > 1
        and ranked
        and f"The mean rank (1 is best) is over {_ranked_columns(comparison, ranked)}.",
        cells["fewer_runs"].any() and f"{FEWER} Based on fewer runs than the rest of its column.",
        not cells["compared"].all()
        and f"{APART} Not compared or ranked, as it {' or '.join(comparison.exclusions)}.",
        cells["optimistic"].any() and f"{OPTIMISTIC} Optimistic, as the cut-off was fitted here.",
        *_definitions(comparison),
    )


def brief_caption(
    comparison: Comparison, cells: pd.DataFrame, descriptions: Sequence[str], best: str, tied: str
) -> str:
    """Write only what is needed to read the table in a terminal."""
    marks = {
        f"{best} best": cells["best"].any(),
        f"{tied} not significantly different from the best": (
            cells["tied_with_best"] & ~cells["best"]
        ).any(),
        f"{FEWER} fewer runs": cells["fewer_runs"].any(),
        f"{APART} not compared": not cells["compared"].all(),
        f"{OPTIMISTIC} cut-off fitted here": cells["optimistic"].any(),
        f"{SMALL} too small for a CI": "remark" in cells and (cells["remark"] == TOO_SMALL).any(),
        f"± SD over {averaged_over(comparison)}": averaged_over(comparison),
        "[95% CI]": cells["low"].notna().any(),
    }
    used = "; ".join(mark for mark, is_used in marks.items() if is_used)
    return sentences(_title(comparison), *descriptions, used and f"{used}.")


def evaluation_sentences(comparison: Comparison, descriptions: Sequence[str]) -> list[str]:
    """Describe, for a paper's methods: the samples, the metrics, and the uncertainty."""
    over, levels = averaged_over(comparison), set(comparison.cells["level"]) - {"sample"}
    return [
        sentences(
            levels and f"Models were evaluated at the {join_names(sorted(levels))} level.",
            _sizes(comparison).replace("Evaluated on", "The evaluation comprised", 1),
            *descriptions,
            over and f"We report the mean and the sample standard deviation over {over}.",
            _saved(comparison),
        ),
        sentences(*_definitions(comparison), cut_off_sentence(comparison)),
        _intervals(comparison),
    ]


def axis_name(setting: str) -> str:
    """Write ``benchmark.feature_extractor`` as ``feature extractor``."""
    return setting.rpartition(".")[2].replace("_", " ")


def averaged_over(comparison: Comparison) -> str:
    """Write ``5 folds``, ``3 to 5 folds and 2 seeds``, or nothing if each cell is one run."""
    if (sizes := comparison.cells["n"]).max() == 1:
        return ""
    counts = []
    averaged = [
        comparison.grid.valued(at, each)
        for at in comparison.grid.cells
        for each in comparison.metrics
    ]
    for name in comparison.grid.axes.over:
        values = [
            {member.settings[name] for member in members if name in member.settings}
            for members in averaged
        ]
        if (most := max(map(len, values))) > 1:
            value, least = min(set[str]().union(*values)), min(map(len, filter(None, values)))
            noun = "seeds" if "seed" in name else "repeats"
            noun = "folds" if is_fold(name, value) else noun
            counts.append(
                f"{_span(least, most)} {noun if is_repeat(name, value) else f'values of {name}'}"
            )
    return " and ".join(counts) or f"{_span(sizes.min(), sizes.max())} runs"


def cut_off_sentence(comparison: Comparison) -> str:
    """Say how the operating point was found, if there is one."""
    if (point := comparison.spec.options.point) is None:
        return ""
    who = "A" if comparison.cells["cut_off"].notna().all() else "In the tasks with two classes, a"
    how = f"{who} sample is predicted positive if its score is at least the cut-off, {point.phrase}"
    if point.is_fitted:
        cohorts = [column for column in comparison.fit_cohorts if column != ALL]
        where = join_names(cohorts) if cohorts else "these samples"
        how += f" on {where if comparison.fit_cohorts else 'the validation rows'}"
        has_repeats = comparison.cells["n"].max() > 1
        how += ", for each run (the mean is shown)" if has_repeats else ", for each model"
    return f"{how}. Intervals take the cut-off as given."


def events_sentence(members: Iterable[CellMember]) -> str:
    positives = (member.scored.summary.positive_class for member in members)
    names = " or ".join(dict.fromkeys(each.name for each in positives if each))
    return f"For two classes, events are the patients labelled {names}." if names else ""


def _differences(comparison: Comparison) -> str:
    if comparison.cells["difference"].isna().all():
        return ""
    interval = ", with an unpaired bootstrap CI" * bool(comparison.cells["difference_low"].count())
    return f"Δ, difference from {comparison.spec.options.reference}{interval}."


def _subgroups(comparison: Comparison, cells: pd.DataFrame) -> str:
    if cells["group"].isna().all():
        return ""
    return sentences(
        EXPLORATORY,
        cells["events"].notna().any() and events_sentence(comparison.grid.members()),
        cells["cut_off"].notna().any() and "Subgroups keep the cut-off of the whole cohort.",
        (cells["remark"] == TOO_SMALL).any() and f"{SMALL} Too small for a CI.",
    )


def _span(least: int, most: int) -> str:
    return f"{least} to {most}" if least < most else str(most)


def _title(comparison: Comparison) -> str:
    """Write ``AUROC by method and cohort, at the slide level.``"""
    title = join_names([metric.full_heading for metric in comparison.metrics])
    if comparison.metrics[0].full_heading.startswith(AVERAGES):
        title = title[0].upper() + title[1:]
    if axes := [*comparison.grid.axes.rows, *comparison.grid.axes.columns]:
        title += f" by {join_names([axis_name(setting) for setting in axes])}"
    if len(levels := set(comparison.cells["level"])) == 1 and levels != {"sample"}:
        title += f", at the {levels.pop()} level"
    return f"{title}."


def _values(comparison: Comparison) -> str:
    has_intervals = comparison.cells["low"].notna().any()
    if over := averaged_over(comparison):
        values = f"Values are the mean ± sample standard deviation over {over}"
        brackets = ", with the 95% confidence interval (CI) of the mean in brackets"
        return f"{values}{brackets}." if has_intervals else f"{values}."
    return "Brackets give the 95% confidence interval (CI)." if has_intervals else ""


def _saved(comparison: Comparison) -> str:
    """Say which cells were not recomputed, and where their values are from."""
    if (recomputed := comparison.cells["recomputed"]).all():
        return ""
    runs = [member.scored.run for member in comparison.grid.members()]
    saved = [each for run in runs for m in comparison.metrics if (each := run.saved_value(m))]
    splits = {_SPLIT_NAMES[each.split] for each in saved if each.split}
    columns = list(dict.fromkeys(each.column for each in saved))
    has_intervals = comparison.cells.loc[~recomputed, "low"].notna().any()
    return sentences(
        f"{'Some metrics' if recomputed.any() else 'Metrics'} are as saved"
        + (f" for the {' or '.join(sorted(splits))} set" if splits else "")
        + (f" (as {join_names(columns)})" if columns else "")
        + (
            ", with the intervals that were saved."
            if has_intervals
            else ", without confidence intervals."
        ),
        has_intervals and "A value with an interval is the mean of that tool's own bootstrap.",
    )


def _lacking(comparison: Comparison) -> str:
    if not (reasons := Counter(comparison.lacking.values())):
        return ""
    each = join_names([f"{n:,} {why}" if len(reasons) > 1 else why for why, n in reasons.items()])
    return f"The table lacks {count(len(comparison.lacking), 'result file')} ({each})."


def _shared_words(comparison: Comparison) -> str:
    if not (full_names := comparison.grid.full_names) or comparison.grid.rows_are_runs:
        return ""
    row = comparison.grid.rows[0]
    return f"Row names omit the words that all share: {row} is {full_names[row]}."


def _ranked_columns(comparison: Comparison, ranked: int) -> str:
    if ranked == len(comparison.grid.columns):
        return f"the {ranked} columns"
    return f"the {count(ranked, 'column')} in which all ranked rows can be compared"


def _definitions(comparison: Comparison) -> Iterator[str]:
    """Define the metrics. Neighbours with one positive class name it once, after the last."""
    parts = [_definition(comparison, metric) for metric in comparison.metrics]
    for (meaning, remark), (_, following) in pairwise([*parts, ("", "")]):
        is_shared = remark == following and "positive class" in remark
        yield sentences(meaning, not is_shared and remark)
    depth = max(member.scored.summary.depth for member in comparison.grid.members())
    if 0 < depth < max(metric.k for metric in comparison.metrics):
        yield f"No run saved more than {count(depth, 'hit')} for a query."


def _definition(comparison: Comparison, metric: Metric) -> tuple[str, str]:
    """Return what a metric means, and the remark that its runs' values come with."""
    members = [
        member for at in comparison.grid.cells for member in comparison.grid.valued(at, metric)
    ]
    saved = [member.scored.run.saved_value(metric) for member in members]
    if not metric.k and all(each and each.tolerance is None for each in saved):
        # The name under which it was saved need not mean our definition.
        return "Lower is better." if metric.lower_is_better else "", ""
    remarks = {member.scored.result(metric).remark for member in members}
    meaning = sentences(
        metric.explanation,
        metric.lower_is_better and "lower" not in metric.meaning.lower() and "Lower is better.",
    )
    differs = "The classes that are included differ between runs."
    return meaning, remarks.pop() if len(remarks) == 1 else differs


def _sizes(comparison: Comparison) -> str:
    """Say how many samples each column has. Columns of one size are named together."""
    columns_by_size: dict[tuple[str, str], list[str]] = {}
    for column, size in comparison.sizes.items():
        columns_by_size.setdefault((_size(size), ", ".join(size.derivation)), []).append(column)
    clauses = []
    for (clause, derivation), columns in columns_by_size.items():
        if columns != [ALL]:
            clause += f" {'in each of' if len(columns) > 1 else 'in'} {join_names(columns)}"
        clauses.append(f"{clause} ({derivation})" if derivation else clause)
    return f"Evaluated on {'; '.join(clauses)}." if clauses else ""


def _intervals(comparison: Comparison) -> str:
    if comparison.cells["low"].isna().all() or not comparison.sizes:
        return ""
    nouns = {unit: size.noun for size in comparison.sizes.values() for unit in size.units}
    names = (
        noun if unit == "sample" or noun == "patient" else unit for unit, noun in nouns.items()
    )
    units = dict.fromkeys(map(plural, names))
    method = f"CIs are from {DRAWS:,} bootstrap resamples of {' or '.join(units)}"
    if list(nouns) == ["sample"]:
        method += " (patient identifiers were not available)"
    if averaged_over(comparison):
        method += ", shared by all runs, and do not reflect the randomness of training"
    return f"{method}."


def _size(size: ColumnSize) -> str:
    """Write ``314 slides from 160 patients``."""
    scored = count(size.samples, size.noun)
    owners = " and ".join(count(n, kind) for kind, n in size.units.items() if kind != "sample")
    if not owners or owners == scored or size.noun == "patient":
        return scored
    if alone := size.units.get("sample"):
        return f"{scored}, {size.samples - alone:,} of them from {owners}"
    return f"{scored} from {owners}"
