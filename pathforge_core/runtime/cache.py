"""One bounded store of computed values, shared by every thread and so by every visitor."""

import threading
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

from cachetools import LRUCache, cached
from cachetools.keys import hashkey

from pathforge_core.model.problem import InputError, Problem

BUDGET_BYTES = 512 * 2**20
_SMALL_VALUE_BYTES = 4096

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


def _weight(value: Any) -> int:
    """Trust a value's ``nbytes``. None may push out more than three quarters of the store."""
    if hasattr(value, "memory_usage"):
        size = 4 * int(value.memory_usage().sum())
    elif isinstance(value, list | dict):
        size = 500 * len(value)
    else:
        size = getattr(value, "nbytes", 0)
    return min(_SMALL_VALUE_BYTES + size, BUDGET_BYTES * 3 // 4)


_store: LRUCache[Any, Any] = LRUCache(BUDGET_BYTES, getsizeof=_weight)
_guard = threading.Condition()


def remembered(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """Keep a function's results, and its refusals, until the store needs the room.

    Callers with the same arguments wait for one computation. They share its result, so they
    must not change it.
    """

    @cached(_store, key=partial(hashkey, function), condition=_guard)
    def attempt(*args: Any, **kwargs: Any) -> Value | Problem:
        try:
            return function(*args, **kwargs)
        except InputError as error:
            return error.problem

    @wraps(function)
    def recall(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        result = attempt(*args, **kwargs)
        if isinstance(result, Problem):
            raise InputError(result)
        return result

    return recall


def forget_all() -> None:
    with _guard:
        _store.clear()
