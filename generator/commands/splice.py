"""`mmagen splice`: puts the generated tables and tests into an LLVM source tree."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path

import intrinsics
from emitters.job import Job
from emitters.nvptx import tests
from generator.commands.outcome import report_stale, report_written
from generator.files import Changes, OutputFolder, differs, locked
from generator.splice.tree import HOSTS, TESTS, Tree

REPLACED = (
    "the hand-written matrix tables are gone, with any changes of your own inside them; "
    "move those to an overlay for --defs"
)


def run(arguments: Namespace) -> int:
    tree = Tree.find(Path(arguments.tree))
    catalog = intrinsics.load(arguments.defs)
    job = Job(
        catalog.only(catalog.isa),
        catalog.release(arguments.llvm or tree.version()),
        stock=arguments.stock,
    )
    suite = OutputFolder(tree.root / TESTS, {"tests": tests.in_tree(job)})
    with locked(tree.root):
        fresh = {path: data for path, data in tree.spliced(job).items() if differs(path, data)}
        changes = suite.changes() if arguments.check else suite.update(fresh)
    if not arguments.check and any(tree.root / name in fresh for name in HOSTS):
        print(f"note: {REPLACED}", file=sys.stderr)
    changes = Changes([*fresh, *changes.written], changes.removed)
    if arguments.check:
        return report_stale(changes, arguments)
    return report_written(f"{tree.root} (LLVM {job.release.number})", job, changes)
