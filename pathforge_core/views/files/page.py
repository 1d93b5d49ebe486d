"""How is each file read?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import pandas as pd

from pathforge_core.formats.layout_text import RuleInUse
from pathforge_core.model.problem import InputError, Problem, some
from pathforge_core.model.rule import Rule
from pathforge_core.model.text import count
from pathforge_core.runtime.cache import cached
from pathforge_core.sources.predictions.run import FileRun
from pathforge_core.views.blocks.choices import Pick
from pathforge_core.views.blocks.grid import Cell, Grid, Line
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Link,
    Slot,
    Table,
    TableStyle,
    Text,
    join_names,
    sentences,
    view,
)
from pathforge_core.views.files.edits import Editor
from pathforge_core.views.files.fields import question_fields, rule_fields
from pathforge_core.views.files.first_rows import FirstRows, first_rows, under_roles
from pathforge_core.views.shared import readings
from pathforge_core.views.shared.request import Request
from pathforge_core.views.table.page import WAITING, axis_row
from pathforge_core.views.table.request import TableRequest
from pathforge_core.workspace.catalog import Catalog
from pathforge_core.workspace.inventory import FileEntry, inventory, rules_in_use
from pathforge_core.workspace.run_set import RunSet

_MOST_QUESTIONS, _MOST_PATHS, _MOST_ROWS = 5, 3, 10

_inventory = cached(inventory)
_rules_in_use = cached(rules_in_use)


@view
def files(request: Request) -> Iterator[Block]:
    run_set, catalog = request.run_set, request.run_set.catalog
    groups, is_complete = groups_of(run_set)
    entries, asked = run_set.executor.one(_inventory, catalog), open_questions(groups)
    state = _state(run_set, len(asked), is_complete=is_complete and request.is_complete)
    yield Text(sentences(_size(catalog, entries), state), "answer")
    yield from (x for x in catalog.problems if x.severity == "error" and not x.questions)
    for problem, group in list(asked.items())[:_MOST_QUESTIONS]:
        about = f"{count(len(group.paths), 'file')}: {', '.join(some(group.rule.match))}"
        editor = Editor(group, catalog.files.paths)
        yield Slot("question", (editor, problem.finding, about, question_fields(problem)))
    if len(asked) > _MOST_QUESTIONS:
        yield Text("The other questions will appear as these are answered.")
    yield from _group(request, groups) if groups else ()
    yield from _without_rules(run_set)
    yield from _table(request) if readings.without_unclear(run_set.scored_at_usual_k) else ()
    yield from _other_files(entries or ())
    yield Slot("save", (catalog,))


def groups_of(run_set: RunSet) -> tuple[list[RuleInUse], bool]:
    """Return the rules that have files, and whether all of their questions are known yet."""
    catalog = run_set.catalog
    read = run_set.executor.one(_rules_in_use, catalog) if catalog.files.layout.rules else []
    # Until one run of each rule has been scored, take the rules alone, which needs no reading.
    groups = rules_in_use(replace(catalog, found=())) if read is None else read
    failed = (
        scored for scored in run_set.scored_at_usual_k if scored.summary.status == "unreadable"
    )
    errors = {catalog.files.path_of(x.run): x.summary.problems[-1] for x in failed}

    def with_error(group: RuleInUse) -> RuleInUse:
        """Any of a group's runs may fail. A question comes before another error."""
        found = filter(None, (group.problem, *map(errors.get, group.paths)))
        return group._replace(problem=min(found, key=lambda x: not x.questions, default=None))

    return [with_error(group) for group in groups if group.paths], read is not None


def open_questions(groups: Sequence[RuleInUse]) -> dict[Problem, RuleInUse]:
    """Merge the groups that have the same question, so that one answer serves them all."""
    asked: dict[Problem, RuleInUse] = {}
    for rule, paths, problem in groups:
        if problem and problem.questions:
            key = replace(problem, file="", run="")
            before = asked.get(key, RuleInUse(Rule(), (), key))
            merged = Rule(match=before.rule.match + rule.match)
            asked[key] = RuleInUse(merged if before.paths else rule, before.paths + paths, key)
    return asked


def _size(catalog: Catalog, entries: Sequence[FileEntry] | None) -> str:
    if entries is None:
        return "The files are being listed."
    used = len({entry.file for entry in entries if entry.runs})
    others = len({entry.file for entry in entries}) - used
    if not used:
        return f"No run has been made of the {count(others, 'file')} here."
    runs = count(len(catalog.found), "run")
    rest = f", and {others:,} make{'s' * (others == 1)} none" if others else ""
    return f"{count(used, 'file')} make{'s' * (used == 1)} {runs}{rest}."


def _state(run_set: RunSet, questions: int, *, is_complete: bool) -> str:
    failed = sum(
        x.summary.status == "unreadable"
        for x in readings.without_unclear(run_set.scored_at_usual_k)
    )
    return sentences(
        failed and f"{count(failed, 'run')} cannot be read.",
        questions and f"{count(questions, 'question')} {'is' if questions == 1 else 'are'} open.",
        is_complete and not (failed or questions) and "No question is open.",
    )


def _group(request: Request, groups: Sequence[RuleInUse]) -> Iterator[Block]:
    """Show the group of the file that the URL names, else the first that matters most."""
    files, choices = request.run_set.catalog.files, request.choices
    groups = sorted(groups, key=lambda x: (not x.problem, x.rule.holds in ("labels", "nothing")))
    by_path = {path: group for group in groups for path in group.paths}
    group = by_path[path := choices.one("path", by_path, groups[0].paths[0])]
    editor, rule = Editor(group, files.paths), group.rule
    titles = {path if each is group else each.paths[0]: _title(each) for each in groups}
    yield Text("How the files are read", "heading")
    pattern = files.rules[path].pattern or rule.match[0]
    yield Slot("group", (Pick("Group of files", "path", titles, path), editor, pattern))
    step = max(1, (len(group.paths) - 1) // (_MOST_PATHS - 1))
    yield _settings({x: files.rules[x].settings for x in group.paths[::step][:_MOST_PATHS]})
    yield Text(rule.reason and f"Left out: {rule.reason}.")
    if group.problem and not group.problem.questions:
        yield group.problem
    if (head := _first_rows(request.run_set, path, rule)) is not None:
        yield Text(f"The start of {path}:\n{head.text}".strip())
        yield from [under_roles(head.columns, rule)] if head.columns else []
        yield Slot("fields", (editor, *rule_fields(rule, list(head.columns))))


def _title(group: RuleInUse) -> str:
    rule, problem = group.rule, group.problem
    holds = "not read" if rule.holds == "nothing" else rule.task or rule.holds
    state = ("open question" if problem.questions else "error") if problem else holds
    patterns = rule.match[0] + ", ..." * (len(rule.match) > 1)
    return " · ".join(filter(None, (patterns, count(len(group.paths), "file"), state)))


def _settings(by_path: dict[str, dict[str, str]]) -> Block:
    names = list(dict.fromkeys(name for settings in by_path.values() for name in settings))
    if not names:
        return Text(f"No setting is taken from the paths: {', '.join(by_path)}")
    rows = ([path, *(own.get(name, "") for name in names)] for path, own in by_path.items())
    return _grid("paths", ["Path", *names], list(rows))


def _first_rows(run_set: RunSet, path: str, rule: Rule) -> FirstRows | None:
    """Return None for the run of a tool's own folder, of which a rule only reads the path."""
    catalog = run_set.catalog
    runs = (x for x in catalog.found if isinstance(x, FileRun) and catalog.files.path_of(x) == path)
    # Only a run knows the table of labels that is joined to its file.
    found = [run.table_file.files for run in runs if rule.labels]
    found += (file.files for file in catalog.files.files if file.path == path)
    if not found:
        return None
    return run_set.executor.one(first_rows, found[0], rule) or FirstRows({})


def _without_rules(run_set: RunSet) -> Iterator[Block]:
    catalog = run_set.catalog
    ruled = {file.path for file in catalog.files.files}
    runs = {run.id: run for run in catalog.runs if catalog.files.path_of(run) not in ruled}
    tasks = Counter(run.task for run in runs.values())
    if kinds := [f"{size:,} under {task.title}" for task, size in tasks.items()]:
        yield Text(
            f"Runs that are read as their tool wrote them need no rule: {join_names(kinds)}."
        )
    failed = (
        x for x in run_set.scored_at_usual_k if x.id in runs and x.summary.status == "unreadable"
    )
    yield from (scored.summary.problems[-1] for scored in islice(failed, _MOST_ROWS))


def _table(request: Request) -> Iterator[Block]:
    yield Text("Rows and columns of the table", "heading")
    yield from [request.filters[0]] if request.filters[1] else []
    table_request = TableRequest(request)
    try:
        summary = table_request.table()
    except InputError as error:
        yield from (Text(str(error)), axis_row(table_request, None))
        return
    yield axis_row(table_request, summary)
    if summary is None:
        yield Text(WAITING)
        return
    grid = summary.grid
    sizes = [[len(grid.cells.get((row, x), ())) for x in grid.columns] for row in grid.rows]
    rows = [
        [row, *(count(size, "run") if size else "" for size in own)]
        for row, own in zip(grid.rows, sizes, strict=True)
    ]
    yield _grid("cells", [", ".join(grid.axes.rows), *grid.columns], rows)
    yield Link("table", {}, "See the table")


def _other_files(entries: Sequence[FileEntry]) -> Iterator[Block]:
    by_reason: dict[str, list[str]] = {}
    for entry in entries:
        if entry.reason:
            name = f"{entry.file} [{entry.sheet}]" if entry.sheet else entry.file
            by_reason.setdefault(entry.reason, []).append(name)
    if by_reason:
        rows = [(why, len(names), ", ".join(some(names))) for why, names in by_reason.items()]
        frame = pd.DataFrame(rows, columns=["Reason", "Files", "Paths"]).sort_values("Files")
        yield Text("Files that give no result of their own", "heading")
        yield Table(Sheet("other_files", frame), style=TableStyle(styles={"Paths": "clipped"}))


def _grid(name: str, head: Sequence[str], rows: Sequence[Sequence[str]]) -> Grid:
    lines = [Line(list(map(Cell, row))) for row in rows[:_MOST_ROWS]]
    foot = Cell(aside=f"The first {len(lines)} of {len(rows):,} rows.")
    return Grid(name, list(map(Cell, head)), lines, foot if len(lines) < len(rows) else None)
