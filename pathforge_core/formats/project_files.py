"""The files at the top of a project: ``project.json`` and ``benchmark_results.csv``."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from pathforge_core.formats import limits
from pathforge_core.formats.documents import read_json
from pathforge_core.formats.files import reading
from pathforge_core.formats.table import Layout
from pathforge_core.formats.table_files import read_table

_LAYOUT = Layout(lambda names: "status" in names and len(names) > 1, "status, and the settings")
_GRID = (
    "tile_px",
    "tile_mpp",
    "feature_extraction",
    "color_norm",
    "retrieval_representation",
    "search_strategy",
    "model",
)


class ProjectInfo(BaseModel):
    """``synthetic`` is this product's own key, which the demo sets."""

    project_name: str = ""
    created_at: str = ""
    synthetic: bool = False


@dataclass(frozen=True, slots=True)
class Failure:
    """A combination that the last benchmark attempted and did not finish."""

    combination: str
    status: str
    reason: str


def read_project_info(path: Path) -> ProjectInfo:
    return read_json(path, ProjectInfo)


def read_failures(path: Path) -> list[Failure]:
    with reading(path, limits.TABLE_BYTES):
        table = read_table(path, _LAYOUT)

        def column(name: str) -> list[str]:
            position = table.find(name)
            return [""] * len(table.lines) if position is None else table.texts(position)

        rows = zip(*map(column, ("status", "error", "reason", *_GRID)), strict=True)
        return [
            Failure(" · ".join(filter(None, settings)), status.lower(), _gist(error or reason))
            for status, error, reason, *settings in rows
            if status.lower() not in ("success", "complete")
        ]


def _gist(error: str) -> str:
    """Cut a traceback down to its first and last lines, which say what failed and why."""
    lines = [line.strip()[:200] for line in error.splitlines() if line.strip()]
    return " ... ".join(dict.fromkeys(lines[:1] + lines[-1:]))
