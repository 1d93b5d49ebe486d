"""What a comparison is asked for."""

from typing import NamedTuple

from pathforge_core.comparison.summary.axes import Axes
from pathforge_core.model.metric import Metric
from pathforge_core.model.options import Options
from pathforge_core.model.scope import Pairs
from pathforge_core.workspace.naming import Aliases


class TableSpec(NamedTuple):
    """The metrics of a comparison, and how its runs are arranged.

    Examples
    --------
    >>> table = compare(runs, TableSpec((AUROC,), where=(("cohort", "external"),)))
    >>> ranking = compare(runs, TableSpec((AUROC,), axes=None))
    """

    metrics: tuple[Metric, ...]
    #: With None, each run is a row, which goes by the run's id.
    axes: Axes | None = Axes()
    #: Of these, the operating point, the reference cohort and the subgroups count.
    options: Options = Options()
    #: The settings of the runs to show. A cut-off is still fitted among all of them.
    where: Pairs = ()
    aliases: Aliases = ()
    #: The result files that are not among the runs, each with the reason.
    omitted: Pairs = ()
