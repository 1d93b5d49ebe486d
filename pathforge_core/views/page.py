"""A page of the dashboard, as one value."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pathforge_core.model.task import Task
from pathforge_core.views.blocks.view import View
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.scored_run import ScoredRun

ViewFunction = Callable[[Request], View]


@dataclass(frozen=True)
class Page:
    """What the menu, the app, the report and the export need to know of a page.

    A task lists the paths of its pages, and ``pages/<path>.py`` draws a page's controls.

    Parameters
    ----------
    path : str
        Its address, which is the same for every task.
    section : str or None
        Its heading in the menu. Without one, it is reached only by links.
    icon : str
        The name of a Material icon.
    view : callable
        Computes it for runs that have a prediction for each sample.

    The other parameters are described where they are defined, below.

    Examples
    --------
    >>> Page("residuals", "Diagnose", "scatter_plot", residuals, opens_on_all_folds=True)
    """

    path: str
    section: Literal["Rank", "Diagnose", "Decide", "Inspect"] | None
    icon: str
    view: ViewFunction
    #: The view for runs with saved values only, and any for the page's modes (``mode_picks``).
    without_samples: ViewFunction | None = None
    modes: Mapping[str, ViewFunction] = field(default_factory=dict)
    #: Chooses a view that needs no selected run, if one is to take the place of all those above.
    alternative: Callable[[Request], ViewFunction | None] = lambda _: None
    #: Its name in a task's own words, if that is not its path.
    title: Callable[[Task], str] | None = None
    #: Whether it has anything to show of these runs. If not, the menu leaves it out.
    applies: Callable[[Sequence[ScoredRun]], bool] = lambda _: True
    #: Whether it is about the folder, and so opens under any task and without runs.
    is_about_folder: bool = False
    #: Whether it shows no selection of runs, and says by itself what is still to come.
    is_about_all_runs: bool = False
    #: Whether it opens on all the folds of a table's cell, rather than on the best of them.
    opens_on_all_folds: bool = False
    #: Whether it is about one metric, so that a report holds it for each of the usual ones.
    follows_metric: bool = False
    follows_operating_point: bool = False
    can_apply_thresholds: bool = False
    #: Whether a paper shows its figure for this run, if that is the best of a column.
    is_in_paper: Callable[[ScoredRun], bool] = lambda _: False
    #: The tabs that are known to show no id. A report with pseudonyms leaves out any other.
    tabs_without_ids: tuple[str, ...] = ()

    def title_for(self, task: Task) -> str:
        return self.title(task) if self.title else self.path.title()
