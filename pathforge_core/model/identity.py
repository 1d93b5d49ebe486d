"""Where a run is, and the id by which links know it."""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self


@dataclass(frozen=True, slots=True)
class Identity:
    """``path`` is relative to ``base``, and is what the user sees."""

    id: str
    path: str
    base: Path
    #: What to call the run where its settings do not tell it apart.
    nickname: str
    #: The id of a file or folder that stands for this run, and for any others that it holds.
    whole: str = ""
    #: Whether the nickname is a better name than the settings, as a trial's number does.
    goes_by_nickname: bool = False

    def part(self, name: str, key: str = "") -> Self:
        """Identify one of the runs in this file, such as ``mtry=2``: by ``key``, else by name."""
        return replace(self, id=run_id(name, key or name, self.id), nickname=name, whole=self.id)


def run_id(name: str, path_from_root: str, project: str) -> str:
    """Make an id that depends on no other run and on no absolute path.

    Projects share folder names and run hashes, so the id also covers when and under what name
    its ``project`` was created: a link never opens another project's run.
    """
    digest = hashlib.sha256(f"{project}\n{path_from_root}".encode(errors="replace")).hexdigest()
    return f"{re.sub(r'[^a-z0-9]+', '-', name.lower()).strip('-')[:24] or 'run'}-{digest[:8]}"


def tag_of(id: str) -> str:
    """Return the end of a run's id, which stands for it in the parameter ``among``."""
    return id[-6:]
