"""What programs, links and stored files see of the product, on a small synthetic project.

This module runs against any release, so it uses only the public surface and the tests' helpers.
To record a release, copy this folder into a checkout of that release, and run there:

    python -m tests.compatibility.observations path/to/release_<commit>.json
"""

import json
import math
import random
import re
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch
from urllib.parse import unquote_plus

import pytest

import pathforge_core as pf
from tests.compatibility import clinical_study, study
from tests.conftest import cli, cli_json
from tests.pages import cards, markup, serve, visit

LABELS = ("Étroit", "broad", "007")
#: Figures that rest on random draws or splits, and prose. Those may be corrected; their keys stay.
DRAWN = re.compile(r"(difference_)?(low|high)|p|tied_with_best|.*_cross_validated|caption")

COMMANDS = (
    "metrics -m hit_at_1 -m precision_at_3 -m map_at_3 -m ndcg_at_3 -m mmv_at_3 -m macro_f1_at_3",
    "metrics -m map_lenient_at_3 -m map_trec_at_3 -m mrr_at_3 -m plurality_at_3",
    "metrics -m hit_at_1 --label-column center",
    "classify",
    "compare -m precision_at_3 --baseline run_b",
    "compare -m Hit@1 --average micro --slice center=west --run a --run b",
    "compare -m accuracy --baseline wide",
    *(f"thresholds --run wide --rule {rule}" for rule in ("knee", "first-drop", "max-f1")),
    "thresholds --run top --rule precision --target 0.8 --set broad=0.33",
    "thresholds --run wide --temperature fitted",
    "thresholds --run run_a -k 3",
)
CALLS = (
    "[(run.id, run.task, run.status, run.settings) for run in project]",
    "project.table('map_at_3', average='micro')",
    "project.compare('macro_f1', baseline='top')",
    "project.curves('precision', runs=['a'])",
    "project.effects('precision_at_3')",
    "project.slice(center='east')['a'].value('hit_at_1')",
    "project['a'].labels('ndcg_at_3')",
    "project['a'].confusion(k=3, scale='recall')",
    "project['a'].queries(k=3).head(4)",
    "project['a'].hits().head(4)",
    "project['wide'].thresholds(rule='max-f1', temperature=2.0)",
    "project['wide'].calibration().head(2)",
    "project['wide'].reliability(temperature=2.0)",
)
#: Names in braces stand for run ids.
LINKS = (
    "runs?metric=map&k=3&average=micro&show=hit&where=features:net_a",
    "runs?task=classification&metric=accuracy&among={wide_tag}",
    "runs?slice=center:west&labels=category&view=curves",
    "compare?run={run_a}&run={run_b}&baseline={run_b}&metric=ndcg&k=3&view=labels",
    "labels?run={run_b}&metric=hit&k=1&sort=size&view=slices&by=center",
    "confusion?run={run_a}&k=3&scale=count&label=broad&predicted=007",
    "confusion?run={wide}&thresholds=after&rule=flat&flat=0.6",
    "thresholds?run={wide}&rule=flat&flat=0&temperature=2&set=broad:0.5&set=007:0.7&set_for={wide}",
    "confusion?run={top}&thresholds=after&rule=precision&target=0.8",
    "calibration?run={wide}&t=1.5&view=nll",
    "queries?run={run_a}&run={run_b}&baseline={run_b}&k=3&outcome=fixed&query=s0&page=1",
    "details?run={run_a}&view=siblings",
    "checks?view=site&by=center&k=3",
)
EXPORTS = {"csv": "thresholds.csv", "sykepic": "thresholds.txt", "smhi": "thresholds.json"}


def write_project(project):
    """Two retrieval runs of 36 slides, and two classifiers of 90 samples."""
    rng, slides = random.Random(0), [f"s{number:02}" for number in range(36)]
    label = {slide: LABELS[at // 2 % 3] for at, slide in enumerate(slides)}
    rows = [
        ["d", slide, f"p{at // 2}", label[slide], "east" if at < 18 else "west"]
        for at, slide in enumerate(slides)
    ]
    _write(project / "annotations.csv", ["dataset", "slide", "patient", "category", "center"], rows)
    (project / "project.json").write_text('{"project_name": "p", "created_at": "2026-01-01"}')
    for name, skill in (("a", 0.13), ("b", 0.03)):
        rows = []
        for at, query in enumerate(slides):
            others = [slide for other, slide in enumerate(slides) if other // 2 != at // 2]
            others.sort(key=lambda hit: rng.random() - skill * (label[hit] == label[query]))
            rows.append([query, *(cell for hit in others[:3] for cell in (hit, 0.5))])
        ranks = [f"rank_{rank}_{part}" for rank in (1, 2, 3) for part in ("sample_id", "score")]
        folder = project / "eval_slide_retrieval" / "t" / "r" / "s" / f"run_{name}"
        _write(folder / "query_results.csv", ["query_sample_id", *ranks], rows)
        manifest = {"tiling_id": "256px_0.5mpp", "feature_extraction": f"net_{name}"}
        manifest |= {"slide_representation": "r", "search_method": "s", "top_k_saved": 3}
        (folder / "manifest.json").write_text(json.dumps(manifest | {"num_reference_items": 36}))
    wide, top = [], []
    for at in range(90):
        logits = [round(4 * rng.random() + 1.5 * (code == at % 3), 3) for code in range(3)]
        wide.append([f"i{at}", LABELS[at % 3], *logits])
        guess = LABELS[at % 3] if (sureness := rng.random()) > rng.random() / 2 else LABELS[at % 2]
        top.append([f"i{at}", LABELS[at % 3], guess, round(0.4 + 0.6 * sureness, 3)])
    classifiers = project / "eval_classification"
    _write(classifiers / "wide.csv", ["id", "label", *(f"logit_{name}" for name in LABELS)], wide)
    _write(classifiers / "top.csv", ["id", "true_label", "pred_label", "confidence"], top)
    return project


def command(project, line):
    name, *options = line.split()
    return _without_draws(cli_json(name, project, *options))


def call(project, expression):
    result = eval(expression, {"project": pf.open_project(project)})
    if hasattr(result, "to_json"):
        result = json.loads(result.to_json(orient="records", double_precision=12))
    return _without_draws(json.loads(json.dumps(result)))


def study_command(root, line):
    name, folder, *options = line.split()
    return _without_draws(cli_json(name, root / folder, *options))


def study_call(root, expression):
    folder = expression.partition(".")[0]
    return call(root / folder, expression.replace(folder, "project", 1))


def study_link(root, link):
    folder, _, link = link.partition("/")
    return opened(root / folder, link)


def marked(root, marks=()):
    """Open the likely label errors of the season, with these marks."""
    serve(root / "season", annotations=root / "labels.csv")
    return visit("queries", view="errors", fix=list(marks))


def corrected(root, table):
    """Score the season against a table of corrected labels."""
    (file := root / "corrected.csv").write_text(table, "utf-8")
    return cli_json("classify", root / "season", "--annotations", file)[0]["per_class"]


def opened(project, link):
    """Open a link; it names runs by the ids that the release gave them."""
    serve(project)
    page, _, query = link.partition("?")
    parameters = {}
    for name, _, value in (part.partition("=") for part in query.split("&")):
        parameters.setdefault(name, []).append(unquote_plus(value))
    return visit(page, **parameters)


def export(project, form):
    return cli("thresholds", project, "--run", "wide", "--format", form).stdout


def export_paper(root, folder):
    """Export the clinical study, less the figures' pictures, and return the files that are text."""
    name, results, *options = clinical_study.EXPORT.split()
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setitem(sys.modules, "kaleido", None)
        cli(name, root / results, *options, "-o", folder)
    return {name: (folder / name).read_text() for name in ("provenance.json", "table.tex")}


def _headline_figures(app):
    """Return the numbers in the page's first sentence, less its interval and its p."""
    leads = re.findall(r'<p class="pf-lead">(.*?)</p>', markup(app))
    lead = re.sub(r"\(95% CI.*| \d+ of the .*|\([\d.]+[–, ]+[\d.]+\)", "", leads[0])
    return re.findall(r"\d+\.\d+|\d+ of \d+(?![.\d])", lead)


def _observe(project):
    ids = {name: pf.open_project(project)[name].id for name in ("run_a", "run_b", "wide", "top")}
    links = [link.format(**ids, wide_tag=ids["wide"][-6:]) for link in LINKS]
    seen = {
        "commands": {line: command(project, line) for line in COMMANDS},
        "calls": {expression: call(project, expression) for expression in CALLS},
        "links": {link: _headline_figures(opened(project, link)) for link in links},
        "exports": {form: export(project, form) for form in EXPORTS},
    }
    cli("metrics", project, "-m", "ndcg_at_3", "-m", "macro_f1_at_3", "--write")
    saved = json.loads(next(project.rglob("run_a/evaluation_metrics.json")).read_text())
    return seen | {"evaluation": saved | {"run_dir": "/elsewhere/run_a"}}


def _observe_study(root):
    folds = pf.open_project(root / "folds")
    ids = {name: folds[f"{name}/inner/fold_1.csv"].id for name in ("net_a", "net_b")}
    links = [link.format(**ids) for link in study.LINKS]
    marks = [card.mark for card in cards(marked(root))][:2]
    with patch("streamlit.download_button") as button:
        marked(root, marks)
    table = button.call_args_list[0].args[1]().decode()
    return {
        "study commands": {line: study_command(root, line) for line in study.COMMANDS},
        "study calls": {expression: study_call(root, expression) for expression in study.CALLS},
        "study links": {link: _headline_figures(study_link(root, link)) for link in links},
        "corrections": {"marks": marks, "table": table, "per_class": corrected(root, table)},
    }


def _observe_clinical_study(root):
    net_a = pf.open_project(root / "msi")["net_a/test/fold_1.csv"].id
    links = [link.format(net_a=net_a) for link in clinical_study.LINKS]
    return {
        "clinical commands": {line: study_command(root, line) for line in clinical_study.COMMANDS},
        "clinical calls": {line: study_call(root, line) for line in clinical_study.CALLS},
        "clinical links": {link: _headline_figures(study_link(root, link)) for link in links},
        "paper": export_paper(root, root / "paper"),
    }


def _write(path, header, rows):
    study.write_rows(path, [header, *rows])


def _without_draws(value):
    if isinstance(value, dict):
        is_bin = "confidence" in value  # Its low and high are the bin's edges.
        return {
            key: "drawn" if DRAWN.fullmatch(key) and not is_bin else _without_draws(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return list(map(_without_draws, value))
    return round(value, 10) if isinstance(value, float) and math.isfinite(value) else value


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record = _observe(write_project(Path(scratch, "project")))
        record |= _observe_study(study.write_study(Path(scratch, "study")))
        record |= _observe_clinical_study(clinical_study.write_study(Path(scratch, "clinical")))
    parts = (
        f"{json.dumps(kind)}: {{\n"
        + ",\n".join(f"  {json.dumps(key)}: {json.dumps(item)}" for key, item in items.items())
        + "\n}"
        for kind, items in record.items()
    )
    Path(sys.argv[1]).write_text("{\n" + ",\n".join(parts) + "\n}\n")
