"""Patterns, and the rules that are written with them."""

import re
from itertools import product

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pathforge_core.formats.documents import parse_yaml
from pathforge_core.formats.layout_text import RuleInUse, layout_text
from pathforge_core.formats.path_pattern import path_pattern
from pathforge_core.formats.rule_documents import link_of, rule_from, rule_from_link
from pathforge_core.inference.patterns import Inferred, layout_of
from pathforge_core.model.rule import Rule

TEXT = st.text("ab_/", min_size=1, max_size=3)
GAPS = {"*": "([^/]*?)", "**": "(.*?)", "{x}": "([^/]+?)"}


@settings(max_examples=500)
@given(
    st.lists(st.tuples(st.sampled_from(list(GAPS)), TEXT), max_size=3), st.text("ab_/", max_size=9)
)
def test_a_pattern_matches_what_a_backtracking_expression_does(pieces, path):
    expression = "".join(GAPS[gap] + text for gap, text in pieces)
    found = path_pattern("".join(gap + text for gap, text in pieces)).settings(path)
    assert (found is None) == (re.fullmatch(expression, path) is None)


NAME = st.sampled_from(["a", "b", "a_b", "A", "07", "x{y}", "b*"])
FILE = st.tuples(NAME, NAME, st.sampled_from(["0", "1", "01"]))
BODY = st.sampled_from(
    [Rule(holds="predictions"), Rule(holds="predictions", label="y"), Rule(holds="nothing")]
)


@settings(max_examples=300)
@given(
    st.dictionaries(FILE, st.tuples(BODY, st.booleans()), max_size=12), st.sets(FILE, max_size=2)
)
def test_the_written_layout_says_of_each_file_what_was_inferred(found, unrelated):
    assume({str(file).lower() for file in unrelated}.isdisjoint(str(x).lower() for x in found))
    path = "{}/{}_fold{}.csv".format
    files = {
        path(*file): Inferred(
            rule,
            {"method": file[0], "cohort": file[1] if is_plain else "same", "fold": file[2][-1]},
            "{method}/{cohort}_fold{fold}.csv",
        )
        for file, (rule, is_plain) in found.items()
    }
    others = {path(*file) for file in unrelated}
    layout = layout_of(files, others)
    assert {name: layout.of(name)[:2] for name in files} == {
        name: x[:2] for name, x in files.items()
    }
    assert [name for name in others if layout.of(name).positions] == []


@given(
    st.lists(
        st.text(min_size=1).filter(lambda x: x.strip() not in ("", "~")), min_size=3, max_size=3
    )
)
def test_any_name_survives_the_file_and_the_link(names):
    entry = Rule(settings=((names[0], names[1]),), label=names[2])
    rule = Rule(match=("a",), scores=tuple(names), label=names[0], runs=(entry,), header=False)
    text = layout_text([RuleInUse(rule, ("a",), None)], {})
    assert rule_from(parse_yaml(text, as_text=True)["files"][0], []) == rule
    assert rule_from_link(link_of(rule)) == rule


def test_a_field_that_is_repeated_does_not_make_a_rule_for_each_method():
    template = "{cohort}/{method}/{cohort}.csv"
    files = {
        f"{task}/{method}/{name}.csv": Inferred(
            Rule(holds="predictions", label=task),
            {"cohort": f"{task}/{name}", "method": method},
            template,
        )
        for task, method, name in product(("msi", "os"), "abcde", ("test", "external"))
    }
    layout = layout_of(files, ())
    assert len(layout.rules) <= 4
    assert layout.of("os/later/test.csv").settings == {"cohort": "os/test", "method": "later"}
