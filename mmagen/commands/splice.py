"""`mmagen splice`: puts the generated tables and tests into an LLVM source tree."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from intrinsics.model.selection import Selection
from mmagen.commands.shared import flags
from mmagen.commands.shared.choice import load_catalog
from mmagen.commands.shared.outcome import report_stale, report_written
from mmagen.emitters.common.job import Job
from mmagen.emitters.nvptx import tests
from mmagen.io.files import differs, is_stream, keep_copy, lock_folder
from mmagen.io.manifest import MANIFEST
from mmagen.io.output_folder import OutputFolder
from mmagen.io.ownership import GENERATED, is_foreign, refuse_foreign
from mmagen.splice.rescue import DIGESTS, find_irreplaceable, format_digests
from mmagen.splice.tree import HOSTS, TESTS, Tree

REPLACED = (
    "the hand-written matrix tables are gone, with any changes of your own inside them; "
    "move those to an overlay for --defs"
)


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_defs(parser)
    parser.add_argument("tree", metavar="LLVM_TREE", help="llvm-project, or its llvm folder")
    flags.add_release(parser, None)
    flags.add_force(parser)


def run(arguments: Namespace) -> int:
    tree = Tree.find(Path(arguments.tree))
    catalog = load_catalog(arguments)
    release = catalog.find_release(arguments.llvm or tree.read_version())
    job = Job(catalog.keep_isa(catalog.isa), release, Selection(catalog.isa), stock=arguments.stock)
    with lock_folder(tree.root):
        files = tree.plan_files(job, force=arguments.force)
        tables = {path: files[path] for path in tree.locate_tables().values()}
        suite_files = tests.emit_for_tree(job)
        ours = {path.name: data for path, data in tables.items()}
        ours |= {name: text.encode() for name, text in suite_files.items()}
        outputs = {"tests": suite_files, "digests": {DIGESTS: format_digests(job.banner, ours)}}
        suite = OutputFolder(tree.root / TESTS, outputs, force=arguments.force)
        fresh = {path: data for path, data in files.items() if differs(path, data)}
        foreign = [path for path in tables if is_stream(path) or is_foreign(path, GENERATED)]
        planned = suite.find_changes().with_others(fresh, foreign)
        if arguments.check:
            return report_stale(planned, arguments)
        if not arguments.force:
            refuse_foreign(foreign)
        copies: dict[Path, bytes] = {}
        own_records = {suite.root / DIGESTS, suite.root / MANIFEST}
        at_risk = [path for path in (*planned.written, *planned.removed) if path not in own_records]
        for path in find_irreplaceable(at_risk, suite.root / DIGESTS):
            copies |= keep_copy(path)
        changes = suite.update({**copies, **fresh}).with_others(fresh, foreign)
    if any(tree.root / name in fresh for name in HOSTS):
        print(f"note: {REPLACED}", file=sys.stderr)
    for copy in copies:
        print(f"note: git could not restore the earlier text, so it is in {copy}", file=sys.stderr)
    place = f"{tree.root} (LLVM {release.number})"
    return report_written(place, changes, f"{len(job.catalog):,} forms")
