"""Finding the runs and projects under a location."""

from dataclasses import dataclass, field
from pathlib import Path

from pathforge_core.project.location import RETRIEVAL_FOLDER, Location, project_above
from pathforge_core.project.walk import Listing, walk
from pathforge_core.types.problem import Problem

#: Folders that can be huge and never hold a run.
_BULKY = ("thumbnails", "artifacts", "slides", "checkpoints", "lightning_logs", "node_modules")


@dataclass(slots=True)
class Found:
    retrieval: list[Path] = field(default_factory=list)
    projects: list[Path] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def discover(location: Location) -> Found:
    found = Found()
    for start in location.starts():
        if start.is_dir():
            for listing in walk(start, found.problems):
                _inspect(listing, found)
    return found


def project_of(run: Path, root: Path) -> Path:
    return project_above(run) or root


def _inspect(listing: Listing, found: Found) -> None:
    if _is_retrieval_run(listing):
        found.retrieval.append(listing.path)
        listing.folders.clear()
        return
    if "project.json" in listing.files or "benchmark_results.csv" in listing.files:
        found.projects.append(listing.path)
        if "inference" in listing.folders:
            listing.folders.remove("inference")
            cause = "Inference results are not benchmark runs, and are not listed"
            remedy = "To look at one, give its folder as PATH."
            found.problems.append(Problem(cause, remedy, "note", str(listing.path / "inference")))
    listing.folders[:] = [
        name for name in listing.folders if name not in _BULKY and not name.startswith("vis_")
    ]


def _is_retrieval_run(listing: Listing) -> bool:
    """Count a ``run_*`` folder even if its files are missing, so that it can be reported."""
    if "query_results.xlsx" in listing.files or "query_results.csv" in listing.files:
        return True
    return listing.path.name.startswith("run_") and RETRIEVAL_FOLDER in listing.path.parts
