"""The flags that choose definitions and forms, as a catalog and as a job for the emitters."""

from __future__ import annotations

import sys
from argparse import Namespace

import intrinsics
from emitters.job import Job
from generator.console import printable, warn
from intrinsics.loader.assemble import Focus, load_part

WHOLE = Focus()


def load_catalog(arguments: Namespace, focus: Focus = WHOLE) -> intrinsics.Catalog:
    """Return the catalog with the user's overlays, after showing the warnings about them."""
    catalog = load_part(arguments.defs, focus)
    for warning in catalog.warnings:
        print(printable(str(warning)), file=sys.stderr)
    return catalog


def chosen_job(arguments: Namespace, focus: Focus, *, stock: bool = False) -> Job:
    catalog = load_catalog(arguments, focus)
    isa, release = catalog.isa_of(arguments.target), catalog.release(arguments.llvm)
    version = catalog.version(arguments.ptx, arguments.cuda)
    target = None if arguments.target is None else isa.target(arguments.target, version).name
    asked = isa.pairs([target] if target else None, [version] if version else None)
    if stock and asked and not asked & release.known_in(isa):
        choice = " with ".join(filter(None, [target, version and f"PTX {version}"]))
        raise intrinsics.Error(f"stock LLVM {release.number} does not know {choice}")
    job = Job(catalog, release, stock, target, version, arguments.where)
    if not job.catalog:
        warn("no form matches")
    return job
