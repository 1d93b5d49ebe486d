"""Read, score and compare slide-retrieval runs and classifiers.

Only the names in ``__all__`` are public. They load on first use, so that commands which need no
tables or figures do not wait for pandas and Plotly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pathforge_core.model.problem import InputError

if TYPE_CHECKING:
    from pathforge_core import figures
    from pathforge_core.api import Project, Run, open_project

__all__ = ["InputError", "Project", "Run", "figures", "open_project"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name == "figures":
        return import_module(f"{__name__}.figures")
    return getattr(import_module(f"{__name__}.api"), name)


def __dir__() -> list[str]:
    return __all__
