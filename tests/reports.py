"""Reading what a report's file holds."""

import base64
import gzip
import html
import json
import re
from contextlib import contextmanager
from itertools import islice
from unittest.mock import patch

from pathforge_core.export.report import document
from pathforge_core.export.report.chapter import Chapter


def part_of(report, name):
    return re.search(f'<script id="{name}"[^>]*>(.*?)</script>', report, re.DOTALL)[1]


def data_of(report):
    return json.loads(gzip.decompress(base64.b64decode(part_of(report, "data"))))


def pictures_of(report):
    return json.loads(part_of(report, "pictures"))


def all_of(report):
    """Return everything but the scripts, with the packed data unpacked."""
    data = data_of(report)
    screens = (html.unescape(screen["html"]) for screen in data["screens"])
    rest = json.dumps(data, ensure_ascii=False), part_of(report, "pictures")
    return "\n".join([html.unescape(report.partition("<script")[0]), *screens, *rest])


def screen_of(report, page, **state):
    """Return the markup of the first screen of a page that has these parameters."""
    return next(
        html.unescape(screen["html"])
        for screen in data_of(report)["screens"]
        if screen["page"] == page and state.items() <= screen["state"].items()
    )


def galleries_of(report, page):
    positions = re.findall(r'data-gallery="(\d+)"', screen_of(report, page))
    given = (data_of(report)["galleries"][int(at)] for at in positions)
    return [data | json.loads(data["cards"]) for data in given]


@contextmanager
def only_the_first_screens_of(page):
    """Write reports with just one page, for its first run and metric, which is quicker."""
    jobs_of = document.jobs_of
    with (
        patch.object(Chapter, "pages", [page]),
        patch.object(document, "jobs_of", lambda chapter: islice(jobs_of(chapter), 1)),
    ):
        yield
