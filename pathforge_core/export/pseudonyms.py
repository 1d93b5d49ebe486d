"""Keeping ids out of a report or a paper: labels and settings are checked, problems redacted."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pathforge_core.comparison.ranking import setting_values
from pathforge_core.export.identifiers import (
    holds_id,
    ids_in,
    is_identifying,
    names_ids,
    without_ids,
    without_outer_folders,
)
from pathforge_core.model.arrays import Ints
from pathforge_core.model.evaluation import Evaluation
from pathforge_core.model.numbers import parse_number
from pathforge_core.model.problem import InputError, Problem, refuse
from pathforge_core.model.run import Run
from pathforge_core.model.samples import Samples, SampleTable
from pathforge_core.model.text import normalize_name
from pathforge_core.views.blocks.gallery import Card, Cards, Result, Sample
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.columns import sample_tables

#: What stands for, or is added to, the id of a row that has none of its own.
_ROW_NUMBER = re.compile(r"^row [0-9]+$| \(row [0-9]+\)$")
#: A run's id, which begins with its file's name and ends in a digest.
_RUN_ID = re.compile(r"(?<![\w-])[a-z0-9-]{1,24}-([0-9a-f]{8})(?![\w-])")


@dataclass(frozen=True, slots=True)
class IdRedactor:
    """Knows the ids of a report's samples, and the runs whose ids could not be read."""

    ids: frozenset[str]
    unread_runs: frozenset[str]

    @classmethod
    def of(cls, requests: Sequence[Request], by: Sequence[str] = ()) -> Self:
        """Raise ``InputError`` if an id would appear as a label, a subgroup or a setting.

        ``by`` names the columns of which every subgroup is shown.
        """
        ids = frozenset(id for each in requests for table in _tables(each) for id in _ids(table))
        for request in requests:
            _check_labels(request, ids)
            _check_slices(request, ids, [*by, *_columns_on_axes(request)])
            _check_settings(request, ids)
        scored_runs = (scored for request in requests for scored in request.scored_runs)
        unread = (scored.id for scored in scored_runs if scored.summary.status == "unreadable")
        return cls(ids, frozenset(unread))

    def with_neutral_names(self, request: Request) -> Request:
        """Call a run ``run 1``, ``run 2`` and so on, if its name could hold an id."""
        run_set, catalog = request.run_set, request.run_set.catalog
        aliases = {key: name for key, name in catalog.aliases if not holds_id(name, self.ids)}
        for number, run in enumerate((*run_set.runs, *run_set.other_runs), 1):
            if holds_id(run.identity.nickname, self.ids):
                aliases.setdefault(run.id, f"run {number}")
        if aliases == dict(catalog.aliases):
            return request
        catalog = replace(catalog, aliases=tuple(aliases.items()))
        return replace(request, run_set=replace(run_set, catalog=catalog))

    def checked(self, texts: Mapping[str, str], runs: Sequence[Run]) -> dict[str, str]:
        """Take the file's name out of each run id, and any id out of the text called ``name``.

        Raise ``InputError`` if an id from a run's path is then still in a text.
        """
        texts = {**texts, "name": without_ids(texts["name"], self.ids)}
        texts = {key: _RUN_ID.sub(r"run-\1", text) for key, text in texts.items()}
        paths = (text for run in runs for text in (run.path, run.identity.nickname))
        for id in {id for path in paths for id in ids_in(path, self.ids)}:
            pattern = re.compile(rf"(?<![^\W_]|\.){re.escape(id)}(?![^\W_])")
            if any(map(pattern.search, texts.values())):
                raise _would_show("A run's path holds an id", "Rename its file or folder.")
        return texts

    def cleaned(self, problem: Problem) -> Problem:
        texts = problem.cause, problem.remedy, without_outer_folders(problem.file)
        cause, remedy, file = (without_ids(text, self.ids) for text in texts)
        if problem.run in self.unread_runs:  # Any word of a file that was misread may be an id.
            cause, remedy = "The run could not be read", "The check command says why."
        return replace(problem, cause=cause, remedy=remedy, file=file, examples=(), detail="")


def _check_labels(request: Request, ids: Collection[str]) -> None:
    remedy = "Choose another label column."
    columns = {scored.summary.comparability.label_column for scored in request.scored_runs}
    unannotated = (run for run in request.run_set.runs if not run.annotations())
    for column in sorted(
        columns | {run.summarize().resolved_columns.first("label") for run in unannotated}
    ):
        if names_ids(column):
            raise _would_show(f"The labels are {column} ids", remedy)
    for table in sample_tables(request.run_set.runs):
        for column in columns:
            if _is_personal(table, column, ids):
                raise _would_show(f"The labels in {column} look like ids", remedy)
    with_classes = _self_labelled(request) if request.task.has_classes else ()
    for each in map(Evaluation.categorical, with_classes):
        if any(holds_id(label, ids) for label in each.labels) or is_identifying(
            each.truth, each.samples.units()[0]
        ):
            raise _would_show("The labels look like ids", remedy)
        if each.is_labelled and not np.isin(each.decisions(0).predicted, each.truth).any():
            raise _would_show("No true label is ever predicted: they may be ids", remedy)


def _check_slices(request: Request, ids: Collection[str], by: Sequence[str]) -> None:
    for column in by:
        values = {value for table in _tables(request) for value in table.categories(column).names}
        # Measurements differ from patient to patient too, but only their bands are shown.
        is_text = not any(math.isfinite(parse_number(value)) for value in values)
        personal = (_is_personal(table, column, ids) for table in _tables(request))
        if names_ids(column) or (is_text and any(personal)):
            raise _would_show(f"The subgroups by {column} name ids", "Use another column.")
    for column, value in request.run_set.scope.slices:
        personal = (is_identifying(*_with_owners(table, column)) for table in _tables(request))
        if names_ids(column) or holds_id(value, ids) or any(personal):
            raise _would_show(f"The subgroup by {column} names ids", "Use another column.")


def _columns_on_axes(request: Request) -> list[str]:
    """Name the columns of samples whose values head the table's rows or columns."""
    options, linked = request.run_set.catalog.options, request.choices.texts
    named = (*options.rows, *options.columns, *linked("rows"), *linked("columns"))
    columns = {name for table in _tables(request) for name in table.columns} if named else set()
    return sorted(columns.intersection(map(normalize_name, named)))


def _check_settings(request: Request, ids: Collection[str]) -> None:
    for name, values in setting_values(request.scored_runs).items():
        if any(holds_id(value, ids) or (names_ids(name) and value in ids) for value in values):
            raise _would_show(
                f"The setting {name} holds ids", "Take them out of the paths or the manifests."
            )


def _would_show(cause: str, remedy: str) -> InputError:
    return refuse("ids-as-labels", f"{cause}, so leaving out ids would not hide them", remedy)


def _is_personal(table: SampleTable, column: str, ids: Collection[str]) -> bool:
    named = any(holds_id(value, ids) for value in table.categories(column).names)
    return named or is_identifying(*_with_owners(table, column))


def _with_owners(table: SampleTable, column: str) -> tuple[Ints, Ints]:
    """Return a column's codes, and each row's patient, else case, else the row itself."""
    return table.categories(column).codes, Samples(table, np.arange(len(table.ids))).units()[0]


def _ids(table: SampleTable) -> Iterator[str]:
    yield from (_ROW_NUMBER.sub("", id) for id in table.ids)
    for column in filter(names_ids, table.columns):
        yield from table.columns[column]


def _tables(request: Request) -> Iterator[SampleTable]:
    yield from sample_tables(request.run_set.runs)
    yield from (each.samples.table for each in _self_labelled(request))


def _self_labelled(request: Request) -> Iterator[Evaluation]:
    for run in request.run_set.runs:
        if not run.annotations():
            with suppress(InputError):
                yield run.load()


def with_pseudonyms(shown: Cards, names: dict[str, str]) -> Cards:
    """Number the ids in order of appearance, and add them to ``names``.

    The sorts by id, patient and annotation are dropped, as they would say something of those.
    """

    def hidden(sample: Sample) -> Sample:
        return Sample(names.setdefault(sample.id, f"sample {len(names) + 1}"), sample.label)

    def with_hidden_hits(result: Result) -> Result:
        return result._replace(
            hits=[hit._replace(sample=hidden(hit.sample)) for hit in result.hits]
        )

    cards = [Card(hidden(x.sample), list(map(with_hidden_hits, x.results))) for x in shown.cards]
    if sort := shown.sort:
        kept = {x: each for x, each in sort.options.items() if x not in ("id", "patient", "note")}
        sort = sort._replace(options=kept)
    return Cards(cards, shown.runs, shown.filters, sort)
