"""Damaged files, nonsense in URLs and input past the limits: a message, and no harm elsewhere."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from PIL import Image
from scipy.io import savemat

from pathforge_core.formats import limits
from pathforge_core.formats.picture import read_picture
from pathforge_core.model.problem import InputError
from pathforge_core.views.pages import PAGES
from pathforge_dashboard.cli import main
from tests.builders import small_project, write_table
from tests.compatibility.test_public_surface import URL_PARAMETERS
from tests.conftest import cli
from tests.pages import serve, tables, visit, words
from tests.problems import codes_in

RUN = "eval_slide_retrieval/t_f/r/s/run_a"
OF_ONE_RUN = [
    *(
        f"{RUN}/{name}"
        for name in ("manifest.json", "query_results.xlsx", "evaluation_metrics.json")
    ),
    f"{RUN[:-1]}c/query_results.csv",
    *(f"eval_classification/{name}" for name in ("t/p.csv", "t/manifest.json", "t/thresholds.csv")),
    *(
        f"eval_classification/{name}"
        for name in ("z/p.npz", "n/logits.npy", "n/labels.npy", "q/p.parquet")
    ),
    *(
        f"eval_classification/{name}"
        for name in ("j/results.json", "m/results.mat", "h/results.h5")
    ),
]
OF_THE_PROJECT = ["annotations.csv", "project.json", "benchmark_results.csv", "../config.yaml"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Every kind of input file, beside two runs that stay whole."""
    folder = tmp_path_factory.mktemp("damage") / "proj"
    small_project(folder, "c", suffix="csv")
    small_project(folder, "ab")
    (folder / "project.json").write_text('{"project_name": "proj"}')
    (folder.parent / "config.yaml").write_text(
        "experiment: {project_name: proj}\nbenchmark_parameters: {tile_px: [1]}"
    )
    write_table(folder / "benchmark_results.csv", [["status", "error"], ["skipped", "why"]])
    cli("metrics", folder, "--write")
    truth, logits = np.arange(30) % 3, np.random.default_rng(0).normal(size=(30, 3))
    home = folder / "eval_classification"
    rows = [["label", "logit_0", "logit_1", "logit_2"], *np.column_stack([truth, logits]).tolist()]
    for name in ("whole", *"tznqjmh"):
        (home / name).mkdir(parents=True)
    for name in ("whole", "t"):
        write_table(home / name / "p.csv", rows)
    pd.DataFrame(rows[1:], columns=rows[0]).to_parquet(home / "q" / "p.parquet")
    (home / "t" / "manifest.json").write_text('{"model": "m"}')
    write_table(home / "t" / "thresholds.csv", [["Class Name", "Threshold"], [0, 0.5], [1, 0.4]])
    np.savez(home / "z" / "p.npz", logits=logits, labels=truth)
    np.save(home / "n" / "logits.npy", logits)
    np.save(home / "n" / "labels.npy", truth)
    fields = {
        "class_labels": ["a", "b", "c"],
        "input_classes": truth.tolist(),
        "output_scores": logits.tolist(),
    }
    (home / "j" / "results.json").write_text(json.dumps(fields))
    savemat(home / "m" / "results.mat", fields)
    with h5py.File(home / "h" / "results.h5", "w") as file:
        file.update(fields)
    return folder


def outcome(*arguments):
    """Run a command, which may refuse but not crash, and return its rows by path."""
    result = CliRunner().invoke(
        main, [*map(str, arguments), "--format", "json"], catch_exceptions=False
    )
    assert result.exit_code == 0 or (result.exit_code == 1 and result.stderr)
    assert "report this as a bug" not in result.output
    rows = json.loads(result.stdout or "[]")
    return {row.get("path"): {key: row[key] for key in row if key != "run"} for row in rows}


@pytest.mark.parametrize("name", OF_ONE_RUN + OF_THE_PROJECT)
@settings(max_examples=8)
@given(place=st.floats(0, 1), junk=st.binary(max_size=12), truncate=st.booleans())
@pytest.mark.slow
def test_damage_to_one_file_changes_no_other_run(project, name, place, junk, truncate):
    command, file = "classify" if "eval_class" in name else "metrics", project / name
    path = project.parent / "config.yaml" if name in OF_THE_PROJECT else project
    before, data = outcome(command, path), file.read_bytes()
    at = int(place * len(data))
    try:
        file.write_bytes(data[:at] if truncate else data[:at] + junk + data[at + len(junk) :])
        after = outcome(command, path)
        outcome("check", path)
    finally:
        file.write_bytes(data)
    if name not in ("annotations.csv", "../config.yaml"):
        others = [
            run
            for run in before
            if name in OF_THE_PROJECT or not run.startswith(str(Path(name).parent))
        ]
        assert [after[run] for run in others] == [before[run] for run in others] != []


nonsense = st.one_of(
    st.sampled_from(
        [
            "-1",
            "0",
            "1e999",
            "nan",
            "9" * 400,
            "../../x",
            "%",
            "<b>",
            "a:b",
            "0:nan",
            "²",
            "[",
            "\0",
        ]
    ),
    st.text(min_size=1, max_size=8),
)
#: Settings under which the pages read the parameters that they otherwise pass over.
AWAKE = {"thresholds": "after", "rule": "precision"}


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("task", ["retrieval", "classification"])
@settings(max_examples=3)
@given(
    values=st.fixed_dictionaries(dict.fromkeys(URL_PARAMETERS.split(), nonsense)),
    awake=st.booleans(),
)
@pytest.mark.slow
def test_nonsense_in_every_parameter_is_named_and_breaks_nothing(
    project, page, task, values, awake
):
    serve(project)
    assert "bad-link" in codes_in(
        words(visit(page, **values | {"task": task} | (AWAKE if awake else {})))
    )


def test_nonsense_leaves_the_numbers_as_they_are(project):
    serve(project)
    strange = visit(**dict.fromkeys(URL_PARAMETERS.split(), "nan"))
    assert tables(strange)[0].iloc[:, :-1].equals(tables(visit())[0].drop(columns="Finished"))


def huge_file(run):
    with (run / "query_results.xlsx").open("wb") as file:
        file.truncate(limits.TABLE_BYTES + 1)


def workbook_that_unpacks_to_gigabytes(run):
    with (
        zipfile.ZipFile(
            run / "query_results.xlsx", "a", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as archive,
        archive.open("xl/big.xml", "w") as member,
    ):
        for _ in range(limits.UNPACKED_WORKBOOK_BYTES // 2**24 + 1):
            member.write(bytes(2**24))


def one_far_cell(run):
    workbook = Workbook()
    workbook.active["A1"], workbook.active["CA1000000"] = "query_sample_id", "x"
    workbook.save(run / "query_results.xlsx")


def too_many_ranks(run):
    write_table(
        run / "query_results.xlsx", [["query_sample_id", "rank_999999999_sample_id"], ["s00"]]
    )


def deep_json(run):
    (run / "manifest.json").write_text("[" * 100_000 + "]" * 100_000)


def capped(*arguments):
    """Run the command with 2 GB of address space and 20 seconds of processor time."""
    program = (
        "from resource import *; setrlimit(RLIMIT_AS, (2**31,) * 2); "
        "setrlimit(RLIMIT_CPU, (20,) * 2); from pathforge_dashboard.cli import main; main()"
    )
    command = [sys.executable, "-c", program, *arguments, "--format", "json"]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}
    return subprocess.run(command, capture_output=True, text=True, env=environment)


@pytest.mark.parametrize(
    "spoil",
    [huge_file, workbook_that_unpacks_to_gigabytes, one_far_cell, too_many_ranks, deep_json],
)
@pytest.mark.slow
def test_a_run_past_a_limit_is_refused_alone(tmp_path, spoil):
    spoil(small_project(tmp_path)[0])
    done = capped("metrics", tmp_path)
    assert [run["status"] for run in json.loads(done.stdout)] == ["unreadable", "computed"]
    assert "the limit of" in done.stderr


def test_classifiers_past_a_limit_are_refused_alone(tmp_path):
    write_table(tmp_path / "a.csv", [["true_label", "pred_label"], [1, 1]])
    write_table(
        tmp_path / "b.csv",
        [["true_label", "pred_label"], *([n, n] for n in range(limits.CLASSES + 1))],
    )
    with h5py.File(tmp_path / "c.h5", "w") as file:
        file.create_dataset("output_scores", (10**7, 10**4), "f4", chunks=(10, 10))
    with (tmp_path / "d.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f4", "fortran_order": False, "shape": (10**9, 10)}
        )
    done = capped("classify", tmp_path)
    assert (
        sorted(run["status"] for run in json.loads(done.stdout))
        == ["computed"] + ["unreadable"] * 3
    )
    assert (done.stderr.count("the limit of"), "shorter than its header" in done.stderr) == (
        2,
        True,
    )


def test_a_config_that_expands_without_end_is_refused(tmp_path):
    aliases = (f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12))
    (tmp_path / "c.yaml").write_text("\n".join(["a0: &a0 [x]", *aliases]))
    assert "the limit of" in capped("metrics", tmp_path / "c.yaml").stderr


def test_a_huge_picture_is_refused_before_it_is_decoded(tmp_path):
    Image.new("1", (8000, 7000)).save(tmp_path / "big.png")
    with pytest.raises(InputError, match="pixels, over the limit"):
        read_picture(tmp_path / "big.png", 100)
