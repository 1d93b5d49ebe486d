"""The rules that a link adds to the folder's layout."""

from collections.abc import Iterator
from dataclasses import replace

from pathforge_core.formats.migrations import header_id, rules_of_old_link
from pathforge_core.formats.path_pattern import literal
from pathforge_core.formats.rule_documents import rule_from_link
from pathforge_core.inference.previews import previews_of
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.model.rule import Rule
from pathforge_core.runtime.cache import cached
from pathforge_core.sources.predictions.run import FileRun
from pathforge_core.views.blocks.choices import Choices
from pathforge_core.workspace.catalog import Catalog
from pathforge_core.workspace.scan import under_link

#: The URL parameter that has one rule in each of its values.
PARAMETER = "files"


def linked_catalog(catalog: Catalog, choices: Choices) -> Catalog:
    """Return the folder as the link reads it. What is invalid in the link gets a warning."""
    rules: list[Rule] = []
    if old := choices.texts("read"):
        rules, rejected = rules_of_old_link(old, _targets(catalog))
        choices.reject("read", rejected)
    rules += _rules(catalog, choices)
    try:
        pattern = choices.text("pattern").strip()
        return under_link(catalog, tuple(rules), pattern) if rules or pattern else catalog
    except InputError as error:
        choices.problems.append(replace(error.problem, severity="warning"))
        return under_link(catalog, tuple(rules), "") if rules else catalog


def _rules(catalog: Catalog, choices: Choices) -> Iterator[Rule]:
    for text in choices.texts(PARAMETER):
        try:
            rule = rule_from_link(text)
            if rule.named("labels") and not catalog.location.is_whole_folder:
                raise refuse(
                    "labels-not-served",
                    "Labels come from another file only if a whole folder is served",
                    "",
                )
            yield rule
        except InputError as error:
            cause = f"A rule in the link is not valid. {error.problem.cause}"
            remedy = "The page is shown without it."
            choices.problems.append(
                replace(error.problem, cause=cause, remedy=remedy, severity="warning")
            )


@cached
def _targets(catalog: Catalog) -> dict[str, Rule]:
    """Return what each id stands for that an earlier release's link can hold."""
    by_path: dict[str, list[FileRun]] = {}
    for run in catalog.found:
        if isinstance(run, FileRun):
            by_path.setdefault(literal(catalog.files.path_of(run)), []).append(run)
    previews = previews_of({runs[0].table_file.files: Rule() for runs in by_path.values()})
    headers: dict[str, tuple[str, ...]] = {}
    files, parts = dict[str, Rule](), dict[str, Rule]()
    for path, runs in by_path.items():
        header = header_id(previews[runs[0].table_file.files].header)
        headers[header] = (*headers.get(header, ()), path)
        files[runs[0].identity.whole or runs[0].id] = Rule(match=(path,))
        entries = [Rule(settings=tuple(run.without_path_settings.settings.items())) for run in runs]
        for run, entry in zip(runs, entries, strict=True):
            if run.identity.whole:
                parts[run.id] = Rule(match=(path,), runs=(entry, *entries))
    return {header: Rule(match=paths) for header, paths in headers.items()} | files | parts
