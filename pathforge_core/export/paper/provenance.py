"""What a paper's files were made from."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pathforge_core.export.identifiers import without_ids, without_outer_folders
from pathforge_core.export.paper.contents import Exhibit, Paper
from pathforge_core.export.paper.methods import software
from pathforge_core.model.options import OPTIONS
from pathforge_core.model.problem import refuse
from pathforge_core.runtime.stamp import Stamped, stamp, stamps_in
from pathforge_core.version import VERSION

#: As in the link that ``pathforge-dashboard PATH`` prints, whose cookie holds for that name alone.
_ORIGIN = "http://127.0.0.1:8501"
#: These options change no figure, and ``open_project`` does not take them.
_OF_PICTURES = ("slides_dir", "viewer_url", "artifacts_dir", "thumbnails")


def provenance(paper: Paper) -> dict[str, Any]:
    """Describe the paper. There is no time or absolute path, so equal inputs give equal text."""
    catalog, folder = paper.catalog, paper.catalog.location.base

    def relative(path: Path) -> str:
        shown = without_outer_folders(Path(os.path.relpath(path, folder)).as_posix())
        return without_ids(shown, paper.redactor.ids)

    def described(each: Exhibit) -> dict[str, str]:
        return {"name": each.name, "address": _ORIGIN + each.address, "caption": each.caption}

    options = {
        name: relative(value) if isinstance(value, Path) else value
        for name, value in catalog.options.given().items()
        if name not in _OF_PICTURES and not OPTIONS[name].shapes_table
    }
    warnings = (each for each in paper.problems if each.severity != "note")
    return {
        "version": VERSION,
        "software": software(),
        "options": options,
        "parameters": dict(paper.link),
        "inputs": [
            {"path": relative(file.path), "sha256": _digest(file)}
            for file in sorted(set(_inputs(paper)))
        ],
        "tables": list(map(described, paper.tables)),
        "figures": list(map(described, paper.figures)),
        "warnings": list(
            dict.fromkeys(str(paper.redactor.cleaned(w.placed(folder))) for w in warnings)
        ),
    }


def _inputs(paper: Paper) -> Iterator[Stamped]:
    runs = [member.scored.run for member in paper.comparison.grid.members()]
    files = (*paper.catalog.option_files(), *stamps_in(runs))
    return (file for file in files if file.exists and file.path.is_file())


def _digest(file: Stamped) -> str:
    with file.path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    if stamp(file.path) != file:
        raise refuse(
            "file-changed",
            "The file changed while it was being exported",
            "Export again.",
            file=file.path,
        )
    return digest
