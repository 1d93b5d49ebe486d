"""The request that follows when a visitor changes a page's metric or k."""

from dataclasses import replace

from pathforge_core.runtime.executors import BlockingExecutor
from pathforge_core.views.blocks.choices import Changes, Choices, as_state
from pathforge_core.views.pages import PAGES
from pathforge_core.views.shared.request import USUAL_K_VALUES, Request


def kept_selection(path: str, request: Request) -> Changes:
    """Return the changes that keep a page on its default runs when the metric or k changes.

    Combined folds still follow the ranking, as their ids depend on further parameters.
    """
    page = PAGES[path]
    if page.is_about_all_runs or page.alternative(request):
        return {}
    if request.ticked or request.has_combined_folds or request.is_selection_pending:
        return {}
    return {"run": request.selection.values, "pinned": "run"}


def likely_next(path: str, request: Request) -> list[Request]:
    """Return a page's request at the other usual values of k, and at any other usual metrics.

    They wait for their results, whatever the executor of ``request`` does.
    """
    metric, depth = request.metric, request.run_set.depth if request.task.has_k else 0
    metrics = [metric.at(k, metric.average) for k in USUAL_K_VALUES if k != metric.k and k <= depth]
    metrics += request.usual_others if PAGES[path].follows_metric else []
    run_set = replace(request.run_set, executor=BlockingExecutor())
    given = {**request.choices.given, **as_state(kept_selection(path, request))}
    return [replace(request, run_set=run_set, metric=x, choices=Choices(given)) for x in metrics]
