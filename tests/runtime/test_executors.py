"""What a script run waits for, and what the background threads keep."""

import gc
import threading
import weakref
from concurrent.futures import wait
from unittest.mock import Mock

import pytest

from pathforge_core.runtime import cache, executors
from pathforge_core.runtime.background import Background
from pathforge_core.runtime.executors import BackgroundExecutor


@pytest.fixture
def background(monkeypatch):
    monkeypatch.setattr(executors, "WAIT_SECONDS", 60)
    yield (started := Background(lambda: None))
    started.close()


def test_a_look_up_computes_nothing_and_finds_what_is_on_disk():
    calls = []
    double = cache.stored(lambda number: calls.append(number) or 2 * number)
    assert (cache.peek(double, 4), cache.is_cached(double, 4), calls) == (None, False, [])
    double(4)
    cache.forget_all()
    assert (cache.peek(double, 4), calls) == (8, [4])


def test_many_jobs_are_not_waited_for_and_do_not_hold_up_a_single_one(background):
    release = threading.Event()
    slow, quick = cache.cached(lambda _: release.wait(60)), cache.cached(lambda number: -number)
    executor, calls = BackgroundExecutor(background), [(number,) for number in range(2000)]
    assert executor.each(slow, calls) == [None] * 2000
    assert executor.one(quick, 1) == -1
    assert not any(future.done() for future in executor.in_bulk)
    release.set()
    wait(executor.in_bulk, 60)
    background.close()  # It takes no more jobs, and a rerun needs none.
    assert BackgroundExecutor(background).each(slow, calls) == [True] * 2000


def test_a_future_does_not_keep_an_evicted_result_alive(background):
    class Result:
        pass

    release = threading.Event()
    make = cache.cached(lambda _: release.wait(60) and Result())
    executor = BackgroundExecutor(background, seconds_left=0)
    assert executor.one(make, 1) is None
    release.set()
    assert len(wait(executor.single, 60).done) == 1
    result = weakref.ref(executor.one(make, 1))
    cache.forget_all()
    gc.collect()
    assert result() is None


def test_a_refusal_is_raised_and_is_not_retried_as_a_failure(background):
    @cache.cached
    def refuse(_):
        raise cache.RefusalError("Unclear")

    executor = BackgroundExecutor(background)
    with pytest.raises(cache.RefusalError, match="Unclear"):
        executor.one(refuse, 1)
    assert not executor.failed


def test_a_function_that_was_slow_twice_is_no_longer_waited_for(background, monkeypatch):
    now = [0.0]
    monkeypatch.setattr("pathforge_core.runtime.background.time", Mock(monotonic=lambda: now[0]))
    monkeypatch.setattr(executors, "wait", waited := Mock(side_effect=lambda jobs, _: wait(jobs)))

    @cache.cached
    def slow(number):
        now[0] += 100
        return number

    assert [BackgroundExecutor(background).one(slow, number) for number in (1, 2)] == [1, 2]
    BackgroundExecutor(background).one(slow, 3)
    assert waited.call_count == 2
