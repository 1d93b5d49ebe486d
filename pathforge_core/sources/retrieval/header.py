"""A retrieval run's manifest and saved metrics, which are read when the folder is scanned."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from pathforge_core.formats import evaluation
from pathforge_core.formats.manifest import Manifest, read_manifest
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.runtime.cache import cached, read_cached
from pathforge_core.runtime.stamp import Stamped, stamp_named

#: The workbook wins over a legacy CSV beside it, as in PathForge.
RESULTS_FILES = ("query_results.xlsx", "query_results.csv")


class RunFiles(NamedTuple):
    manifest: Stamped
    results: Stamped
    evaluation: Stamped

    @classmethod
    def of(cls, folder: Path) -> "RunFiles":
        return cls(
            stamp_named(folder, "manifest.json"),
            stamp_named(folder, *RESULTS_FILES),
            stamp_named(folder, evaluation.FILE_NAME),
        )


@dataclass(frozen=True, slots=True, eq=False)
class Header:
    """The manifest without its long id lists, and the saved averages without per-label values."""

    files: RunFiles
    manifest: Manifest | None = field(default=None, repr=False)
    lists_ids: bool = False
    saved: dict[str, tuple[float, float]] | None = field(default=None, repr=False)
    saved_label_column: str = ""
    saved_datasets: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()


@cached
def read_header(files: RunFiles) -> Header:
    try:
        manifest = read_manifest(files.manifest.path)
    except InputError as error:
        return Header(files, problems=(error.problem,))
    id_lists = {"query_sample_ids", "reference_sample_ids"} & manifest.model_fields_set
    header = Header(files, manifest.model_copy(update=dict.fromkeys(id_lists)), bool(id_lists))
    if not files.evaluation.exists:
        return header
    try:
        saved = read_cached(evaluation.read_evaluation, files.evaluation)
    except InputError as error:
        return replace(header, problems=(error.problem,))
    return replace(
        header,
        saved={key: (item["macro"], item["micro"]) for key, item in saved.metrics.items()},
        saved_label_column=saved.label_column,
        saved_datasets=tuple(saved.manifest.reference_dataset_names or ()),
    )
