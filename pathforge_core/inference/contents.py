"""Deciding what each file holds: predictions, metrics, hits, labels or nothing to read."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pathforge_core.formats.table_files import PICKLE_SUFFIXES, TABLE_SUFFIXES, suffix_of
from pathforge_core.inference import presets
from pathforge_core.inference.other_tables import NO_PREDICTIONS
from pathforge_core.inference.path_marks import has_repeat
from pathforge_core.inference.previews import FilePreview
from pathforge_core.model import vocabulary as v
from pathforge_core.model.problem import ask, note
from pathforge_core.model.rule import Rule
from pathforge_core.sources.by_layout import UNREAD_SUFFIXES, LayoutFile
from pathforge_core.sources.predictions.files import is_named_as_results, is_threshold_file
from pathforge_core.sources.source import Search

PREDICTIONS, METRICS, HITS = Rule(holds="predictions"), Rule(holds="metrics"), Rule(holds="hits")

#: Down to this depth every table is a run. Deeper folders often hold tiles and features, so a file
#: there must look like predictions.
_NEAR_THE_TOP = 2
_JSON_HEAD_BYTES = 2**16
_NAMES_METRICS = re.compile(r"metric|summary|result|score|eval|performance", re.IGNORECASE)
_TO_READ = "To read one, give it as PATH, or give it a rule in the layout."
_TEXT_QUESTION = ask(
    "unread-text",
    "This text file is named like results, but nothing says how to read it",
    "In the layout, say what it holds, and give the separator of its columns.",
    holds=["predictions", "metrics", "nothing"],
    separator=[",", ";", "\\t", " "],
).problem


def passed_over(content: str, remedy: str = "", *, may_be_results: bool = False) -> Rule:
    """Return the rule for a file that is not read, with a note. ``content`` follows "this is".

    For a file that may hold results, ``holds`` stays open, and a table says that it lacks it.
    """
    holds = None if may_be_results else "nothing"
    return Rule(holds=holds, reason=content, problem=note("passed-over", content, remedy))  # type: ignore[arg-type]


def by_name(search: Search, file: LayoutFile, given: Rule) -> Rule | None:
    """Return what a file holds, if that is plain without reading it as a table."""
    path = file.files.data[0].path
    suffix, has_summaries = suffix_of(path.name), file.is_expected or not search.is_organised
    if given.holds in ("labels", "nothing"):
        return given.only("holds", "reason")
    if given.holds or file.is_path or given.separator:
        return None
    for pattern, rule in presets.COMPANIONS.items():
        if re.fullmatch(pattern, path.name, re.IGNORECASE):
            return replace(rule, holds=rule.holds or "nothing")
    if is_threshold_file(path.name):
        return Rule(holds="nothing", reason="a file of thresholds, for the runs beside it")
    if suffix == ".txt":
        return Rule(reason="text in a form that is not known", problem=_TEXT_QUESTION)
    if suffix in UNREAD_SUFFIXES:
        return passed_over(f"in a format that is not read ({suffix})", may_be_results=True)
    if suffix == ".json" and not _holds_ifcb_results(path):
        is_summary = has_summaries and _NAMES_METRICS.search(path.name)
        return METRICS if is_summary else Rule(holds="nothing", reason="JSON that holds no results")
    if suffix in TABLE_SUFFIXES and presets.SUMMARY_FILE.fullmatch(path.name):
        return METRICS if has_summaries else Rule(holds="nothing", reason="a log inside a project")
    return None


def by_content(
    search: Search, file: LayoutFile, preview: FilePreview, given: Rule, *, is_matched: bool
) -> Rule:
    """Return what a table holds. ``is_matched`` says that a pattern of the user's has its path.

    If the rule is for predictions and has a ``reason``, the file more likely holds that.
    """
    outputs, path = given.named("prediction", "risk", "scores", "models"), file.files.path
    if given.holds:
        return given.only("holds")
    if preview.holds_hits or given.named("query"):
        return HITS
    if given.metric or given.metrics:
        return METRICS
    if outputs and preview.has(*outputs, *given.named("label")) and not preview.is_grid:
        return PREDICTIONS
    if preview.is_summary:
        is_wanted = file.is_expected or not search.is_organised
        return METRICS if is_wanted else passed_over("a summary inside a project", _TO_READ)
    is_pickle = path.suffix.lower() in PICKLE_SUFFIXES and not file.is_path
    if is_pickle and not (preview.names_predictions or is_named_as_results(path)):
        return passed_over("a pickle with no predictions that can be read", _TO_READ)
    if search.is_organised:
        is_run = _is_clearly_a_run(path, preview)
    else:
        is_near = file.depth <= _NEAR_THE_TOP or preview.names_predictions
        is_run = is_near or is_matched or has_repeat(file.path)
    if is_run or file.is_expected:
        return replace(PREDICTIONS, reason="" if file.is_path else preview.other_content)
    if preview.names_predictions:
        return passed_over("a table with a score that may be no model's", _TO_READ)
    if preview.other_content or search.is_organised or not preview.header:
        return passed_over(preview.other_content or NO_PREDICTIONS, _TO_READ)
    content = "a table that may hold predictions, under names that do not say so"
    return passed_over(content, _TO_READ, may_be_results=True)


def _is_clearly_a_run(path: Path, preview: FilePreview) -> bool:
    """Return whether a file inside a project certainly holds predictions.

    The test is strict because projects also hold inputs, such as a clinical sheet with a
    ``gleason_score`` column.
    """
    return (
        preview.holds_values
        or bool(v.words(path.stem) & {"pred", "preds", "prediction", "predictions"})
        or any(map(v.names_model_output, preview.header))
        or (preview.names_predictions and any(map(preview.has, v.CLEARLY_TRUTH)))
    )


def _holds_ifcb_results(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        head = file.read(_JSON_HEAD_BYTES)
        is_whole = len(head) < _JSON_HEAD_BYTES and head.rstrip().endswith((b"}", b"]"))
        return presets.IFCB_KEY in head or (path.name.startswith("results") and not is_whole)
    return False
