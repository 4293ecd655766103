"""The flags that choose forms, as a job for the emitters."""

from __future__ import annotations

from argparse import Namespace

import intrinsics
from emitters.job import Job


def chosen_job(arguments: Namespace, *, stock: bool = False) -> Job:
    catalog = intrinsics.load(arguments.defs)
    return Job(
        catalog,
        catalog.release(arguments.llvm),
        stock=stock,
        target=None if arguments.target is None else catalog.isa.target(arguments.target).name,
        version=catalog.version(arguments.ptx, arguments.cuda),
        where=arguments.where,
    )
