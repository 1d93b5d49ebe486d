"""Finding the metrics in a summary's columns, and the columns that name its rows."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from pathforge_core.formats.files import blaming
from pathforge_core.formats.saved_metrics import (
    MetricColumn,
    metric_column,
    parse_value,
    read_metrics_table,
    split_named,
)
from pathforge_core.formats.saved_rows import NUMBERED_FOLD
from pathforge_core.formats.table import Table
from pathforge_core.inference.column import Column, Columns, names_of
from pathforge_core.inference.other_tables import is_grid, metric_in
from pathforge_core.model import vocabulary as v
from pathforge_core.model.problem import InputError, ask, note, refuse
from pathforge_core.model.rule import ROW_NUMBER, SHEET, Rule
from pathforge_core.model.scope import Pairs
from pathforge_core.model.settings import COHORT, FOLD, METHOD, REPEAT, is_fold, is_repeat
from pathforge_core.model.text import as_number, name_list, normalize_name
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.sources.saved.source import TASK_OF, rows_in

_COUNT_WORDS = v.STEP_WORDS | {
    "loss",
    "count",
    "samples",
    "train",
    "test",
    "val",
    "pos",
    "neg",
    "n",
}
_REPEAT_KEYS = ("run", "run_id", "cv_iter", "round")
_CLASS_KEYS = frozenset(("class", "class_name", "label", "taxon", "support"))
#: More rows than this, which nothing names, are a log's.
_MAX_UNNAMED_FOLDS = 20

#: By their normalized names.
_Columns = dict[str, Column]


@cached
def metrics_rule(file: Stamped, given: Rule) -> Rule:
    """Complete a rule for a summary. If it is none, the rule's ``problem`` says what it is."""
    rule = replace(given, holds="metrics", samples=given.samples or _split_of(file.path))  # type: ignore[arg-type]
    try:
        with blaming(file.path):
            table = read_metrics_table(file.path, rule, "".join(rule.sheet[:1]))
            is_open = not (rule.metric or rule.metrics) and table.lines
            if rule.metric or (is_open and is_grid(Columns.of(table).all, file.path.stem)):
                metric = rule.metric or metric_in(file.path.stem)
                rule = _of_grid(table, replace(rule, metric=metric))
            else:
                rule = _of_summary(table, rule)
            if len(rule.sheet) > 1 and any(v.words(x) & v.RUN_WORDS for x in dict(rule.split_by)):
                rule = replace(rule, cohorts=given.cohorts or (SHEET, *rule.cohorts))
            rows_in(file, rule)
            return rule
    except InputError as error:
        return replace(rule, problem=replace(error.problem, file=""))


def _split_of(path: Path) -> str | None:
    """Return the split that a file's name gives, or else a folder that is called just that."""
    folders = (name for name in path.parent.parts[-1:-3:-1] if name.lower() in v.SPLIT_WORDS)
    return split_named(path.stem) or split_named(next(folders, "")) or None


def _of_grid(table: Table, rule: Rule) -> Rule:
    """Columns without fractions name the rows. If those are data sets, the others are methods."""
    columns = [column for column in Columns.of(table).all if column.reference not in rule.ignore]
    rows = list(takewhile(lambda column: not column.has_fractions, columns))
    are_folds = all(NUMBERED_FOLD.fullmatch(column.name) for column in columns[len(rows) :])
    names = [
        normalize_name(c.name) if c.words & (v.RUN_WORDS | v.COHORT_WORDS) or at else ""
        for at, c in enumerate(rows)
    ]
    across = rule.across or (FOLD if are_folds else "")
    if names[:1] == [""] and not rule.split_by:
        are_known = all(v.words(label) & v.KNOWN_COHORTS for label in rows[0].labels)
        across = across or METHOD * are_known
        names[0] = METHOD if across == COHORT else COHORT if across else ""
    split_by = rule.split_by or tuple(zip(names, names_of(rows), strict=True))
    questions = {} if rule.metric else {"metric": list(TASK_OF)}
    if "" in dict(split_by):
        questions["across"], split_by = [COHORT, METHOD], ()
    cohorts = rule.cohorts or _cohorts(split_by)
    across = across or (METHOD if cohorts else COHORT) * bool(split_by)
    unknown = {"metric": "which metric its cells hold", "across": "what its columns are"}
    unsaid = " or ".join(unknown[key] for key in questions)
    question = ask(
        "unclear-grid",
        f"This is a grid of results, but nothing says {unsaid}",
        f"State {' and '.join(questions)} in the layout.",
        found=(),
        **questions,
    )
    problem = question.problem if questions else None
    return replace(rule, split_by=split_by, cohorts=cohorts, across=across, problem=problem)


def _of_summary(table: Table, rule: Rule) -> Rule:
    metrics, others = dict[str, MetricColumn](), _Columns()
    stated = {name for each in (rule, *rule.runs) for name, _ in each.metrics}
    for column in (c for c in Columns.of(table).all if c.reference not in rule.ignore):
        if (metric := metric_column(column.reference)) and metric.metric in TASK_OF:
            metrics[column.reference] = metric
        elif column.reference not in stated:
            others.setdefault(normalize_name(column.name).removeprefix("unnamed:_0"), column)
    groups = _by_other_words(others)
    if len(groups) > 1 and not (metrics or rule.metrics or rule.runs):
        return _side_by_side(table, rule, groups)
    # Among other unknown columns of results, PCC more likely is the name of a method.
    is_vague = all(column.spelling == "pcc" for column in metrics.values())
    has_other_results = is_vague and any(_holds_results(key, x.texts) for key, x in others.items())
    if not (rule.metrics or rule.runs) and (not metrics or not table.lines or has_other_results):
        remedy = f"The metrics are {', '.join(TASK_OF)}. The layout can name their columns."
        cause = "a summary or log with no per-sample predictions and no known metric"
        raise refuse("no-known-metric", cause, remedy)
    rule, splits = replace(rule, metrics=rule.metrics or _names(metrics)), [""] * len(table.lines)
    for key, column in others.items():
        if v.SPLIT_WORDS.keys() >= set(map(normalize_name, column.texts)):
            rule = replace(rule, split=rule.split or column.reference)
            splits = others.pop(key).texts
            break
    split_by = rule.split_by or _settings(others, splits)
    unread = [column for own in groups.values() for column in own]
    problem = note("columns-unread", "Columns of other sets or targets are not read", found=unread)
    cohorts = rule.cohorts or _cohorts(split_by)
    return replace(rule, split_by=split_by, cohorts=cohorts, problem=problem if unread else None)


def _by_other_words(columns: _Columns) -> dict[str, dict[str, MetricColumn]]:
    """Group the columns whose name is a metric's with another word, as ``forest_auc`` is."""
    groups: dict[str, dict[str, MetricColumn]] = {}
    for key, column in columns.items():
        words = key.split("_")
        cuts = [(words[:at], words[at:]) for at in range(1, len(words))]
        for other, own in (*cuts, *((own, other) for other, own in reversed(cuts))):
            metric = metric_column("_".join(own))
            if metric and not v.words(key) & (v.BOUND_WORDS | {"ci", "max", "min"}):
                groups.setdefault("_".join(other), {})[column.reference] = metric
                break
    return groups


def _side_by_side(table: Table, rule: Rule, groups: dict[str, dict[str, MetricColumn]]) -> Rule:
    """If the rows are of data sets, the groups of columns are of methods, and the reverse."""
    rule = _of_summary(
        table, replace(rule, runs=tuple(Rule(metrics=_names(x)) for x in groups.values()))
    )
    has_methods = any(
        v.words(name) & v.RUN_WORDS for name, _ in rule.split_by if not is_repeat(name, "")
    )
    across = rule.across or (
        COHORT * has_methods if not rule.cohorts else METHOD * (not has_methods)
    )
    if not across:
        raise ask(
            "methods-or-cohorts",
            f"It is unclear whether these are methods or cohorts: {name_list(groups)}",
            "State it as across in the layout.",
            across=[METHOD, COHORT],
        )
    named = zip(rule.runs, groups, strict=True)
    return replace(rule, runs=tuple(replace(run, settings=((across, x),)) for run, x in named))


def _names(metrics: dict[str, MetricColumn]) -> Pairs:
    """Say under which name each column is read. Among rivals, the plainest name comes first."""
    splits = {column.split for column in metrics.values()}
    tested = {column.metric for column in metrics.values() if column.split == "test"}
    names: dict[tuple[str, str], tuple[str, str]] = {}
    for name in sorted(
        metrics, key=lambda x: (not metrics[x].has_one_definition, metrics[x].extra_words)
    ):
        metric, split, has_one_definition, spelling, _ = metrics[name]
        # Beside val_auc, a plain auc is on the training samples. Beside only test_f1, it is not.
        split = split or ("test" if splits == {"", "test"} and metric not in tested else "")
        written_name = metric if has_one_definition and metric_column(metric)[2] else spelling  # type: ignore[index]
        names.setdefault((metric, split), (name, f"{split} {written_name}".strip()))
    return tuple(names.values())


def _cohorts(split_by: Pairs) -> tuple[str, ...]:
    named = [name for name, _ in split_by if v.words(name) & {*v.COHORT_WORDS, "test"}]
    cohorts = [name for name in named if not v.words(name) & v.RUN_WORDS]
    # Beside a data set, a benchmark is what was run on it.
    return tuple(name for name in cohorts if name != "benchmark" or len(cohorts) == 1)


def _settings(columns: _Columns, splits: list[str]) -> Pairs:
    """Choose the columns that name the rows. Others, such as times and counts, are dropped."""
    settings: _Columns = {}

    def distinct(*more: Column) -> int:
        return len(set(zip(splits, *(x.texts for x in (*settings.values(), *more)), strict=True)))

    index = columns.pop("", None)
    has_loss = any("loss" in name for name in columns)
    has_names = not all(_is_numeric(column.texts) for column in columns.values())
    for name, column in columns.items():
        texts = column.texts
        if (name == "folds" and len(set(texts)) > 1) or is_fold(name, texts[0]):
            settings.setdefault(FOLD, column)
        elif name in _REPEAT_KEYS and _is_numeric(texts):
            settings.setdefault(REPEAT, column)
        elif is_repeat(name, "") or (_names_a_setting(name) and not _is_numeric(texts)):
            settings[name] = column
    if index and not _is_numeric(index.texts):
        if sum(map(bool, map(NUMBERED_FOLD.fullmatch, index.texts))) > 1:
            settings.setdefault(FOLD, index)
        else:
            columns = {METHOD: index, **columns}
    if distinct() < len(splits) and not _CLASS_KEYS.isdisjoint(columns):
        raise refuse("class-summary", "a summary of each class", "")
    for name, column in columns.items():
        if name in v.STEP_WORDS and distinct(column) > distinct():
            if name in v.FOLD_WORDS and has_names and not has_loss and _counts_up(column.texts):
                settings.setdefault(REPEAT, column)
            elif len(set(column.texts)) > 3:
                cause = "a training log or a summary by threshold, with no per-sample predictions"
                raise refuse("training-log", cause, "")
    for name, column in sorted(columns.items(), key=lambda item: _is_numeric(item[1].texts)):
        texts = column.texts
        repeats = len(set(texts)) <= len(texts) / 2
        could_name = not _is_numeric(texts) or repeats or _is_hyperparameter(name, texts)
        if could_name and not _names_a_measurement(name) and distinct(column) > distinct():
            settings.setdefault(name, column)
    if settings or distinct() == len(splits):
        return tuple((name, column.reference) for name, column in settings.items())
    if len(splits) > _MAX_UNNAMED_FOLDS or has_loss:
        cause = "a training log or a summary of unnamed rows, with no per-sample predictions"
        raise refuse("training-log", cause, "")
    raise ask(
        "unnamed-rows",
        "No column names the rows, which may be folds, methods or epochs",
        "Say what they are as split_by in the layout.",
        split_by=[f"{{{name}: {ROW_NUMBER}}}" for name in (FOLD, METHOD)],
    )


def _counts_up(texts: Sequence[str]) -> bool:
    """Repeats are few and numbered in steps of one, unlike the iterations of a training log."""
    numbers = sorted({int(x) for x in map(as_number, set(texts)) if x and x.isdecimal()})
    is_few = 0 < len(numbers) <= _MAX_UNNAMED_FOLDS
    return is_few and numbers[0] <= 1 and numbers[-1] - numbers[0] == len(numbers) - 1


def _holds_results(name: str, texts: Sequence[str]) -> bool:
    is_measured = bool(name) and _is_numeric(texts) and not _is_hyperparameter(name, texts)
    return is_measured and not _names_a_measurement(name) and any("." in text for text in texts)


def _names_a_setting(name: str) -> bool:
    return bool(v.words(name) & (v.RUN_WORDS | v.TASK_WORDS)) and "_" not in name


def _names_a_measurement(name: str) -> bool:
    measured = (
        v.METRIC_WORDS - {"lr", "loss"} | v.SPREAD_WORDS | {"time", "date", "timestamp", "ci"}
    )
    return bool(v.words(name) & measured)


def _is_hyperparameter(name: str, texts: Sequence[str]) -> bool:
    """Return whether a column of numbers looks chosen, as 0.001 and 16 do, and not measured."""
    digits = (len(re.sub(r"e.*|\D", "", text.lower()).strip("0")) for text in texts)
    return max(digits) <= 3 and v.words(name).isdisjoint(_COUNT_WORDS)


def _is_numeric(texts: Sequence[str]) -> bool:
    return all(not text or not math.isnan(parse_value(text)[0]) for text in texts)
