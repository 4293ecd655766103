"""Finds the compilers that `verify gpu` sends its programs through."""

from __future__ import annotations

import shutil
from dataclasses import dataclass

from intrinsics import Error
from intrinsics.model.isa import Pair, version_key
from intrinsics.model.selection import resolve_toolkit
from mmagen.emitters.common.job import Job
from mmagen.toolchain.assembler import Assembler
from mmagen.toolchain.tools import ToolError, find_llc, identify
from mmagen.verify.gpu.routes import Route, clang_route, ir_routes, nvcc_route


@dataclass(frozen=True)
class Compilers:
    """The paths that the user gave. None means to look for the tool, and to do without it."""

    nvcc: str | None = None
    clang: str | None = None
    llc: str | None = None
    stock: bool = False  # the given llc is a stock one, as is any that has to be looked for

    def find_routes(
        self, job: Job, assembler: Assembler, pair: Pair
    ) -> tuple[list[Route], list[str]]:
        """Return the routes that work here, and a note on each that does not."""
        routes, notes = [], []
        for subject, given, build in (
            ("the header through nvcc", self.nvcc, self._through_nvcc),
            ("the header through clang", self.clang, self._through_clang),
            ("IR through opt and llc", self.llc, self._through_llc),
        ):
            try:
                found = build(job, assembler, pair)
                # An empty program shows, for one, that nvcc has no host compiler.
                assembler.binary(found[0].compile([], assembler.timeout), pair[0])
                routes += found
            except Error as error:
                if given:
                    raise
                notes.append(f"did not run {subject}: {error}")
        return routes, notes

    def _through_nvcc(self, job: Job, assembler: Assembler, pair: Pair) -> list[Route]:
        beside = shutil.which("nvcc", path=assembler.tool.path.parent)
        path = self.nvcc or beside or shutil.which("nvcc")
        if not path:
            raise ToolError("found no nvcc; pass --nvcc or run 'make tools'")
        nvcc = identify(path, "release", "nvcc")
        version = resolve_toolkit(job.isa, nvcc.release)
        return [nvcc_route(nvcc, job, (pair[0], version))]

    def _through_clang(self, job: Job, assembler: Assembler, pair: Pair) -> list[Route]:
        path = self.clang or find_llc(job.release.number).path.with_name("clang")
        clang = identify(path, "clang version", "clang")
        return [clang_route(clang, job, _newest_known_to_llvm(job, pair))]

    def _through_llc(self, job: Job, assembler: Assembler, pair: Pair) -> list[Route]:
        number = job.release.number
        llc = identify(self.llc, "LLVM version", "llc") if self.llc else find_llc(number)
        opt = identify(llc.path.resolve().with_name("opt"), "LLVM version", "opt")
        known = _newest_known_to_llvm(job, pair)
        return ir_routes(opt, llc, job, known, stock=self.stock or not self.llc)


def _newest_known_to_llvm(job: Job, pair: Pair) -> Pair:
    """Return the same target with the newest version, up to the pair's, that the release knows."""
    for known in reversed(list(job.release.known)):
        if known[0] == pair[0] and version_key(known[1]) <= version_key(pair[1]):
            return known
    raise ToolError(f"LLVM {job.release.number} does not know {pair[0]}")
