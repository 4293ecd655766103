"""What the commands that write files say afterwards."""

from __future__ import annotations

import shlex
import sys
from argparse import Namespace

from emitters.job import Job
from generator.files import Changes

SHOWN_FILES = 20


def report_written(place: str, job: Job, changes: Changes, size: str = "") -> int:
    size = size or f"{len(job.catalog):,} forms"
    done = f"{len(changes.written)} files written, {len(changes.removed)} removed"
    print(f"{place}: {size}; {done if changes else 'up to date'}", file=sys.stderr)
    return 0


def report_stale(changes: Changes, arguments: Namespace) -> int:
    if not changes:
        print("up to date", file=sys.stderr)
        return 0
    lines = [f"{'stale' if path.exists() else 'missing'}: {path}" for path in changes.written]
    lines += [f"left over: {path}" for path in changes.removed]
    print(*lines[:SHOWN_FILES], sep="\n")
    if lines[SHOWN_FILES:]:
        print(f"and {len(lines) - SHOWN_FILES} more")
    print("to fix this, run: mmagen", shlex.join(w for w in arguments.words if w != "--check"))
    return 1
