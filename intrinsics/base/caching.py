"""A cache that lives no longer than the catalog that it is about."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def cache_on_first_argument(function: Function) -> Function:
    """Like `functools.cache`, but the results are stored on the first argument, and die with it.

    `functools.cache` would keep every catalog that a program has ever loaded.
    """
    attribute = f"_results_of_{function.__module__}.{function.__qualname__}"

    @wraps(function)
    def look_up(owner: object, *others: object) -> object:
        results = vars(owner).setdefault(attribute, {})
        try:
            return results[others]
        except KeyError:
            result = results[others] = function(owner, *others)
            return result

    return cast(Function, look_up)
