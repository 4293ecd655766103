"""`mmagen verify`: holds the catalog against the user's own llc or ptxas."""

from __future__ import annotations

import json
from argparse import Namespace
from pathlib import Path

import intrinsics
from generator.console import printable
from generator.tools import find_llc, find_ptxas, identify
from generator.verify import llvm, ptxas
from generator.verify.assembler import Assembler
from generator.verify.compiler import Compiler
from generator.verify.pool import Pool


def _inside(path: str, name: str) -> str:
    """A folder stands for the tool in it."""
    return str(Path(path, name).absolute()) if Path(path).is_dir() else path


def run(arguments: Namespace) -> int:
    strays = ("ptxas",) if arguments.tool == "llvm" else ("llc", "stock", "full")
    for flag in strays:
        if getattr(arguments, flag):
            raise intrinsics.Error(f"--{flag} does not go with 'verify {arguments.tool}'")
    catalog = intrinsics.load(arguments.defs)
    isa, version = catalog.isa, catalog.version(arguments.ptx, arguments.cuda)
    pairs = isa.select(arguments.target, version)
    if arguments.target and not version:  # a tool seldom knows the newest version
        pairs = isa.pairs([isa.target(arguments.target).name])
    wanted = catalog.predicate("true" if arguments.where is None else arguments.where)
    pool, timeout = Pool(arguments.jobs), arguments.timeout
    if arguments.tool == "ptxas":
        tools = [
            identify(_inside(p, "ptxas"), "release", "ptxas", timeout) for p in arguments.ptxas
        ]
        outcomes = [
            ptxas.verify(
                Assembler(tool, timeout), catalog, pairs, wanted, pool, quick=arguments.quick
            )
            for tool in tools or find_ptxas()
        ]
    else:
        tools = [identify(_inside(p, "llc"), "LLVM version", "llc", timeout) for p in arguments.llc]
        depth = "quick" if arguments.quick else "full" if arguments.full else "usual"
        outcomes = [
            llvm.verify(
                Compiler(tool, timeout),
                catalog,
                pairs,
                wanted,
                pool,
                depth=depth,
                stock=arguments.stock,
            )
            for tool in tools or [find_llc(max(catalog.releases))]
        ]
    if arguments.format == "json":
        print(json.dumps([each.as_data() for each in outcomes], indent=1))
    else:
        print(printable("\n\n".join(each.as_text() for each in outcomes)))
    return int(any(each.disagreements for each in outcomes))
