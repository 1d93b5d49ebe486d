import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

from pathforge_core.demo.store import create_demo
from pathforge_dashboard.cli import main
from tests.browser import launch

REPOSITORY = Path(__file__).parents[1]
SAMPLES = Path(os.environ.get("PATHFORGE_SAMPLES", REPOSITORY.parent / "shared" / "data"))

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


def unavailable(reason):
    """Skip on a developer's machine; in CI, everything must be there."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATHFORGE_DASHBOARD_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("PATHFORGE_DASHBOARD_TOKEN", raising=False)
        yield


@pytest.fixture(scope="session")
def samples():
    if not SAMPLES.is_dir():
        unavailable(f"The sample data is not at {SAMPLES}; set PATHFORGE_SAMPLES.")
    return SAMPLES


@pytest.fixture(scope="session")
def tissue(samples):
    return samples / "pathforge" / "tissue"


@pytest.fixture(scope="session")
def edge(samples):
    return samples / "pathforge" / "edge"


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's config."""
    return create_demo(tmp_path_factory.mktemp("demo") / "demo")


def cli(*arguments, exit_code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def cli_json(*arguments, exit_code=0):
    def refuse_constant(name):
        raise AssertionError(f"{name} is not strict JSON")

    printed = cli(*arguments, "--format", "json", exit_code=exit_code).stdout
    return json.loads(printed, parse_constant=refuse_constant)


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def fresh_page(chromium):
    """Open a URL in a browser that has seen nothing yet."""
    contexts = []

    def open_page(url, **context):
        contexts.append(chromium.new_context(viewport={"width": 1440, "height": 900}, **context))
        page = contexts[-1].new_page()
        page.requested = []
        page.on("request", lambda request: page.requested.append(request.url))
        page.response = page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
