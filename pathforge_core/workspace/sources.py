"""Finding the runs and projects under a location."""

from dataclasses import dataclass, field
from pathlib import Path

from pathforge_core.formats.training import CURVES_FILE
from pathforge_core.model.problem import Problem
from pathforge_core.tasks.classification.files import ClassifierFiles, runs_in
from pathforge_core.tasks.retrieval.header import RESULTS_FILES
from pathforge_core.workspace.location import (
    CLASSIFIER_FOLDER,
    RETRIEVAL_FOLDER,
    Location,
    project_above,
)
from pathforge_core.workspace.walk import Listing, walk

#: Folders that can be huge and never hold a run.
_BULKY = ("thumbnails", "artifacts", "slides", "checkpoints", "lightning_logs", "node_modules")


#: Without eval_classification, predictions are looked for this many folders down.
_LOOSE_DEPTH = 2


@dataclass(slots=True)
class Found:
    retrieval: list[Path] = field(default_factory=list)
    classifiers: list[ClassifierFiles] = field(default_factory=list)
    projects: list[Path] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def discover(location: Location) -> Found:
    """Where there is no PathForge project, any predictions near the top count as runs."""
    found, loose = Found(), []
    for start in location.starts():
        if start.is_dir():
            for listing in walk(start, found.problems):
                _inspect(listing, found)
                if listing.depth <= _LOOSE_DEPTH:
                    loose.append(listing)
        else:
            beside = next(walk(start.parent, []), None)
            found.classifiers += runs_in(start.parent, beside.files if beside else [], start.name)
    if not (found.retrieval or found.classifiers or found.projects):
        found.classifiers = [
            run for listing in loose for run in runs_in(listing.path, listing.files)
        ]
    return found


def project_of(run: Path, root: Path) -> Path:
    return project_above(run) or root


def _inspect(listing: Listing, found: Found) -> None:
    if _is_retrieval_run(listing):
        found.retrieval.append(listing.path)
        listing.folders.clear()
        return
    if CLASSIFIER_FOLDER in listing.path.parts or listing.holds(CURVES_FILE):
        found.classifiers += runs_in(listing.path, listing.files)
    if listing.holds("project.json", "benchmark_results.csv"):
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
    if listing.holds(*RESULTS_FILES):
        return True
    return listing.path.name.startswith("run_") and RETRIEVAL_FOLDER in listing.path.parts
