"""Turns the flags that choose definitions and forms into a catalog, a job or an auditor."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterable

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


def read_selections(catalog: Catalog, arguments: Namespace) -> dict[str, Selection]:
    """Return one for each --target, by the user's name for it, or else one without a target."""
    targets = arguments.target or [None]
    found = {}
    for target in targets:
        selection = catalog.select(target, None, None)
        # Among several targets, a version counts only for those that have versions.
        if len(targets) == 1 or selection.isa.has_versions:
            selection = catalog.select(target, arguments.ptx, arguments.cuda)
        found[target or ""] = selection
    return found


def build_job(
    catalog: Catalog, selections: Iterable[Selection], arguments: Namespace, *, stock: bool = False
) -> Job:
    release = catalog.find_release(arguments.llvm)
    first, *others = dict.fromkeys(selections)
    for selection in (first, *others):
        asked = selection.all_pairs
        if stock and asked and not asked & release.list_known_pairs(selection.isa):
            version = selection.version and f"PTX {selection.version}"
            choice = " with ".join(filter(None, [selection.target, version]))
            raise Error(f"stock LLVM {release.number} does not know {choice}")
    changed = catalog.for_release(release)
    job = Job(changed, release, first, arguments.where, stock, tuple(others), unchanged=catalog)
    if not job.catalog:
        warn("no form matches")
    return job
