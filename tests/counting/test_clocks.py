"""Faulty ``.adc`` clocks. The right volume follows from the times that each file is made from."""

import numpy as np
import pytest

from tests.conftest import cli_json
from tests.seasons import counted, write_bin

NAME, LINES = "D20240504T010000_IFCB9", 1000
RUN, INHIBITED = 1200, 99.1
ML = (RUN - INHIBITED) / 240
TRIGGER_TIME, RUN_TIME, INHIBIT_TIME = 1, 22, 23
CLOCKS = [RUN_TIME, INHIBIT_TIME]
#: The lines, the columns, and what is written there.
FAULTS = {
    "offset": (np.s_[:], CLOCKS, lambda times: times + np.array([1200, 100])),
    "inhibit time of zero at the end": (np.s_[-300:], INHIBIT_TIME, lambda _: 0),
    "both clocks zero at the end": (np.s_[-5:], CLOCKS, lambda _: 0),
    "low last inhibit time": (-1, INHIBIT_TIME, lambda _: 3),
    "high last inhibit time": (-1, INHIBIT_TIME, lambda _: 1188),
    "low last run time": (-1, RUN_TIME, lambda _: 111),
    "high last run time": (-1, RUN_TIME, lambda _: 2300),
    "last times not numbers": (-1, CLOCKS, lambda _: np.nan),
}
BEYOND_REPAIR = {
    "inhibit time of zero throughout": (np.s_[:], INHIBIT_TIME, lambda _: 0),
    "inhibit clock set back": (np.s_[500:], INHIBIT_TIME, lambda times: times - 45),
    "inhibit clock set forward": (np.s_[500:], INHIBIT_TIME, lambda times: times + 45),
    "last line of zeros": (-1, [TRIGGER_TIME, *CLOCKS], lambda _: 0),
}


def counts_with(folder, fault, header=(RUN, INHIBITED)):
    scores = write_bin(folder, NAME, LINES - 1)
    lines = np.loadtxt(adc := folder / f"{NAME}.adc", delimiter=",")
    lines[:, RUN_TIME] = np.linspace(1, RUN, LINES)
    lines[:, TRIGGER_TIME] = lines[:, RUN_TIME] - 0.05
    lines[:, INHIBIT_TIME] = np.linspace(0, INHIBITED, LINES)
    rows, columns, change = fault
    lines[rows, columns] = change(lines[rows, columns])
    np.savetxt(adc, lines, "%.10g", ",")
    (folder / f"{NAME}.hdr").write_text("runTime: {}\ninhibitTime: {}\n".format(*header))
    (row,) = cli_json("counts", folder)
    assert row["per_ml"]["Beta"] == pytest.approx(counted(scores)["Beta"] / row["volume_ml"])
    return row


@pytest.mark.parametrize("fault", FAULTS | BEYOND_REPAIR)
def test_a_good_header_stands_against_a_faulty_clock(tmp_path, fault):
    row = counts_with(tmp_path, (FAULTS | BEYOND_REPAIR)[fault])
    assert (row["volume_ml"], row["flags"]) == (pytest.approx(ML), ["faulty .adc clock"])
    assert row["volume_from"] == ["header, checked" if fault in FAULTS else "header"]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_repaired_clock_stands_against_a_faulty_header(tmp_path, fault):
    row = counts_with(tmp_path, FAULTS[fault], header=(2400, 199.1))
    assert (row["volume_ml"], row["volume_from"]) == (pytest.approx(ML, abs=0.001), ["2% rule"])


@pytest.mark.parametrize(
    "fault", [(500, CLOCKS, lambda _: 9000), (-1, TRIGGER_TIME, lambda _: 9000)]
)
def test_a_stray_time_that_changes_nothing_is_not_flagged(tmp_path, fault):
    row = counts_with(tmp_path, fault)
    assert (row["volume_ml"], row["flags"]) == (pytest.approx(ML), [])
