"""Choosing among summaries. One that restates predictions checks them, and any other makes runs."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from pathforge_core.formats.saved_rows import SPLIT_ORDER, SavedRows
from pathforge_core.inference.contents import passed_over
from pathforge_core.inference.metrics import metrics_rule
from pathforge_core.inference.numbered_folds import PROBE_BYTES
from pathforge_core.inference.path_marks import has_repeat
from pathforge_core.model.problem import InputError
from pathforge_core.model.rule import Rule
from pathforge_core.model.settings import FOLD, is_repeat
from pathforge_core.runtime.prefetch import for_many
from pathforge_core.sources.by_layout import LayoutFile
from pathforge_core.sources.predictions.run import FileRun
from pathforge_core.sources.saved.matching import runs_below, with_saved_results
from pathforge_core.sources.saved.source import rows_in

_AS_PATH = "To tabulate one as it was saved, give it as PATH, or give it a rule in the layout."

_Summaries = Mapping[LayoutFile, SavedRows]


def summary_rules(
    given: Mapping[LayoutFile, Rule], predictions: Sequence[FileRun], *, has_other_runs: bool
) -> dict[LayoutFile, Rule]:
    """Complete the rules of the files that may be summaries. The user's ``holds`` is final."""
    calls = [(file.files.data[0], rule) for file, rule in given.items()]
    rules = dict(zip(given, for_many(metrics_rule, calls), strict=True))
    open_files = [file for file in rules if not given[file].holds]
    summaries = {f: rows_in(f.files.data[0], rules[f]) for f in open_files if not rules[f].error}
    below = runs_below(_readable(predictions)) if open_files else {}
    for file in open_files:
        if (problem := rules[file].error) and not problem.questions:
            is_other = problem.cause[0].islower()
            what = problem.cause if is_other else f"a summary that cannot be read ({problem.cause})"
            rules[file] = passed_over(what, problem.remedy, may_be_results=not is_other)
        elif problem and (below or has_other_runs):
            rules[file] = passed_over("a summary beside the results themselves", _AS_PATH)
    beside = {f: below[at] for f in summaries if (at := f.files.path.parent) in below}
    stamped = {file.files.data[0]: summaries[file] for file in beside}
    used = with_saved_results(stamped, predictions)[1]
    # Beside predictions, only a summary like theirs stands in for an experiment that has none.
    kinds = {file: (file.files.path.name, has_folds(file, summaries[file])) for file in summaries}
    usual = {kinds[file] for file in beside if file.files.data[0] in used}
    rest = {}
    for file, summary in summaries.items():
        stands_in = file not in beside and (kinds[file] in usual or not (below or has_other_runs))
        if file.files.data[0] in used:
            rules[file] = replace(rules[file], verifies=True)
        elif stands_in or (predictions and _is_of_other_runs(summary, predictions)):
            rest[file] = summary
        else:
            rules[file] = passed_over("a summary beside the results themselves", _AS_PATH)
    for file in rest.keys() - _most_detailed(rest):
        rules[file] = passed_over("a summary beside a more detailed one", _AS_PATH)
    return rules


def has_folds(file: LayoutFile, summary: SavedRows) -> bool:
    return FOLD in dict(summary.rows[0].settings) or has_repeat(file.path)


def _readable(runs: Sequence[FileRun]) -> list[FileRun]:
    """Keep the runs that are read by the same rule as one that can be scored."""

    def can_be_scored(run: FileRun) -> bool:
        with suppress(InputError):
            return run.files[0].size > PROBE_BYTES or run.load().is_labelled
        return False

    by_rule: dict[Rule, list[FileRun]] = {}
    for run in runs:
        by_rule.setdefault(run.rule, []).append(run)
    alike = (x for x in by_rule.values() if any(map(can_be_scored, (x[0], x[len(x) // 2], x[-1]))))
    return [run for each in alike for run in each]


def _is_of_other_runs(summary: SavedRows, runs: Sequence[FileRun]) -> bool:
    """Return whether a summary has more results than there are runs, and names none of those."""

    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text.casefold()))

    results = {tuple(x for x in row.settings if not is_repeat(*x)) for row in summary.rows}
    if len(results) <= 2 * len(runs):
        return False
    known = " ".join(letters(text) for run in runs for text in (run.path, *run.settings.values()))
    names = {letters(value) for result in results for _, value in result}
    return not any(name in known for name in names if len(name) > 2)


def _most_detailed(summaries: _Summaries) -> set[LayoutFile]:
    """Leave out the summaries that may restate others, in their folder or in one above or below.

    Files of one form at one depth belong together. The form with the most rows comes first, but
    the validation set's comes last.
    """

    def form(file: LayoutFile) -> tuple[int, int, Hashable]:
        first, path = summaries[file].rows[0], file.files.path
        names = frozenset(dict(first.settings)), path.suffix
        return SPLIT_ORDER.index(first.split), -len(path.parts), names

    sizes = Counter[Hashable]()
    for file, summary in summaries.items():
        sizes[form(file)[1:]] += len(summary.rows)

    def priority(file: LayoutFile) -> tuple[object, ...]:
        return summaries[file].rows[0].split == "val", -sizes[form(file)[1:]], *form(file)[:2]

    taken: dict[Hashable, Hashable] = {}
    above_taken: dict[Hashable, Hashable] = {}
    chosen = set()
    for file in sorted(summaries, key=priority):
        own, folders = form(file), file.files.path.parents
        if {above_taken.get(folders[0], own), *(taken.get(each, own) for each in folders)} == {own}:
            chosen.add(file)
            taken[folders[0]] = own
            above_taken |= dict.fromkeys(folders, own)
    return chosen
