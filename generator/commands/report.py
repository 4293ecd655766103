"""`mmagen report`: the catalog as one HTML page."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path

from emitters import report
from generator.commands.choice import chosen_job
from generator.files import differs, replace_all
from generator.ownership import require_apart
from intrinsics.loader.assemble import Focus


def run(arguments: Namespace) -> int:
    job = chosen_job(arguments, Focus())
    path, page = Path(arguments.output), report.page(job).encode()
    if arguments.output == "-":
        sys.stdout.buffer.write(page)
        return 0
    require_apart("-o", path, job.truth.inputs, "an input")
    if differs(path, page):
        replace_all({path: page})
    print(f"{path}: {len(job.catalog):,} forms", file=sys.stderr)
    return 0
