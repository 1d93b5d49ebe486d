"""Inferring the layout of a folder, from the user's rules, the options and the files."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from pathforge_core.formats.layout import Layout
from pathforge_core.formats.predictions.any_format import is_table
from pathforge_core.inference import contents
from pathforge_core.inference.given import Given
from pathforge_core.inference.hits import hits_rule
from pathforge_core.inference.patterns import layout_of
from pathforge_core.inference.placing import placed
from pathforge_core.inference.predictions import rules_of
from pathforge_core.inference.previews import FilePreview, previews_of
from pathforge_core.inference.roles_of_table import Context
from pathforge_core.inference.summaries import summary_rules
from pathforge_core.model import vocabulary as v
from pathforge_core.model.problem import ask
from pathforge_core.model.rule import NONE, OUTPUT_ROLES, Rule
from pathforge_core.model.text import name_list, normalize_name
from pathforge_core.sources.by_layout import LayoutFile, prediction_runs, with_labels
from pathforge_core.sources.source import Search

_Rules = dict[LayoutFile, Rule]
_Previews = Mapping[LayoutFile, FilePreview]


def infer_layout(search: Search, files: Sequence[LayoutFile], given: Given) -> Layout:
    """Return a layout that leaves nothing open, other than what its rules' problems ask."""
    stated = {file: given.stated.of(file.path).rule for file in files}
    rules = {f: found for f in files if (found := contents.by_name(search, f, stated[f]))}
    previews = _previews(search, [file for file in files if file not in rules], given)
    asked = given.rules_for(previews)
    for file, preview in previews.items():
        rule = asked[file] = _with_sheets(file, asked[file], preview)
        is_matched = given.has_pattern_for(file.path)
        rules[file] = contents.by_content(search, file, preview, rule, is_matched=is_matched)
    # Where nothing else is found, the errors of unlikely files say best why there is no result.
    has_results = search.runs or any(
        x.holds in ("predictions", "metrics", "hits") and not x.reason for x in rules.values()
    )
    for file, rule in rules.items():
        if rule.holds == "predictions" and rule.reason:
            rules[file] = contents.passed_over(rule.reason) if has_results else contents.PREDICTIONS

    def holding(kind: str) -> _Rules:
        return {f: asked.get(f, stated[f]) for f, rule in rules.items() if rule.holds == kind}

    rules |= _of_predictions(search, holding("predictions"), previews)
    rules |= _of_sibling_labels(search, rules, previews)
    rules |= {file: hits_rule(search, file.files.path, x) for file, x in holding("hits").items()}
    runs = prediction_runs(search, rules)
    summaries = {
        file: rule.without(*OUTPUT_ROLES, "task") for file, rule in holding("metrics").items()
    }
    has_other_runs = bool(search.runs or holding("hits"))
    everything = [run for own in runs.values() for run in own]
    rules |= summary_rules(summaries, everything, has_other_runs=has_other_runs)
    return layout_of(*placed(search, rules, runs, given))


def _previews(search: Search, files: Sequence[LayoutFile], given: Given) -> _Previews:
    rules = {file: given.for_header(file.path) for file in files}
    completed = {file: with_labels(search, file.files, rule) for file, rule in rules.items()}
    previews = previews_of({completed[file]: rule for file, rule in rules.items()})
    return {file: previews[completed[file]] for file in files}


def _with_sheets(file: LayoutFile, rule: Rule, preview: FilePreview) -> Rule:
    """Name the sheets to read, and as the ``reason`` any others that may hold results."""
    if rule.sheet:
        (preview,) = previews_of({file.files: rule.without("sheet", "labels")}).values()
    if not preview.sheets:
        return rule
    sheets = rule.sheet or preview.sheets
    others = [name for name in (*preview.sheets, *preview.other_sheets) if name not in sheets]
    reason = f"only in part, without the sheets {name_list(others)}" if others else ""
    return replace(rule, sheet=sheets, reason=rule.reason if rule.in_table is False else reason)


def _of_predictions(search: Search, given: _Rules, previews: _Previews) -> _Rules:
    """Complete the rules of all files with one header together."""
    rules = {file: replace(rule, holds="predictions") for file, rule in given.items()}
    alike: dict[tuple[Hashable, Rule, Context], list[LayoutFile]] = {}
    for file, rule in rules.items():
        if is_table(file.files.data[0].path) and not rule.problem:
            names_tiles = bool(v.words(file.files.path.stem) & v.TILE_WORDS)
            context = Context(names_tiles, has_annotations=bool(search.options.annotations))
            alike.setdefault((previews[file].header or file, rule, context), []).append(file)
    for (_, rule, context), files in alike.items():
        completed = [with_labels(search, file.files, rule) for file in files]
        found = rules_of(completed, rule, context)
        rules |= zip(files, map(found.__getitem__, completed), strict=True)
    return _harmonised(rules, given, previews)


def _harmonised(rules: _Rules, given: _Rules, previews: _Previews) -> _Rules:
    """Match rows by the keys that all files of a task have, and let like rules ignore alike."""
    common: dict[object, set[str]] = {}
    for task, header in {(rule.task, previews[file].header) for file, rule in rules.items()}:
        if names := set(map(normalize_name, header)):
            common[task] = common.get(task, names) & names
    # Where every file has one key, tools merely call it differently.
    with_other_keys = {rule.task for rule in rules.values() if len(rule.keys) != 1}
    bare, ignored = dict[Rule, Rule](), dict[Rule, set[str]]()
    for rule in set(rules.values()):
        shared = tuple(x for x in rule.keys if normalize_name(x) in common.get(rule.task, ()))
        keys = shared if rule.task in with_other_keys else rule.keys
        bare[rule] = replace(rule, keys=keys, ignore=())
        ignored.setdefault(bare[rule], set()).update(rule.ignore)
    merged = {rule: replace(x, ignore=tuple(sorted(ignored[x]))) for rule, x in bare.items()}
    return {file: rule if given[file].keys else merged[rule] for file, rule in rules.items()}


def _of_sibling_labels(search: Search, rules: _Rules, previews: _Previews) -> _Rules:
    """Ask about a table beside predictions without labels, if it has their ids and no scores."""
    beside: dict[object, list[LayoutFile]] = {}
    for file, preview in previews.items():
        if preview.header and not (preview.names_predictions or preview.is_summary):
            beside.setdefault(file.files.path.parent, []).append(file)
    changed: _Rules = {}
    for file, rule in rules.items():
        if rule.holds != "predictions" or search.options.annotations:
            continue
        others = [each for each in beside.get(file.files.path.parent, ()) if each != file]
        if labels := with_labels(search, file.files, rule).labels:
            changed |= {
                each: Rule(holds="labels") for each in others if each.files.path == labels.path
            }
            continue
        has_truth = any(each.named("label", "one_hot", "time") for each in (rule, *rule.runs))
        header = previews[file].header
        lacks_label = rule.problem and dict(rule.problem.questions).get("label") == ()
        has_outputs = previews[file].names_predictions or lacks_label
        has_open_truth = not has_truth and not rule.labels and has_outputs
        if has_open_truth and (tables := [x for x in others if previews[x].header[0] == header[0]]):
            question = ask(
                "labels-beside",
                "The file has no true labels, but a table beside it has the same first column",
                "In the layout, name that table as labels, or set labels to none.",
                labels=[*(each.files.path.name for each in tables), NONE],
            )
            changed[file] = Rule(holds="predictions", problem=question.problem)
            unread = Rule(reason="a table that may hold the labels of the file beside it")
            changed |= dict.fromkeys(tables, unread)
    return changed
