"""Retake the manual's pictures from the demo: ``make pictures``."""

import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from pathforge_core import open_project
from pathforge_core.demo.project import write_demo
from tests.browser.driver import idle, launch, served
from tests.conftest import REPOSITORY


def addresses(config):
    runs = open_project(config).table("precision_at_5")["run"]
    return {
        "runs": "",
        "gallery": "queries",
        "compare": f"compare?run={runs[0]}&run={runs[8]}",
        "confusion": "confusion?label=muscle&predicted=stroma",
        "table": "table?task=classification&tasks=one&metric=auroc&level=patient&pool=folds",
    }


def main():
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        (folder := Path(scratch, "demo")).mkdir()
        with served(config := write_demo(folder)) as server:
            page = launch(playwright).new_page(viewport={"width": 1280, "height": 800})
            for name, address in addresses(config).items():
                page.goto(f"{server.url}/{address}")
                idle(page)
                page.wait_for_load_state("networkidle")
                idle(page)
                picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
                picture = picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=2)
                picture.save(REPOSITORY / "docs" / "pictures" / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
