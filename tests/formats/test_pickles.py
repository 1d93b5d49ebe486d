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
    assert parse_pickle(pickle.dumps(data, protocol)) == [data]


@given(
    arrays.arrays(TYPES, arrays.array_shapes(min_dims=0, min_side=0, max_side=3)),
    st.sampled_from(PROTOCOLS),
    st.sampled_from("CF"),
)
def test_arrays_are_read_as_numpy_reads_them(array, protocol, order):
    array = array.copy(order)
    np.testing.assert_array_equal(parse_pickle(pickle.dumps(array, protocol))[0], array)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_tuples_sets_scalars_and_arrays_of_objects_become_plain(protocol):
    data = {np.str_("a"): (np.float32(0.5), {7}), 3: np.array(["x", "y"], object), "b": np.True_}
    expected = {"a": [0.5, [7]], "3": ["x", "y"], "b": True}
    assert parse_pickle(pickle.dumps(data, protocol)) == [expected]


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
    table = table_from_data(*parse_pickle(pickle.dumps(data)))
    assert table.header == ["slide_id", "prob_0", "prob_1", "label"]
    assert table.columns == [["a", "b"], [0.25, 0.5], [0.75, 0.5], [1, 0]]


@pytest.mark.skipif(sys.platform != "linux", reason="The caps are Linux's.")
def test_damaged_pickles_end_in_a_message_under_caps_on_memory_and_time():
    command = [sys.executable, "-m", "tests.formats.fuzz_pickles", "3000"]
    result = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    read, refused = map(int, result.stdout.split())
    assert (read + refused, read > 30, refused > 1000) == (3000, True, True)


@pytest.mark.parametrize("axes", [(1, 0, 2), (2, 0, 1), (0, 2, 1)])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_transposed_array_keeps_its_values(axes, protocol):
    array = np.arange(24.0).reshape(2, 3, 4).transpose(axes)
    np.testing.assert_array_equal(parse_pickle(pickle.dumps(array, protocol))[0], array)


def test_shared_lists_are_copied_once_and_meet_the_real_limit():
    doubled = [1.0]
    for depth in range(30):
        doubled = [doubled, doubled]
        if depth == 3:
            ((first, second),) = parse_pickle(pickle.dumps(doubled))
            assert first is second
    with pytest.raises(InputError, match="bytes of data in the pickle, over the limit"):
        parse_pickle(pickle.dumps(doubled))


IDS = [f"s{at}" for at in range(48)]
LABELS, CHANCES = np.arange(48) % 3 // 2, np.random.default_rng(0).random(48)
BOTH = np.column_stack([1 - CHANCES, CHANCES])


def batches(size, **fields):
    return [{k: v[at : at + size] for k, v in fields.items()} for at in range(0, 48, size)]


def by_field(records):
    return {name: [record[name] for record in records] for name in records[0]}


def records():
    return [{"label": label, "prob": both} for label, both in zip(LABELS, BOTH, strict=True)]


DUMPS = {
    "a dump for each batch": batches(16, label=LABELS, prob=CHANCES),
    "a last dump of one sample": batches(47, id=IDS, label=LABELS, prob=BOTH),
    "a dump for each sample": records(),
    "dumps of records": [records()[:20], records()[20:]],
    "dumps of records by id": [
        dict(zip(IDS[a:b], records()[a:b], strict=True)) for a, b in ((0, 9), (9, 48))
    ],
    "settings, then results": [{"seed": 1}, {"label": LABELS, "prob": CHANCES}],
    "a list of batches": [batches(4, label=LABELS, prob=BOTH)],
    "a short last batch": [by_field(batches(5, label=LABELS, prob=CHANCES))],
    "batches with ids": [by_field(batches(4, id=IDS, label=LABELS, prob=CHANCES))],
    "ids beside batches": [by_field(batches(4, label=LABELS, prob=CHANCES)) | {"id": IDS}],
    "a loss for each batch": [by_field(batches(4, label=LABELS, prob=BOTH)) | {"loss": [0.1] * 12}],
}


@pytest.mark.parametrize("form", DUMPS)
def test_dumps_and_batches_are_concatenated(form):
    table = table_from_data(*parse_pickle(b"".join(map(pickle.dumps, DUMPS[form]))))
    np.testing.assert_array_equal(table.numbers(table.find("label")), LABELS)
    np.testing.assert_array_equal(table.numbers(table.find("prob", "prob_1")), CHANCES)


def test_a_list_with_an_array_for_each_sample_is_not_taken_for_batches():
    one_hot = {"label": list(np.eye(2)[LABELS]), "prob": list(BOTH)}
    targets = {"id": IDS, "label": list(BOTH > 0.2), "prob": list(BOTH / 2)}
    for data in (one_hot, targets):
        assert len(table_from_data(data).lines) == 48


def test_what_may_be_batches_or_targets_and_unlike_dumps_are_refused():
    with pytest.raises(InputError, match=r"12 arrays of 4 values .* batches, or samples"):
        table_from_data(by_field(batches(4, label=LABELS, prob=CHANCES)))
    with pytest.raises(InputError, match="2 dumps, which are not parts of one table"):
        table_from_data(LABELS, CHANCES)
    with pytest.raises(InputError, match="damaged"):
        parse_pickle(pickle.dumps(records()) + pickle.dumps(records())[:-9])
