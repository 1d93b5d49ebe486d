"""The public Python API, a thin and stable layer over the rest of the package.

``open_project``, ``Project`` and ``Run`` must keep working in every later release. The
examples use the project that ``pathforge-dashboard demo demo`` writes, opened as ``project =
open_project("demo/config.yaml")``. docs/reference/python.md has more.
"""

from pathforge_core.api.opening import open_project
from pathforge_core.api.project import Project
from pathforge_core.api.run import Run

__all__ = ["Project", "Run", "open_project"]
