"""Giving each file its place in the table: the settings from its path, or no place at all."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pathforge_core.formats.path_pattern import path_pattern
from pathforge_core.inference.copies import originals_of
from pathforge_core.inference.given import Given
from pathforge_core.inference.hits import settings_of_hits
from pathforge_core.inference.path_marks import FromPath
from pathforge_core.inference.path_settings import infer_settings
from pathforge_core.inference.patterns import Inferred
from pathforge_core.inference.summaries import has_folds
from pathforge_core.model import vocabulary as v
from pathforge_core.model.rule import Rule
from pathforge_core.model.run import Run
from pathforge_core.sources.by_layout import LayoutFile
from pathforge_core.sources.saved.source import rows_in, summary_runs
from pathforge_core.sources.source import Search
from pathforge_core.tasks.retrieval.task import RETRIEVAL

_COPY = "named like a copy of another"
_UNMATCHED = "not matched by the pattern"
_ENSEMBLE = {"ensemble": "mean"}


def placed(
    search: Search,
    rules: Mapping[LayoutFile, Rule],
    predictions: Mapping[LayoutFile, Sequence[Run]],
    given: Given,
) -> tuple[dict[str, Inferred], set[str]]:
    """Return all that is known of each path, and the paths of the runs that need no rule."""
    by_file = {**predictions, **_saved_runs(search, rules)}
    runs = {file.path: own for file, own in by_file.items()}
    copies = originals_of(runs)
    hits = [file for file, rule in rules.items() if rule.holds == "hits"]
    root, base = search.location.root, search.location.base
    found = settings_of_hits([file.files.path for file in hits], root, base) if hits else ()
    inferred = dict(zip((file.path for file in hits), found, strict=True))
    if not given.pattern and not all(map(given.has_pattern_for, runs)):
        results = [run for path in runs if path not in copies for run in runs[path]]
        inferred |= {given.prefix + path: each for path, each in infer_settings(results).items()}
    for path, own in runs.items():
        if not own[0].lists_samples and _ENSEMBLE.items() <= own[0].settings.items():
            found_here = inferred.get(path, FromPath({}))
            inferred[path] = found_here._replace(settings={**found_here.settings, **_ENSEMBLE})
    tasks = {path: {run.task for run in own} for path, own in runs.items()}
    tasks |= {file.path: {RETRIEVAL} for file in hits}
    tasks |= {given.prefix + run.path: {run.task} for run in search.runs}
    # A pattern is about the tasks of which it matches any run.
    wanted = {task for path in tasks if given.by_pattern(path) for task in tasks[path]}
    of_sources = {path: given.stated.of(path).rule for path in tasks}
    everything = {path: rule.only("in_table", "reason") for path, rule in of_sources.items()}
    everything |= {path: rule for path, rule in of_sources.items() if rule.holds == "nothing"}
    everything |= {file.path: rule for file, rule in rules.items()}
    places = {path: Inferred(rule, {}) for path, rule in everything.items()}
    for path in tasks:
        is_unmatched = given.pattern and not given.has_pattern_for(path)
        reason = _COPY if path in copies else ""
        reason = reason or _UNMATCHED * bool(is_unmatched and (not wanted or wanted & tasks[path]))
        if (rule := everything[path]).in_table is None and reason:
            rule = replace(rule, in_table=False, reason=reason)
        places[path] = _place(path, rule, inferred.get(path, FromPath({})), given)
    plain = {path for path, place in places.items() if not (place.rule.given() or place.settings)}
    return {path: place for path, place in places.items() if path not in plain}, plain


def _place(path: str, rule: Rule, inferred: FromPath, given: Given) -> Inferred:
    """A link's pattern comes first, then ``--pattern``, the file's, and the inferred one."""
    stated = given.stated.of(path)
    template = given.from_link.of(path).pattern or given.by_pattern(path) or stated.pattern
    if template and template != stated.pattern:
        own = inferred.settings if rule.holds == "hits" else {}
        return Inferred(rule, {**own, **(path_pattern(template).settings(path) or {})}, template)
    if template:
        return Inferred(rule, stated.settings, template)
    if inferred.question and not rule.error:
        return Inferred(replace(rule, problem=inferred.question), {})
    template = inferred.template and given.prefix + inferred.template
    return Inferred(rule, {**inferred.settings, **stated.settings}, template)


def _saved_runs(search: Search, rules: Mapping[LayoutFile, Rule]) -> dict[LayoutFile, list[Run]]:
    """Make the summaries' runs. One in a folder such as ``mean`` sums up the folds beside it."""
    read = {f: x for f, x in rules.items() if x.holds == "metrics" and not (x.verifies or x.error)}
    with_folds = {f for f, rule in read.items() if has_folds(f, rows_in(f.files.data[0], rule))}
    runs: dict[LayoutFile, list[Run]] = {}
    for file, rule in read.items():
        names = {name.lower() for name in file.files.path.parts[-3:-1]}
        is_aside = with_folds and file not in with_folds and names & {*v.MEAN_WORDS, "ensemble"}
        own = summary_runs(search, file.files.data[0], rule)
        runs[file] = [
            replace(x, settings={**x.settings, **_ENSEMBLE}) if is_aside else x for x in own
        ]
    return runs
