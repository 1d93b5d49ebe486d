"""A run's files and settings, as tables."""

from collections.abc import Iterator, Mapping
from datetime import datetime

import pandas as pd

from pathforge_core.model.run import Run
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import Block, Table, TableStyle


def facts_table(name: str, facts: Mapping[str, str]) -> Table:
    return Table(
        Sheet(name, pd.DataFrame(list(facts.items()), columns=["key", "value"])),
        rows=60,
        style=TableStyle(styles={"key": "name", "value": "name"}),
    )


def files_and_settings(run: Run, settings: Mapping[str, str]) -> Iterator[Block]:
    rows = [
        (file.path.name, file.size, f"{datetime.fromtimestamp(file.modified / 1e9):%Y-%m-%d %H:%M}")
        for file in run.files
        if file.exists
    ]
    yield Table(Sheet("files", pd.DataFrame(rows, columns=["file", "bytes", "modified"])))
    if settings:
        yield facts_table("manifest", settings)
