"""A paper as files, and those in an archive or a folder."""

import hashlib
import io
import json
import os
import sys
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pathforge_core.export.paper.contents import Paper
from pathforge_core.export.paper.methods import methods_text
from pathforge_core.export.paper.pictures import pictures
from pathforge_core.export.paper.provenance import provenance
from pathforge_core.export.tables import FORMATS, to_workbook
from pathforge_core.formats.project_files import METHODS, PROVENANCE
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.runtime.atomic import write_atomically
from pathforge_core.runtime.prefetch import Progress, no_progress

_TABLE_FORMATS = ("docx", "latex", "xlsx")
#: The keys of the provenance that list the files which an export may replace. The second is there
#: only until an export is complete.
_OWN, _FORMER = "outputs", "former_outputs"
#: The key of the provenance's own digest, which is that of the file without this key.
_SEAL = "sha256"


def paper_files(paper: Paper, progress: Progress = no_progress) -> dict[str, bytes]:
    """Return each file's content by its name. What cannot be written joins the paper's problems."""
    files = {METHODS: methods_text(paper).encode()}
    try:
        drawn = pictures([each.chart.figure for each in paper.figures if each.chart])
        by_figure = progress(drawn, len(paper.figures)) if paper.figures else []
        for figure, endings in zip(paper.figures, list(by_figure), strict=True):
            files |= {f"{figure.name}.{ending}": data for ending, data in endings.items()}
    except InputError as error:
        paper.problems.append(replace(error.problem, severity="warning"))
    for table in paper.tables:
        for each in map(FORMATS.__getitem__, _TABLE_FORMATS):
            try:
                files[f"{table.name}.{each.suffix}"] = each.write(table.sheet)
            except InputError as error:
                paper.problems.append(replace(error.problem, severity="warning"))
    if paper.figures:
        files["source_data.xlsx"] = to_workbook({each.name: each.sheet for each in paper.figures})
    digests = {name: _digest(data) for name, data in sorted(files.items())}
    return files | {PROVENANCE: _sealed(provenance(paper) | {_OWN: digests})}


def zipped(files: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return stream.getvalue()


def write_folder(files: Mapping[str, bytes], folder: Path) -> list[str]:
    """Write the files, and remove and name those of an earlier export that this one lacks.

    Raise ``InputError``, before any change, if that would replace a file which no export wrote, or
    one that was edited since.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with _locked(folder):
        record = json.loads(files[PROVENANCE])
        own = _own_files(folder, {*record, _FORMER})
        if foreign := [n for n in files if n not in own and os.path.lexists(folder / n)]:
            cause = "Nothing was written, as these files are not as an export left them"
            remedy = "Rename or remove them, or give another folder."
            raise refuse("export-edited", cause, remedy, file=folder, found=foreign)
        # If this is interrupted, the next export must know the old files as well as the new.
        write_atomically(folder / PROVENANCE, _sealed(record | {_FORMER: own}))
        outdated = [name for name in own if name not in files]
        for name in outdated:
            (folder / name).unlink()
        for name in sorted(files, key=lambda name: name == PROVENANCE):
            write_atomically(folder / name, files[name])
    return outdated


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Wait until no other export on this machine writes to the folder. Windows has no such lock."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems have no locks either.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _own_files(folder: Path, known_keys: set[str]) -> dict[str, str]:
    """Return the digests of the folder's files that are still as an export wrote them."""
    try:
        record = json.loads(saved := (folder / PROVENANCE).read_bytes())
        recorded = {*record[_OWN].items(), *record.get(_FORMER, {}).items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}
    names = {name for name, _ in recorded}
    present = (file for file in folder.iterdir() if file.name in names and file.is_file())
    digests = {(file.name, _digest(file.read_bytes())) for file in present}
    # Release 6c5c806 wrote no digest, so there only a new key or another layout shows an edit.
    rewritten = _sealed(record) if _SEAL in record else _as_json(record)
    is_unedited = saved == rewritten and record.keys() <= known_keys
    return dict(digests & recorded) | ({PROVENANCE: ""} if is_unedited else {})


def _sealed(record: dict[str, Any]) -> bytes:
    content = {key: value for key, value in record.items() if key != _SEAL}
    return _as_json(content | {_SEAL: _digest(_as_json(content))})


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _as_json(record: dict[str, Any]) -> bytes:
    return json.dumps(record, indent=2).encode() + b"\n"
