"""The links between the pages of the manual."""

import re

import pytest

from tests.conftest import REPOSITORY

MANUAL = sorted((REPOSITORY / "docs").rglob("*.md"))


def links(page):
    targets = re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text())
    parts = (target.partition("#") for target in targets)
    return [((page.parent / path).resolve() if path else page, name) for path, _, name in parts]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*MANUAL, *sorted(REPOSITORY.glob("*.md"))], ids=lambda x: x.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file)


def test_the_readme_lists_every_page():
    assert set(MANUAL) <= {file for file, _ in links(REPOSITORY / "README.md")}
