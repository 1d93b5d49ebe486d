"""Inferring the label and the settings of other engines' tables of hits."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pathforge_core.inference.path_marks import WORDS, FromPath, read_paths
from pathforge_core.model.problem import InputError, ask
from pathforge_core.model.rule import Rule
from pathforge_core.model.samples import SITE_COLUMNS
from pathforge_core.model.text import normalize_name
from pathforge_core.runtime.stamp import stamp_named
from pathforge_core.sources.engines.source import (
    NO_LABELS,
    hits_file,
    inline_labels,
    pathforge_runs_in,
)
from pathforge_core.sources.source import Search
from pathforge_core.tasks.retrieval.cohort import load_annotations

_USUAL_LABELS = ("category", "label", "diagnosis", "subtype", "sub_type", "class")


def hits_rule(search: Search, path: Path, given: Rule) -> Rule:
    """Add the column of labels, in the table's annotations or in the table itself."""
    rule = given.only("query", "hit", "rank", "labels", "in_table", "reason")
    if label := search.options.label_column or given.label:
        return replace(rule, holds="hits", label=label)
    file = hits_file(search, path, given)
    columns = inline_labels(file)
    with suppress(InputError):
        columns = list(load_annotations(file.annotations).columns) if file.annotations else columns
    columns = [name for name in columns if name not in NO_LABELS]
    usual = Counter(normalize_name(run.own_label_column) for run in pathforge_runs_in(search))
    preferred = [*(name for name, _ in usual.most_common(1)), *_USUAL_LABELS]
    preferred = preferred if file.annotations else [normalize_name(path.stem), *preferred]
    others = [name for name in columns if name not in SITE_COLUMNS] or columns
    label = next((name for name in preferred if name in columns), "".join(others[:1]))
    remedy = "Choose with `label_column`, or with Label column in the sidebar."
    question = ask(
        "unclear-label", "Several columns could be the label", remedy, found=others, label=others
    )
    problem = question.problem if label not in preferred and len(others) > 1 else None
    return replace(rule, holds="hits", label=label or _USUAL_LABELS[0], problem=problem)


def settings_of_hits(paths: Sequence[Path], root: Path, base: Path) -> Iterator[FromPath]:
    """Read settings from ``<engine>/<cohort>/<table>``, ignoring parent folders that all share.

    The folder of a PathForge project is no engine, however few levels it has beneath it.
    """
    readings = read_paths([path.relative_to(root).as_posix() for path in paths])
    levels = [
        [level.words for level in reading.levels if level.words] or [root.name]
        if reading.marks
        else [*path.parent.relative_to(root).parts, path.stem]
        for path, reading in zip(paths, readings, strict=True)
    ]
    shared = 0
    while len({each[shared] for each in levels}) == 1:
        is_project = stamp_named(root.joinpath(*levels[0][: shared + 1]), "project.json").exists
        if min(map(len, levels)) <= shared + (1 if is_project else 3):
            break
        shared += 1
    if len(paths) > 1 and len({path.parent for path in paths}) == 1 and len(levels[0]) == 2:
        shared = 1  # One folder, with a file for each engine.
    for components, reading in zip(levels, readings, strict=True):
        engine, *rest = components[shared:]
        if reading.marks and not reading.levels[-1].words:  # As in fold_0.csv.
            rest.append("")
        named = {"engine": engine, "cohort": "/".join(rest[:-1]), "table": "".join(rest[-1:])}
        fields = {part: f"{{{name}}}" for name, value in named.items() for part in value.split("/")}
        shown = reading.levels[
            len(base.relative_to(root).parts) if base.is_relative_to(root) else 0 :
        ]
        template = "/".join(x.template.replace(WORDS, fields.get(x.words, "*")) for x in shown)
        yield FromPath({name: x for name, x in named.items() if x} | reading.marks, template)
