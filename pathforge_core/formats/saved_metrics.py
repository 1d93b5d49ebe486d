"""Tables of saved metrics, with a row for each fold, or for each method and data set."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import RootModel

from pathforge_core.formats.documents import check_extent, read_json
from pathforge_core.formats.files import blaming
from pathforge_core.formats.nested_data import table_from_data
from pathforge_core.formats.table import HeaderRule, Table
from pathforge_core.formats.table_files import read_table
from pathforge_core.model.numbers import parse_number
from pathforge_core.model.rule import Rule
from pathforge_core.model.text import normalize_name
from pathforge_core.model.vocabulary import SPLIT_WORDS

#: The usual spellings of each metric, in lower case and without separators.
_SPELLINGS = {
    "auroc": "auroc auc rocauc aucroc ovrauc macroauc aucmacro macroauroc macroovrauc rocaucovr",
    "pr_auc": "averageprecision",
    "accuracy": "accuracy acc top1 top1acc top1accuracy acc1",
    "balanced_accuracy": "balancedaccuracy balancedacc bacc balacc accuracybalanced",
    "macro_f1": "macrof1 f1macro",
    "weighted_f1": "weightedf1 f1weighted",
    "macro_precision": "macroprecision precisionmacro",
    "macro_recall": "macrorecall recallmacro",
    "kappa": "cohenkappa cohenskappa",
    "kappa_quadratic": "qwk quadratickappa kappaquadratic quadraticweightedkappa",
    "mcc": "mcc matthews matthewscorrcoef",
    "nll": "nll logloss",
    "c_index": "cindex concordance concordanceindex harrellc",
    "mae": "mae meanabsoluteerror",
    "rmse": "rmse rootmeansquarederror",
    "r2": "rsquared",
    "pearson_r": "pearson pearsonr pearsoncorr pearsoncorrelation pcc",
    "spearman_r": "spearman spearmanr spearmanrho spearmancorr spearmancorrelation",
}
#: Spellings that tools use for several definitions, such as the F1 of one class or of all.
_OPEN_SPELLINGS = {
    "macro_f1": "f1",
    "pr_auc": "prauc aucpr auprc aupr ap",
    "kappa": "kappa",
    "kappa_quadratic": "weightedkappa",
    "brier": "brier",
    "ece": "ece",
    "r2": "r2",
}
_METRIC_OF = {
    spelling: (metric, spellings is _SPELLINGS)
    for spellings in (_SPELLINGS, _OPEN_SPELLINGS)
    for metric in spellings
    for spelling in spellings[metric].split()
}
_FILLERS = frozenset(
    ("mean", "avg", "score", "best", "final", "overall", "metrics", "results", "cv", "eval", "set")
)
_SPLITS = {word: split.replace("validation", "val") for word, split in SPLIT_WORDS.items()}
_WORD = re.compile(r"[a-z]+[0-9]*|[0-9]+")
_CAMEL_SPLIT = re.compile(r"^(test|val|train)(?=[A-Z])")
#: A number, which a spread may follow, as in ``0.85 ± 0.02`` or ``0.85 (0.80-0.90)``.
_VALUE = re.compile(r"\[?([-−]?[0-9]*[.,]?([0-9]*)(?:e[-+]?[0-9]+)?)\]? ?(%?)(?:\s*[±(+\[].*)?")


class MetricColumn(NamedTuple):
    metric: str
    #: ``train``, ``val``, ``test``, or blank.
    split: str
    has_one_definition: bool
    #: The words that name the metric, in lower case and without separators.
    spelling: str
    #: The number of words such as "best" in its name. Among rivals, the plainest name is taken.
    extra_words: int


def split_named(text: str) -> str:
    """Return ``train``, ``val`` or ``test`` if a name has a word for just one of them."""
    splits = {_SPLITS[word] for word in _words(text) if word in _SPLITS}
    return splits.pop() if len(splits) == 1 else ""


@lru_cache(4096)
def metric_column(name: str) -> MetricColumn | None:
    """Recognise a name such as ``test_auc`` or ``Val C-Index (Mean)``, but not ``auc_std``."""
    words = [word for word in _words(name) if word not in _SPLITS]
    for kept in (words, [word for word in words if word not in _FILLERS]):
        if known := _METRIC_OF.get(spelling := "".join(kept)):
            extra_words = len(words) - len(kept)
            return MetricColumn(known[0], split_named(name), known[1], spelling, extra_words)
    return None


def parse_value(text: str) -> tuple[float, float]:
    """Return a cell's number, or NaN, and how far rounding to its decimals may have moved it."""
    if not (match := _VALUE.fullmatch(text.lower())):
        return math.nan, 0
    scale, decimals = 0.01 if match[3] else 1, len(match[2]) if re.search("[.,]", match[1]) else 0
    # A tool that prints every digit writes 0.5 for exactly one half.
    rounding = 0.5 * 10.0**-decimals if decimals > 1 else 0
    return scale * parse_number(match[1]), scale * rounding


def read_metrics_table(path: Path, rule: Rule, sheet: str = "") -> Table:
    """Read a table or a JSON file, with a column for each metric."""
    if path.suffix.lower() == ".json":
        document = read_json(path, RootModel[dict[str, Any] | list[Any]]).root
        with blaming(path):
            check_extent(document)
            table = table_from_data(_records(document))
    else:
        stated = {"separator": rule.separator, "decimal_mark": rule.decimal or "", "sheet": sheet}
        table = read_table(path, replace(_HEADER, **stated))  # type: ignore[arg-type]
    table = table.with_blanks(rule.missing).where(rule.where)
    return table if rule.metric else _wide(table)


def _is_header(names: list[str]) -> bool:
    has_values = _is_name_and_value(names) or any(
        "." in x and parse_number(x) % 1 > 0 for x in names
    )
    return "metric" in names or (any(map(metric_column, names)) and not has_values)


def _is_name_and_value(cells: Sequence[Any]) -> bool:
    return len(cells) == 2 and bool(cells[0]) and not math.isnan(parse_number(cells[1]))


_HEADER = HeaderRule(_is_header, "a metric's name", any, lambda rows: _is_name_and_value(rows[0]))


def _words(name: str) -> list[str]:
    return _WORD.findall(_CAMEL_SPLIT.sub(r"\1 ", name).casefold().replace("²", "2"))


def _records(document: Mapping[str, Any] | Sequence[Any]) -> list[dict[str, Any]]:
    """Return one record for the document, or else one for each of its items."""
    if not isinstance(document, Mapping):
        return [dict(_flat(item)) for item in document if isinstance(item, dict)]
    lists = {key: item for key, item in document.items() if isinstance(item, list) and item}
    if by_fold := {key: item for key, item in lists.items() if metric_column(key)}:
        rows = enumerate(zip(*by_fold.values(), strict=False))
        return [{"fold": fold, **dict(zip(by_fold, row, strict=True))} for fold, row in rows]
    record = dict(_flat(document))
    nested = {key: dict(_flat(item)) for key, item in document.items() if isinstance(item, dict)}
    if any(map(metric_column, record)) and sum(map(_names_a_fold, nested)) < 2:
        return [record]
    return [{"": key, **item} for key, item in nested.items()] or [record]


def _names_a_fold(name: str) -> bool:
    return bool(re.fullmatch(r"(k?fold|split)_?[0-9]+", normalize_name(name)))


def _flat(record: Mapping[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{above}{key}.")
        elif not isinstance(value, list):
            yield above + key, value


def _wide(table: Table) -> Table:
    """Turn a table with a row for each metric into one with a column for each."""
    if any(map(metric_column, table.header)):
        return table
    texts = [table.texts(position) for position in range(len(table.header))]
    named = (at for at, cells in enumerate(texts) if any(map(metric_column, set(cells))))
    if (names := next(named, None)) is None:
        return table
    others = [at for at in range(len(texts)) if at != names]
    numeric = [at for at in others if not all(math.isnan(parse_value(x)[0]) for x in texts[at])]
    plain = [
        at for at in numeric if set(_words(table.header[at])) <= {*_FILLERS, *_SPLITS, "value"}
    ]
    plain = [] if sum(map(_names_a_fold, table.header)) > 1 else plain
    # Without a column of values, each column of numbers is a fold or a method.
    keys = [at for at in others if at not in numeric or (plain and _is_setting(texts[at]))]
    keys = [at for at in keys if at not in plain and table.header[at]]
    records: dict[tuple[Any, ...], dict[str, Any]] = {}
    seen = Counter[tuple[Any, ...]]()
    for row, name in enumerate(texts[names]):
        for at in plain or numeric:
            settings = {table.header[key]: texts[key][row] for key in keys}
            settings |= {} if plain else {"": table.header[at]}
            column = f"{table.header[at]} {name}" if split_named(table.header[at]) else name
            seen[place := (*settings.values(), at, column)] += 1
            record = records.setdefault((*settings.values(), seen[place]), settings)
            record.setdefault(column, texts[at][row])
    if not records:
        return table
    wide = table_from_data(list(records.values()))
    return replace(wide, sheet=table.sheet, other_sheets=table.other_sheets)


def _is_setting(texts: Sequence[str]) -> bool:
    return len(set(texts)) <= len(texts) / 2 and "" not in map(normalize_name, texts)
