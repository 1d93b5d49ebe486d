import fcntl
import gc
import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from pathforge_core.demo.store import create_demo
from pathforge_dashboard.cli import main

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
# The cache keeps millions of objects alive, which Python would search for cycles again and again.
gc.set_threshold(50_000, 20, 100)


def unavailable(reason):
    """Skip on a developer's machine; in CI, everything must be there."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def _own_surroundings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATHFORGE_DASHBOARD_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.delenv("PATHFORGE_DASHBOARD_TOKEN", raising=False)
        # AppTest would search every installed package for components, on each run of a page.
        patch.setattr("streamlit.components.v2.manifest_scanner.scan_component_manifests", list)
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
    """The demo's config. Workers share one, which no test may change."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "demo"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return folder / "config.yaml" if folder.exists() else create_demo(folder)


def cli(*arguments, exit_code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert exit_code in (None, result.exit_code), result.output
    return result


def cli_json(*arguments, exit_code=0):
    def refuse_constant(name):
        raise AssertionError(f"{name} is not strict JSON")

    printed = cli(*arguments, "--format", "json", exit_code=exit_code).stdout
    return json.loads(printed, parse_constant=refuse_constant)
