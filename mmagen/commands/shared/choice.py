"""The flags that choose definitions and forms, as a catalog and as a job for the emitters."""

from __future__ import annotations

import re
import sys
from argparse import Namespace

import intrinsics
from intrinsics.audit.auditor import Auditor
from intrinsics.audit.judge import Judge
from intrinsics.loader.pipeline import Focus, load_part
from mmagen.emitters.common.job import Job
from mmagen.io.console import printable, read_stdin, warn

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


def chosen_auditor(arguments: Namespace, focus: Focus) -> Auditor:
    catalog = load_catalog(arguments, focus)
    judge = Judge(catalog, catalog.release(arguments.llvm))
    return Auditor(judge, arguments.target, catalog.version(arguments.ptx, arguments.cuda))


def thing(arguments: Namespace) -> str:
    text = " ".join(arguments.thing)
    if text == "-":
        text = read_stdin()
    if not re.sub(r"^\s*@\S+\s+", "", text).strip():
        raise intrinsics.Error("give a form id, an intrinsic name or an instruction")
    return text
