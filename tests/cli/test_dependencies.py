"""What is imported is declared, and ``metrics`` starts without the heavy libraries."""

import ast
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.builders import small_project
from tests.conftest import REPOSITORY

PRODUCT = ("app.py", "pages/*.py", "pathforge_core/**/*.py", "pathforge_dashboard/**/*.py")
TOOLS = ("tests/**/*.py", "benchmarks/**/*.py")
OURS = {"app", "pathforge_core", "pathforge_dashboard", "tests", "benchmarks"}

REQUIRED = (REPOSITORY / "requirements.txt").read_text().splitlines()
EXTRAS = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"][
    "optional-dependencies"
]
OPTIONAL = EXTRAS["dask"] + EXTRAS["figures"] + EXTRAS["slides"]


def imported(patterns):
    files = [file for pattern in patterns for file in REPOSITORY.glob(pattern)]
    modules = set()
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_bytes()))):
        if isinstance(node, ast.Import):
            modules.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            modules.add(node.module)
    return {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - OURS


@pytest.mark.parametrize(("patterns", "extra"), [(PRODUCT, OPTIONAL), (TOOLS, EXTRAS["dev"])])
def test_every_imported_package_is_declared(patterns, extra):
    declared = {canonicalize_name(Requirement(line).name) for line in REQUIRED + extra}
    modules, providers = imported(patterns), packages_distributions()
    assert "numpy" in modules
    assert [
        module
        for module in sorted(modules)
        if declared.isdisjoint(map(canonicalize_name, providers.get(module, [module])))
    ] == []


def test_every_requirement_has_a_lower_bound():
    assert [line for line in REQUIRED + OPTIONAL if ">=" not in line] == []


def test_every_requirement_is_pinned_within_its_range():
    lines = (REPOSITORY / "constraints.txt").read_text().splitlines()
    pins = {canonicalize_name(name): version for name, version in (x.split("==") for x in lines)}
    for requirement in map(Requirement, REQUIRED + OPTIONAL + EXTRAS["dev"]):
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier, requirement


def test_metrics_loads_no_heavy_library(tmp_path):
    small_project(tmp_path, "a")
    program = (
        "import sys; from pathforge_dashboard.cli import main; main(standalone_mode=False); "
        "print(sorted({'pandas', 'scipy', 'streamlit', 'joblib'} & sys.modules.keys()))"
    )
    command = [sys.executable, "-c", program, "metrics", tmp_path, "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=REPOSITORY, check=True)
    assert done.stdout.splitlines()[-1] == "[]"
