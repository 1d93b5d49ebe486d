"""Results go to stdout or a file; progress and problems go to stderr."""

import json
import math
import os
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from pathforge_core.model.options import with_flags
from pathforge_core.model.problem import SEVERITIES, Problem
from pathforge_core.model.text import count
from pathforge_core.runtime.atomic import write_through
from pathforge_dashboard.cli.overwriting import check_replacement

if TYPE_CHECKING:
    from pathforge_core.views.blocks.sheet import Sheet
    from pathforge_core.views.blocks.view import View

Item = TypeVar("Item")

LAYOUT_HINT = "The command layout prints a dashboard.yaml with a blank for each open question."
#: The key under which a command's context holds problems back, and how many are then printed.
_HELD, _MOST_LINES = "held_problems", 3
_BY_SUFFIX = {
    ".json": "json",
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".md": "markdown",
    ".tex": "latex",
    ".docx": "docx",
}
#: Endings that promise a binary format which no command writes.
_UNWRITTEN = (
    *(".pdf", ".doc", ".odt", ".ods", ".xls", ".xlsm", ".ppt", ".pptx", ".parquet", ".feather"),
    *(".png", ".jpg", ".jpeg", ".tif", ".tiff", ".gif", ".pkl", ".npz", ".zip", ".gz"),
)


def chosen_format(form: str | None, output: Path | None, default: str = "table") -> str:
    """Return ``--format``, or else the format that the output file's suffix implies."""
    suffix = output.suffix.lower() if output else ""
    if suffix in _UNWRITTEN:
        endings = ", ".join(_BY_SUFFIX)
        raise click.UsageError(f"A table cannot be written as {suffix}. Use one of {endings}.")
    form = form or _BY_SUFFIX.get(suffix) or default
    if form in ("xlsx", "docx") and output is None and sys.stdout.isatty():
        kind = "workbook" if form == "xlsx" else "Word file"
        raise click.UsageError(f"A {kind} cannot be shown in a terminal. Add -o FILE.")
    return form


def draw(view: "View", form: str, output: Path | None, scope: Iterable[str] = ()) -> None:
    """Write a view's records, or its table with its ``scope``. Warnings and text go to stderr."""
    from pathforge_core.views.blocks.view import Records, Table

    comment(view)
    frame = view.all(Records)[0].frame
    records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    emit(form, output, records, lambda: replace(view.all(Table)[0].sheet, scope=" ".join(scope)))


def comment(view: "View") -> None:
    from pathforge_core.views.blocks.view import Text

    report(view.all(Problem))
    for text in sorted(view.all(Text), key=lambda text: text.role == "answer"):
        say(text.words)


def emit(
    form: str, output: Path | None, records: list[dict[str, Any]], sheet: Callable[[], "Sheet"]
) -> None:
    """Write ``records`` as JSON, or else the ``sheet``, which is built only if it is needed."""
    if form == "json":
        write(_strict_json(records).encode() + b"\n", output)
        return
    from pathforge_core.export.tables import FORMATS, to_text

    write((to_text if form == "table" else FORMATS[form].write)(sheet()), output)


def write(data: bytes, output: Path | None) -> None:
    if output is None or _is_stdout(output):
        _print(data)
        return
    check_replacement(output, data)
    try:
        write_through(output, data)
    except OSError as error:
        raise click.ClickException(f"{output} could not be written: {error.strerror}.") from error
    say(f"Wrote {output}")


def is_terminal() -> bool:
    return bool(sys.stdout and sys.stdout.isatty())


def write_line(line: str) -> None:
    _print(os.fsencode(f"{line}\n"))


def drop_unwritten() -> None:
    """Discard output that stdout rejected, which Python would retry and report at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            sys.stdout.close()


def say(message: str) -> None:
    if message:
        click.echo(printable(message), err=True)


@contextmanager
def problems_held_back() -> Iterator[None]:
    """Hold back what is reported until the end, and then print the causes of the worst few."""
    held = click.get_current_context().meta[_HELD] = list[Problem]()
    try:
        yield
    finally:
        del click.get_current_context().meta[_HELD]
        worst = sorted(dict.fromkeys(held), key=lambda each: SEVERITIES.index(each.severity))
        shown = [each for each in worst if each.severity != "note"][:_MOST_LINES]
        width = 2 * shutil.get_terminal_size().columns
        for problem in shown:
            say(
                textwrap.shorten(f"{problem.severity}: {problem.finding}", width, placeholder="...")
            )
        if worst:
            say(f"For {count(len(worst), 'remark')} in full, add -o FILE. See also check.")


def report(problems: Iterable[Problem]) -> None:
    context = click.get_current_context(silent=True)
    if context and _HELD in context.meta:
        context.meta[_HELD] += problems
        return
    for line in dict.fromkeys(f"{problem.severity}: {problem}" for problem in problems):
        say(line)


def once_each(problems: Iterable[Problem]) -> Iterator[Problem]:
    """Yield every error, and collapse other problems with the same remedy into one with a count."""
    by_remedy: dict[object, list[Problem]] = {}
    for problem in problems:
        is_separate = problem.severity == "error" or not problem.remedy
        by_remedy.setdefault(problem if is_separate else problem.remedy, []).append(problem)
    for first, *rest in by_remedy.values():
        others = len({problem.run for problem in rest} - {first.run})
        if others:
            more = f"The same applies to {count(others, 'more run')}; check lists them."
            yield replace(first, remedy=f"{first.remedy} {more}")
        else:
            yield first


def printable(line: str) -> str:
    """Spell options as flags, and replace control characters, which could affect the terminal."""
    return "".join(each if each.isprintable() else " " for each in with_flags(line))


def with_progress(results: Iterable[Item], length: int, label: str = "Scoring runs") -> list[Item]:
    return list(while_working(results, length, label))


def while_working(items: Iterable[Item], length: int, label: str) -> Iterator[Item]:
    """Show a progress bar on a terminal, which moves as the items are taken."""
    hidden = not sys.stderr.isatty()
    with click.progressbar(items, length, label, hidden=hidden, file=sys.stderr) as bar:
        yield from bar


def _print(data: bytes) -> None:
    if sys.stdout is None:  # It was closed before the command began.
        return
    rest = memoryview(data)
    try:
        while rest:  # An unbuffered stream may take only a part, without an error.
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # The reader closed the pipe, and click exits quietly.
    except OSError as error:
        drop_unwritten()
        raise click.ClickException(f"The output could not be written: {error.strerror}.") from error


def _is_stdout(path: Path) -> bool:
    """Detect ``-o /dev/stdout``, because a file that the shell holds open must not be replaced."""
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.fstat(1))
    return False


def _strict_json(value: Any) -> str:
    try:
        return json.dumps(value, allow_nan=False)
    except ValueError:
        return json.dumps(_without_nan(value), allow_nan=False)


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
