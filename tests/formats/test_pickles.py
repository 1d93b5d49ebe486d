"""Pickles give what ``pickle.loads`` gives for plain data, and are never run."""

import datetime
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from pathforge_core.formats.nested_data import table_from_data
from pathforge_core.formats.pickles import parse_pickle
from pathforge_core.model.problem import InputError
from tests.conftest import REPOSITORY

PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)
SCALARS = st.none() | st.booleans() | st.integers(-(2**70), 2**70) | st.text() | st.binary()
PLAIN = st.recursive(
    SCALARS | st.floats(allow_nan=False),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
)
TYPES = st.sampled_from(["?", "i1", "<i8", ">u2", "<f2", "<f4", ">f8", "<U3", ">U2", "S4"])


@given(PLAIN, st.sampled_from(PROTOCOLS))
def test_plain_data_is_read_as_python_reads_it(data, protocol):
    assert parse_pickle(pickle.dumps(data, protocol)) == data


@given(
    arrays.arrays(TYPES, arrays.array_shapes(min_dims=0, min_side=0, max_side=3)),
    st.sampled_from(PROTOCOLS),
    st.sampled_from("CF"),
)
def test_arrays_are_read_as_numpy_reads_them(array, protocol, order):
    array = array.copy(order)
    np.testing.assert_array_equal(parse_pickle(pickle.dumps(array, protocol)), array)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_tuples_sets_scalars_and_arrays_of_objects_become_plain(protocol):
    data = {np.str_("a"): (np.float32(0.5), {7}), 3: np.array(["x", "y"], object), "b": np.True_}
    expected = {"a": [0.5, [7]], "3": ["x", "y"], "b": True}
    assert parse_pickle(pickle.dumps(data, protocol)) == expected


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_any_other_global_is_refused_by_name_and_not_called(tmp_path, protocol):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(InputError, match=r"refers to \w+\.mkdir"):
        parse_pickle(pickle.dumps({"a": MakesAFolder()}, protocol))
    assert not (tmp_path / "made").exists()
    with pytest.raises(InputError, match=r"datetime\.date"):
        parse_pickle(pickle.dumps(datetime.date(2020, 1, 1), protocol))


def test_records_and_dates_in_arrays_are_refused():
    for array in (np.zeros(2, "i4,f4"), np.zeros(2, "datetime64[s]")):
        with pytest.raises(InputError, match="other than numbers or text"):
            parse_pickle(pickle.dumps(array))


def test_cycles_and_multiplied_references_meet_a_limit(monkeypatch):
    monkeypatch.setattr("pathforge_core.formats.limits.PICKLE_BYTES", 2**16)
    monkeypatch.setattr("pathforge_core.formats.limits.PICKLE_STEPS", 2**11)
    cycle, doubled = [], ["x"]
    cycle.append(cycle)
    for _ in range(30):
        doubled = [doubled, doubled]
    cases = {"nesting": cycle, "bytes of data": doubled, "instructions": list(range(3000))}
    for limit, data in cases.items():
        with pytest.raises(InputError, match=f"{limit} in the pickle, over the limit"):
            parse_pickle(pickle.dumps(data))


@pytest.mark.parametrize(
    "data",
    [
        {
            "a": {"slide_id": np.array("a"), "prob": np.array([[0.25, 0.75]]), "label": 1},
            "b": {"slide_id": np.array("b"), "prob": np.array([[0.5, 0.5]]), "label": 0},
        },
        [
            {"slide_id": "a", "prob": [0.25, 0.75], "label": np.int64(1), "extra": {}},
            {"slide_id": "b", "prob": [0.5, 0.5], "label": np.array([0])},
        ],
        {"slide_id": ["a", "b"], "prob": np.array([[0.25, 0.75], [0.5, 0.5]]), "label": [1, 0]}
        | {"auc": 0.7},
    ],
)
def test_records_and_parallel_arrays_make_the_same_table(data):
    table = table_from_data(parse_pickle(pickle.dumps(data)))
    assert table.header == ["slide_id", "prob_0", "prob_1", "label"]
    assert table.columns == [["a", "b"], [0.25, 0.5], [0.75, 0.5], [1, 0]]


@pytest.mark.skipif(sys.platform != "linux", reason="The caps are Linux's.")
def test_damaged_pickles_end_in_a_message_under_caps_on_memory_and_time():
    command = [sys.executable, "-m", "tests.formats.fuzz_pickles", "3000"]
    result = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    read, refused = map(int, result.stdout.split())
    assert (read + refused, read > 30, refused > 1000) == (3000, True, True)
