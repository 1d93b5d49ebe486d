"""A plankton season as a choice of its own, and its counts under the Thresholds page's choices."""

import re

import pandas as pd
import pytest

from pathforge_core.confidence import packing
from pathforge_core.confidence.threshold_config import Imported
from tests import pages, seasons
from tests.builders import write_classifier, write_table
from tests.pages import answer, serve, tables, visit, words
from tests.problems import codes_in

GROUPS = {"Alpha": "A", "Alpha_long": "A", "Beta": "B"}


@pytest.fixture
def scores(tmp_path):
    found = pd.concat(seasons.write_season(tmp_path / "r").values())
    write_table(tmp_path / "map.csv", [["class", "genus"], *GROUPS.items()])
    return found


def accepted(scores, thresholds):
    top = scores.idxmax(axis=1)
    return top[scores.max(axis=1) >= top.map(thresholds)].value_counts().to_dict()


def counted(page):
    found = tables(page)[-1].set_index("Class")["With thresholds"]
    return found.drop("Unclassified").to_dict()


def test_counts_follow_thresholds_on_groups_with_their_overrides(scores, tmp_path):
    serve(tmp_path / "r", class_map=tmp_path / "map.csv")
    link = {"rule": "flat", "flat": "0.8", "set": "B:0.55"}
    expected = accepted(scores.T.groupby(GROUPS).sum().T, {"A": 0.8, "B": 0.55})
    assert counted(visit("counts", cut="page", **link)) == expected
    assert f"accept {sum(expected.values())} of" in answer(visit("thresholds", **link))


@pytest.mark.parametrize("is_grouped", [False, True])
def test_counts_apply_imported_thresholds_unless_told_otherwise(scores, tmp_path, is_grouped):
    serve(tmp_path / "r", class_map=tmp_path / "map.csv" if is_grouped else None)
    thresholds = {"Alpha": 0.9, "Alpha_long": 0.6, "Beta": 0.7}
    link = {"rule": "imported", "imported": packing.pack(Imported(tuple(thresholds.items())))}
    expected = pd.Series(accepted(scores, thresholds))
    page = visit("counts", **link)
    assert counted(page) == (expected.groupby(GROUPS).sum() if is_grouped else expected).to_dict()
    assert "with no thresholds" in words(visit("counts", cut="own", **link))


def test_counts_neither_offer_nor_announce_a_subgroup(scores, tmp_path):
    serve(tmp_path / "r")
    link = {"slice": "bin:D20240504T010000_IFCB9"}
    assert "subgroup" in codes_in(words(visit("thresholds", **link)))
    page = visit("counts", **link)
    assert "subgroup" not in codes_in(words(page))
    assert not page.sidebar.multiselect
    assert f"{len(scores)} particles" in words(page)


def test_a_season_is_not_listed_among_other_classifiers(scores, tmp_path):
    write_classifier(tmp_path / "r" / "p.csv")
    series = serve(tmp_path / "r").catalog.series[0]

    def shown(page):
        links = pages.links(page.sidebar)
        return page.sidebar.selectbox[0].value, "Counts" in links

    assert shown(visit()) == ("classification", False)
    assert len(tables(visit())[0]) == 1
    assert shown(visit("counts")) == shown(visit("thresholds", run=series.id)) == ("plankton", True)
    older_link = visit("thresholds", task="classification", run=series.id)
    assert re.search(f"of {len(scores)} ", answer(older_link))


def test_an_older_link_finds_a_season_by_its_task(scores, tmp_path):
    serve(tmp_path / "r")
    assert "does not exist" not in words(visit("counts", task="classification"))
