"""A project's ``project.json``, and the files that mark a folder as exported."""

from pathlib import Path

from pydantic import BaseModel

from pathforge_core.formats.documents import read_json

METHODS, PROVENANCE = "methods.md", "provenance.json"


class ProjectInfo(BaseModel):
    """``synthetic`` is this product's own key, which the demo sets."""

    project_name: str = ""
    created_at: str = ""
    synthetic: bool = False


def read_project_info(path: Path) -> ProjectInfo:
    return read_json(path, ProjectInfo)
