"""The server computes likely views only while it is idle, and they are those that clicks need."""

import threading
from unittest.mock import patch

from pathforge_core.comparison import standings
from pathforge_dashboard.server import hosting
from pathforge_dashboard.server.lookahead import Lookahead
from tests.builders import small_project
from tests.pages import serve, visit


def test_a_step_waits_for_the_page_and_runs_once():
    lookahead, events, done = Lookahead(), [], threading.Semaphore(0)
    lookahead.start()
    for number in range(2):
        with lookahead.paused():
            lookahead.offer({"same": lambda: events.append("step"), number: done.release})
            assert not done.acquire(timeout=0.5)
            events.append("page")
        assert done.acquire(timeout=30)
    lookahead.close()
    assert events == ["page", "step", "page"]


def test_the_usual_k_and_metrics_need_no_bootstrap_after_the_steps(tmp_path):
    small_project(tmp_path)
    serve(tmp_path)
    with patch.object(hosting.current().lookahead, "offer") as offer:
        visit()
    for step in offer.call_args.args[0].values():
        step()
    with patch.object(standings, "compare", wraps=standings.compare) as comparing:
        visit(k="3"), visit(metric="hit")
        assert not comparing.called
        visit(k="2")
        assert comparing.called
