"""Runs many calls of a tool on all cores, and shows how far they are."""

from __future__ import annotations

import math
import os
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
LOG_INTERVAL = 10  # seconds between lines, where stderr is no terminal


@dataclass(frozen=True)
class Pool:
    jobs: float | None = None

    def map(
        self, title: str, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        """Return `work` of each item, in order. The first exception ends the whole run."""
        terminal, shown = sys.stderr.isatty(), time.monotonic()
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        executor = ThreadPoolExecutor(math.ceil(self.jobs or cores or 1))
        try:
            futures = [executor.submit(work, item) for item in items]
            for done, future in enumerate(as_completed(futures), 1):
                future.result()
                last = done == len(items)
                if last or time.monotonic() - shown > (0.1 if terminal else LOG_INTERVAL):
                    shown, end = time.monotonic(), "\r" if terminal and not last else "\n"
                    print(f"{title}: {done}/{len(items)}", end=end, file=sys.stderr)
            return [future.result() for future in futures]
        finally:
            executor.shutdown(cancel_futures=True)
