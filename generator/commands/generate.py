"""`mmagen generate`: writes the outputs."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path

import emitters
import intrinsics
from emitters.job import Job
from generator.files import OutputFolder
from intrinsics.errors import unknown_message


def _emitters(choices: list[str]) -> list[str]:
    names = [name.strip().lower() for choice in choices for name in choice.split(",")]
    for name in names:
        if name not in emitters.MODULES:
            raise intrinsics.Error(unknown_message("output", name, emitters.MODULES))
    return [name for name in emitters.MODULES if name in names or not names]


def run(arguments: Namespace) -> int:
    names = _emitters(arguments.emit)
    catalog = intrinsics.load(arguments.defs)
    job = Job(
        catalog,
        catalog.release(arguments.llvm),
        stock=arguments.stock,
        target=None if arguments.target is None else catalog.isa.target(arguments.target).name,
        version=catalog.version(arguments.ptx, arguments.cuda),
        where=arguments.where,
    )
    folder = OutputFolder(
        Path(arguments.output), {name: emitters.emit(name, job) for name in names}
    )
    changes = folder.update()
    unchanged = len(folder.contents) - len(changes.written)
    print(
        f"{arguments.output}: {len(job.catalog):,} forms; {len(changes.written)} files written, "
        f"{unchanged} unchanged, {len(changes.removed)} removed",
        file=sys.stderr,
    )
    return 0
