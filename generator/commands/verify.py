"""`mmagen verify`: holds the catalog against the user's own tools."""

from __future__ import annotations

import json
from argparse import Namespace
from pathlib import Path

import intrinsics
from emitters.job import Job
from generator.commands.choice import load_catalog
from generator.console import printable
from generator.ownership import RECORDING, require_apart, require_writable
from generator.tools import ToolError, find_beside_llc, find_llc, find_program, find_ptxas, identify
from generator.verify import llvm, mlir, ptxas, spirv
from generator.verify.assembler import Assembler
from generator.verify.compiler import Compiler
from generator.verify.findings import Outcome
from generator.verify.pool import Pool
from intrinsics import Catalog

# The flags that only some tools take.
FLAGS = {
    "ptxas": {"ptxas", "quick", "target"},
    "llvm": {"llc", "stock", "full", "quick", "target"},
    "mlir": {"mlir_opt", "target"},
    "spirv": {"llc", "spirv_val", "llvm_spirv", "target"},
    "gpu": {"ptxas", "record", "force", "nvcc", "clang", "llc", "stock"},
}


def _inside(path: str, name: str) -> str:
    """A folder stands for the tool in it."""
    return str(Path(path, name).absolute()) if Path(path).is_dir() else path


class _Verification:
    """One method for each tool."""

    def __init__(self, catalog: Catalog, arguments: Namespace) -> None:
        self.catalog, self.arguments = catalog, arguments
        isa, self.version = (
            catalog.isa_of(arguments.target),
            catalog.version(arguments.ptx, arguments.cuda),
        )
        self.pairs = isa.select(arguments.target, self.version)
        if arguments.target and not self.version:  # a tool seldom knows the newest version
            self.pairs = isa.pairs([isa.target(arguments.target).name])
        self.wanted = catalog.predicate("true" if arguments.where is None else arguments.where)
        self.pool, self.timeout = Pool(arguments.jobs), arguments.timeout
        self.release = catalog.release(max(catalog.releases))

    def assemblers(self) -> list[Assembler]:
        paths = (_inside(path, "ptxas") for path in self.arguments.ptxas)
        tools = [identify(path, "release", "ptxas", self.timeout) for path in paths]
        return [Assembler(tool, self.timeout) for tool in tools or find_ptxas()]

    def compilers(self) -> list[Compiler]:
        paths = (_inside(path, "llc") for path in self.arguments.llc)
        tools = [identify(path, "LLVM version", "llc", self.timeout) for path in paths]
        return [Compiler(tool, self.timeout) for tool in tools or [find_llc(self.release.number)]]

    def job(self, isa: str) -> Job:
        flags = self.arguments
        return Job(self.catalog, self.release, False, flags.target, self.version, flags.where).only(
            isa
        )

    def ptxas(self) -> list[Outcome]:
        choice = self.job("ptx").truth, self.pairs, self.wanted, self.pool
        return [
            ptxas.verify(each, *choice, quick=self.arguments.quick) for each in self.assemblers()
        ]

    def llvm(self) -> list[Outcome]:
        flags = self.arguments
        depth = "quick" if flags.quick else "full" if flags.full else "usual"
        isas = dict.fromkeys(
            f.isa for f in self.catalog if f.intrinsics and self.wanted(f.attributes)
        )
        chosen = flags.target or self.version
        grids = [
            self.pairs if chosen else isa.pairs()
            for isa in isas
            if not chosen or isa is self.pairs.isa
        ]
        if not grids:
            raise intrinsics.Error("no form with an intrinsic matches")
        return [
            llvm.verify(
                each,
                self.catalog.only(pairs.isa),
                pairs,
                self.wanted,
                self.pool,
                depth=depth,
                stock=flags.stock,
            )
            for each in self.compilers()
            for pairs in grids
        ]

    def mlir(self) -> list[Outcome]:
        flags = self.arguments
        given = flags.mlir_opt and _inside(flags.mlir_opt, "mlir-opt")
        tool = find_beside_llc("mlir-opt", given, self.release.number)
        return [mlir.verify(tool, self.job("ptx"), self.pool, self.timeout)]

    def spirv(self) -> list[Outcome]:
        flags = self.arguments
        validator = (
            Path(flags.spirv_val) if flags.spirv_val else find_program("spirv-val", "spirv-tools")
        )
        translator = (
            Path(flags.llvm_spirv)
            if flags.llvm_spirv
            else find_program("llvm-spirv-19", "llvm-spirv-19")
        )
        if not validator:
            raise ToolError("found no spirv-val; pass --spirv-val or run 'make tools'")
        if not (job := self.job("spirv")).catalog:
            raise intrinsics.Error("no form matches")
        return [
            spirv.verify(each.tool, validator, translator, job, self.pool, self.timeout)
            for each in self.compilers()
        ]

    def gpu(self) -> list[Outcome]:
        from generator.verify.gpu.device import Device

        flags = self.arguments
        if flags.record:
            require_apart("--record", Path(flags.record), self.catalog.inputs, "an input")
            require_writable(Path(flags.record), RECORDING, force=flags.force)
        device = Device(self.timeout)
        try:
            from generator.verify.gpu.compilers import Compilers
            from generator.verify.gpu.run import verify
        except ImportError as error:
            raise ToolError(f"{error.name} is missing; install '.[gpu]'") from None
        if flags.llc[1:]:
            raise intrinsics.Error("'verify gpu' takes one --llc")
        compilers = Compilers(
            nvcc=flags.nvcc and _inside(flags.nvcc, "nvcc"),
            clang=flags.clang and _inside(flags.clang, "clang"),
            llc=_inside(flags.llc[0], "llc") if flags.llc else None,
            stock=flags.stock,
        )
        choice = self.assemblers()[0], self.job("ptx"), self.wanted, self.pool
        return [verify(device, *choice, record=flags.record, compilers=compilers)]


def run(arguments: Namespace) -> int:
    for flag in sorted(set().union(*FLAGS.values()) - FLAGS[arguments.tool]):
        if getattr(arguments, flag):
            name = flag.replace("_", "-")
            raise intrinsics.Error(f"--{name} does not go with 'verify {arguments.tool}'")
    verification = _Verification(load_catalog(arguments), arguments)
    outcomes: list[Outcome] = getattr(verification, arguments.tool)()
    if arguments.format == "json":
        print(json.dumps([each.as_data() for each in outcomes], indent=1))
    else:
        print(printable("\n\n".join(each.as_text() for each in outcomes)))
    return int(any(each.disagreements for each in outcomes))
