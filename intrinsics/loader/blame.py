"""Finds the overlay behind an error that shows in a shipped file."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache

from intrinsics.base.errors import Location, Problem
from intrinsics.base.nodes import Node, Record


def _locate_first_key(document: Node) -> Location:
    keys = document.entries() if isinstance(document, Record) else ()
    return next((key.at for key, _ in keys if key != "version"), document.at)


def blame_overlays(
    problems: Sequence[Problem],
    overlays: Sequence[Node],
    find_errors: Callable[[Sequence[Node]], set[Location]],
) -> None:
    """Give each problem in a shipped file its `cause`: the document with which it first appears.

    `find_errors` loads the shipped definitions with some overlays, and returns where that fails.
    """
    errors_with_first = cache(lambda count: find_errors(overlays[:count]))

    def count_needed(at: Location) -> int:
        # With all the overlays the error is known to appear, so that need not be tried.
        counts = range(len(overlays))
        return bisect_left(counts, True, key=lambda count: at in errors_with_first(count))

    for problem in problems:
        if problem.at.source.shipped and (count := count_needed(problem.at)):
            problem.cause = _locate_first_key(overlays[count - 1])
