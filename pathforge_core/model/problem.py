"""Something wrong with the input, as a value that can be listed."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Literal, Self

from pathforge_core.runtime.cache import RefusalError

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")

#: A key of a rule, and the values that it could have. A value may be a list of names.
Ambiguity = tuple[str, tuple[str | tuple[str, ...], ...]]

_EXAMPLES_SHOWN = 5
_EXAMPLE_LENGTH = 80


@dataclass(frozen=True, slots=True)
class Problem:
    """Where a fault is, what was found and what to do.

    Text that may name a sample or patient belongs in ``examples`` or ``detail``, never in
    ``cause``: a pseudonymised report prints the cause and drops those two. ``run`` is a run's
    id, or empty for a fault of the whole project.

    A sentence names an option by its field in backticks, which is its name in Python and in
    ``dashboard.yaml``. Commands and pages spell it as a flag, with ``options.with_flags``.
    """

    #: The kind of problem, for programs and tests. It stays the same when the wording changes.
    code: str
    cause: str
    remedy: str
    severity: Severity = "error"
    file: str = ""
    run: str = ""
    examples: tuple[str, ...] = ()
    detail: str = ""
    #: The open choices that caused it. Answering one of them may remove it.
    questions: tuple[Ambiguity, ...] = ()

    @property
    def finding(self) -> str:
        """The cause, followed by its examples and detail."""
        examples = f" ({', '.join(self.examples)})" if self.examples else ""
        detail = f": {self.detail.rstrip('.')}" if self.detail else ""
        return f"{self.cause}{examples}{detail}."

    def __str__(self) -> str:
        prefix = f"{self.file}: " if self.file else ""
        return f"{prefix}{self.finding} {self.remedy}".rstrip()

    @property
    def cause_first(self) -> str:
        """The text for a page, which ends with where the problem is."""
        return " ".join(filter(None, (self.finding, self.remedy, self.file and f"({self.file})")))

    def placed(self, root: Path, run: str = "") -> Self:
        """Set the run's id, and make the file's path relative to ``root``."""
        file = os.path.relpath(self.file, root) if os.path.isabs(self.file) else self.file
        return replace(self, file=file, run=run or self.run)


class InputError(RefusalError):
    """The input does not allow what was asked. ``problem`` says why."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


def refuse(
    code: str, cause: str, remedy: str, *, file: Path | str = "", found: Iterable[object] = ()
) -> InputError:
    """Build the error to raise for input that cannot be used."""
    return InputError(Problem(code, cause, remedy, file=str(file), examples=some(found)))


def ask(
    code: str,
    cause: str,
    remedy: str,
    *,
    found: Iterable[object] = (),
    **candidates: Iterable[str | tuple[str, ...]],
) -> InputError:
    """Build the error for an open choice. Each keyword is a key of ``Rule``."""
    questions = tuple((key, tuple(values)) for key, values in candidates.items())
    return InputError(Problem(code, cause, remedy, examples=some(found), questions=questions))


def warn(
    code: str, cause: str, remedy: str, *, file: Path | str = "", found: Iterable[object] = ()
) -> Problem:
    """Build the problem for input that can be used, with care."""
    return Problem(code, cause, remedy, "warning", str(file), examples=some(found))


def note(
    code: str, cause: str, remedy: str = "", *, file: Path | str = "", found: Iterable[object] = ()
) -> Problem:
    """Build the problem for something that is no fault, but that the user should know."""
    return Problem(code, cause, remedy, "note", str(file), examples=some(found))


def some(items: Iterable[object]) -> tuple[str, ...]:
    """Return the first few items as text, ending in an ellipsis if there are more."""
    first = [_brief(str(item)) for item in islice(items, _EXAMPLES_SHOWN + 1)]
    return (*first[:-1], "...") if len(first) > _EXAMPLES_SHOWN else tuple(first)


def _brief(text: str) -> str:
    """Shorten a long text in the middle, since a path's end says the most."""
    half = _EXAMPLE_LENGTH // 2
    return text if len(text) <= _EXAMPLE_LENGTH else f"{text[: half - 3]}...{text[-half:]}"
