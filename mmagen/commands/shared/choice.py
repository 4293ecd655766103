"""Turns the flags that choose definitions and forms into a catalog, a job or an auditor."""

from __future__ import annotations

import sys
from argparse import Namespace

from intrinsics import Catalog, Error
from intrinsics.loader import pipeline
from intrinsics.model.selection import Selection
from mmagen.emitters.common.job import Job
from mmagen.io.console import make_printable, warn


def load_catalog(arguments: Namespace, *, lazily: bool = False) -> Catalog:
    """Return the catalog with the user's overlays, after showing the warnings about them.

    Loading lazily saves time for a command that may need only a few families.
    """
    catalog = pipeline.load_lazily(arguments.defs) if lazily else pipeline.load(arguments.defs)
    for warning in catalog.warnings:
        print(make_printable(str(warning)), file=sys.stderr)
    return catalog


def read_selection(catalog: Catalog, arguments: Namespace) -> Selection:
    return catalog.select(arguments.target, arguments.ptx, arguments.cuda)


def build_job(catalog: Catalog, arguments: Namespace, *, stock: bool = False) -> Job:
    selection, release = read_selection(catalog, arguments), catalog.find_release(arguments.llvm)
    asked = selection.all_pairs
    if stock and asked and not asked & release.list_known_pairs(selection.isa):
        version = selection.version and f"PTX {selection.version}"
        choice = " with ".join(filter(None, [selection.target, version]))
        raise Error(f"stock LLVM {release.number} does not know {choice}")
    job = Job(catalog.for_release(release), release, selection, arguments.where, stock)
    if not job.catalog:
        warn("no form matches")
    return job
