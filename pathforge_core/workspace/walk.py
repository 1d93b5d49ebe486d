"""Walking a folder tree, skipping hidden files and cycles of symbolic links."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from pathforge_core.formats import limits
from pathforge_core.model.problem import Problem, refuse, warn
from pathforge_core.sources.source import Listing

#: Hidden files, macOS's resource forks and the lock files of open workbooks.
_CLUTTER = (".", "~$", "__MACOSX", "__pycache__")


def walk(start: Path, problems: list[Problem]) -> Iterator[Listing]:
    """Yield each folder once.

    Symbolic links are followed last, so that real paths are preferred.
    """
    plain: deque[tuple[Path, int]] = deque([(start, 0)])
    linked: deque[tuple[Path, int]] = deque()
    seen: set[tuple[int, int]] = set()
    while plain or linked:
        path, depth = (plain or linked).popleft()
        try:
            status = path.stat()
            if (status.st_dev, status.st_ino) in seen:
                continue
            seen.add((status.st_dev, status.st_ino))
            listing, links = _list(path, depth)
        except FileNotFoundError:
            continue
        except OSError as error:
            cause = f"The folder could not be read ({error.strerror})"
            problems.append(
                warn("folder-unread", cause, "Check its permissions and its drive.", file=path)
            )
            continue
        if len(seen) > limits.FOLDERS:
            cause = f"There are over {limits.FOLDERS:,} folders here"
            raise refuse("over-limit", cause, "Give the project's own folder.", file=start)
        yield listing
        if listing.folders and depth == limits.FOLDER_DEPTH:
            cause = f"Folders more than {limits.FOLDER_DEPTH} levels down are not searched"
            problems.append(warn("too-deep", cause, "Give a folder nearer to the runs.", file=path))
            continue
        for name in listing.folders:
            (linked if name in links else plain).append((path / name, depth + 1))


def _list(path: Path, depth: int) -> tuple[Listing, set[str]]:
    listing, links = Listing(path, depth, [], []), set()
    for entry in sorted(os.scandir(path), key=lambda entry: entry.name):
        if entry.name.startswith(_CLUTTER):
            continue
        if not entry.is_symlink():
            (listing.folders if entry.is_dir() else listing.files).append(entry.name)
        elif os.path.isfile(entry):
            listing.files.append(entry.name)
        elif os.path.isdir(entry) and not path.resolve().is_relative_to(Path(entry).resolve()):
            listing.folders.append(entry.name)
            links.add(entry.name)
    return listing, links
