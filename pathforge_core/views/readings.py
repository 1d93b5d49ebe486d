"""How a classifier's file was read, and what a user needs to see to say otherwise."""

from contextlib import suppress

import pandas as pd

from pathforge_core.formats.files import blaming
from pathforge_core.formats.large_tables import read_head
from pathforge_core.formats.predictions.any_format import array_names, is_table
from pathforge_core.formats.predictions.headers import layout_for
from pathforge_core.model.problem import InputError, Problem, some
from pathforge_core.model.reading import ROLE_TITLES
from pathforge_core.runtime.cache import remembered
from pathforge_core.tasks.classification.run import ClassifierRun
from pathforge_core.workspace.entry import Entry

_ROWS_SHOWN = 5


def read_as(run: ClassifierRun) -> list[str]:
    """Say in a sentence for each role where it was taken from; nothing for an unread file."""
    run.scorecard()
    reading, sentences = run.reading, []
    for role, names in reading.columns.items():
        kind = f", as {run.score_kind}" if role == "scores" else ""
        guess = " (a guess)" if role in reading.guessed else ""
        sentences.append(f"{ROLE_TITLES[role].capitalize()}: {', '.join(some(names))}{kind}{guess}")
    return [*sentences, *filter(None, [reading.remark])]


@remembered
def first_rows(run: ClassifierRun) -> pd.DataFrame:
    """Return the start of a table as it was typed; for arrays, their names over no row.

    It has no column where there is nothing to choose, as the format is fixed or the file damaged.
    """
    paths = [file.path for file in run.source.data]
    with suppress(InputError), blaming(paths[0]):
        if not is_table(paths[0]):
            return pd.DataFrame(columns=array_names(paths))
        head = read_head(paths[0], layout_for(run.brief.answers.label))
        named = (
            (name, head.texts(at)[:_ROWS_SHOWN]) for at, name in enumerate(head.header) if name
        )
        return pd.DataFrame(dict(named))
    return pd.DataFrame()


def question(entry: Entry) -> Problem | None:
    """Return why a file of predictions was not read, if an answer about its columns would help."""
    if not isinstance(entry.run, ClassifierRun) or (card := entry.card).status != "unreadable":
        return None
    stop = card.problems[-1]
    # A remedy that names an option is one that an answer can stand in for.
    return stop if "--" in stop.remedy and len(first_rows(entry.run).columns) else None
