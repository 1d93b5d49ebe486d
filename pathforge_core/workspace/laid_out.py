"""A folder's layout, with the files that it is about."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from pathforge_core.formats.layout import FileRule, Layout
from pathforge_core.model.problem import Problem, note, some, warn
from pathforge_core.model.rule import Rule
from pathforge_core.model.run import Run
from pathforge_core.model.settings import is_repeat
from pathforge_core.model.text import count
from pathforge_core.sources.by_layout import LayoutFile
from pathforge_core.sources.location import CLASSIFIER_FOLDER


@dataclass(frozen=True)
class LaidOutFiles:
    layout: Layout
    #: The folder of ``dashboard.yaml``, from which the layout's paths begin.
    folder: Path
    #: The path from there to the opened folder, with a slash at its end unless it is blank.
    prefix: str
    #: The files that the layout reads or passes over. Their runs hold the stamps that matter.
    files: tuple[LayoutFile, ...] = field(compare=False)
    #: Their paths, and those of the runs that sources have found.
    paths: tuple[str, ...]
    #: The files and folders that were not looked at, with what each is.
    skipped: tuple[tuple[Path, str], ...]

    @cached_property
    def rules(self) -> dict[str, FileRule]:
        return {path: self.layout.of(path) for path in self.paths}

    def path_of(self, run: Run) -> str:
        return self.prefix + run.path

    def is_in_table(self, run: Run) -> bool:
        found = self.rules.get(self.path_of(run))
        return found is None or found.rule.in_table is not False

    @property
    def table_problems(self) -> list[Problem]:
        """Name the files whose runs the table leaves out."""
        by_reason: dict[str, list[str]] = {}
        for path, found in self.rules.items():
            if found.rule.in_table is False:
                by_reason.setdefault(found.rule.reason, []).append(path.removeprefix(self.prefix))
        return [
            warn(
                "set-aside",
                f"The table leaves out {count(len(paths), 'file')} {reason}".rstrip(),
                "Remove what should not count, or change the pattern or the rule.",
                found=paths,
            )
            for reason, paths in by_reason.items()
        ]

    def unread_problems(self) -> Iterator[Problem]:
        """Count the files that are passed over, by what they are."""
        by_problem: dict[Problem, list[str]] = {}
        for path, found in self.rules.items():
            if found.rule.problem and found.rule.holds in (None, "nothing", "labels"):
                by_problem.setdefault(found.rule.problem, []).append(path.removeprefix(self.prefix))
            elif _is_partly_read(found.rule):
                remedy = "To read one of them, list it under sheet in the layout."
                yield warn(
                    "partly-read",
                    f"The file is read {found.rule.reason}",
                    remedy,
                    file=self.folder / path,
                )
        for problem, paths in by_problem.items():
            others = {"file": paths[0]} if len(paths) == 1 else {"examples": some(paths)}
            if problem.questions:
                yield replace(problem, severity="note", **others)
            elif len(paths) == 1:
                yield replace(
                    problem, cause=f"This is {problem.cause}, and is passed over", file=paths[0]
                )
            else:
                cause = f"{len(paths):,} files are passed over, as each is {problem.cause}"
                yield note("passed-over", cause, problem.remedy, found=paths)

    def lacking(self, runs: Iterable[Run]) -> dict[str, str]:
        """Return the files that may hold results but that a table of ``runs`` lacks, with why."""
        has_runs, reasons = set(map(self.path_of, runs)), {}
        for path, (rule, *_) in self.rules.items():
            is_open = rule.holds is None or (rule.holds == "metrics" and rule.error)
            if rule.in_table is False and path in has_runs:
                reasons[path] = "set aside"
            elif (is_open and rule.problem) or _is_partly_read(rule):
                reasons[path] = "not read in full" if rule.sheet and rule.reason else "not read"
        return reasons

    @property
    def usual_pattern(self) -> str:
        """The pattern that names the method or cohort of most files, if one does."""
        named = (
            x for x in self.rules.values() if not all(is_repeat(*s) for s in x.settings.items())
        )
        patterns = Counter(x.pattern for x in named if x.pattern and x.rule.holds != "hits")
        pattern = next((x for x, files in patterns.items() if 2 * files > patterns.total()), "")
        return pattern.removeprefix(self.prefix).rpartition(f"{CLASSIFIER_FOLDER}/")[2]


def _is_partly_read(rule: Rule) -> bool:
    return bool(rule.sheet and rule.reason and rule.in_table is None)
