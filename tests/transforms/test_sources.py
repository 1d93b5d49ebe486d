"""The contract of every source: the options hold for its runs, or it says that they do not."""

import json

import numpy as np
import pytest

from pathforge_core.model.options import Options
from pathforge_core.model.transform import unapplied
from pathforge_core.workspace.location import locate
from pathforge_core.workspace.scan import scan
from pathforge_core.workspace.sources import SOURCES
from pathforge_core.workspace.workspace import Workspace
from tests import seasons, trees
from tests.builders import annotate, small_project, write_classifier, write_table


def retrieval(root, samples):
    small_project(root)
    return root, {}


def bins(root, samples):
    rows = [
        [f"{name}_{roi:05}", seasons.CLASSES[roi % 3]]
        for name, scores in seasons.write_season(root / "season").items()
        for roi in scores.index[:6]
    ]
    return root / "season", {"annotations": write_table(root / "l.csv", [["id", "label"], *rows])}


def engine(root, samples):
    labels = annotate(root, {f"s{at}": "ABC"[at % 3] for at in range(12)})
    hits = [[f"s{at}", rank, f"s{(at + rank) % 12}"] for at in range(12) for rank in (1, 2, 3)]
    write_table(root / "hits" / "h.csv", [["query", "rank", "hit"], *hits])
    return root / "hits", {"annotations": labels}


def patho_bench(root, samples):
    trees.write_patho_bench(root)
    return root, {}


def trained(marker):
    def found(root, samples):
        return min((samples / "pathforge").rglob(marker)).parent, {}

    return found


def summary(root, samples):
    files = sorted((samples / "pathforge").rglob("training_artifacts/val_curves.json"))
    return next(f.parent for f in files if json.loads(f.read_text()).get("confusion_matrix")), {}


def predictions(root, samples):
    write_classifier(root / "p.csv")
    return root, {}


def saved_metrics(root, samples):
    write_table(root / "summary.csv", [["fold", "test_auc"], [0, 0.7], [1, 0.8]])
    return root, {}


#: One for each of ``SOURCES``, and for each kind of file that the layout reads.
EXAMPLES = {
    "retrieval": retrieval,
    "bins": bins,
    "engine": engine,
    "patho_bench": patho_bench,
    "benchmark": trained("benchmark_results.csv"),
    "study": trained("optimization_results.csv"),
    "plan": trained("plan.json"),
    "summary": summary,
    "predictions": predictions,
    "saved_metrics": saved_metrics,
}


@pytest.fixture(params=EXAMPLES)
def opened(request, tmp_path, samples):
    path, options = EXAMPLES[request.param](tmp_path / "in", samples)
    return lambda **more: Workspace(path, Options(**options, **more)).catalog


def counts(run):
    evaluation = run.evaluate()
    sizes = np.bincount(evaluation.truth, minlength=len(evaluation.labels)).tolist()
    return {label: size for label, size in zip(evaluation.labels, sizes, strict=True) if size}


def test_every_source_has_an_example():
    assert len(EXAMPLES.keys() - {"engine", "predictions", "saved_metrics"}) == len(SOURCES)


def test_a_second_scan_finds_equal_runs_with_distinct_ids(opened):
    catalog = opened()
    again = scan(
        catalog.name, locate(catalog.location.starts()[0], catalog.options), catalog.options
    )
    assert catalog.runs == again.runs
    assert 0 < len(catalog.runs) == len({run.id for run in catalog.runs})
    assert not any(run.summarize().status == "unreadable" for run in catalog.runs)


@pytest.mark.parametrize("options", [("ignore",), ("group",), ("ignore", "group")])
def test_an_ignored_label_and_a_class_map_hold_or_are_said_not_to(opened, tmp_path, options):
    plain = opened().runs[0]
    before = counts(plain) if plain.summarize().is_recomputed else {"a": 0, "b": 0}
    first, second, *_ = before
    given, expected = {}, dict(before)
    if "ignore" in options:
        given["ignore_label"] = (first,)
        del expected[first]
    if "group" in options:
        rows = [
            ["class", "kind"],
            *([name, "both" if name in (first, second) else name] for name in before),
        ]
        given["class_map"] = write_table(tmp_path / "map.csv", rows)
        expected["both"] = expected.pop(first, 0) + expected.pop(second)
    catalog = opened(**given)
    run = catalog.runs[0]
    assert run.id == plain.id
    if plain.summarize().is_recomputed:
        assert counts(run) == expected
        assert run.summarize().comparability.sample_count == sum(expected.values())
        assert run.summarize().status != "differs"
    assert len(unapplied(catalog.transforms, [run])) == (
        0 if plain.summarize().is_recomputed else len(options)
    )
