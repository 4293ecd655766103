"""`mmagen report`: the catalog as one HTML page."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from intrinsics.loader.pipeline import Focus
from mmagen.commands.shared import flags
from mmagen.commands.shared.choice import chosen_job
from mmagen.emitters.views import report
from mmagen.io.files import differs, replace_all
from mmagen.io.ownership import require_apart


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_defs(parser)
    parser.add_argument(
        "-o", "--output", default="report.html", metavar="FILE", help="default: %(default)s"
    )
    flags.add_target(parser)
    flags.add_where(parser)
    flags.add_llvm(parser)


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
