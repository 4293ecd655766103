"""An LLVM source tree: where its files lie, its version, and what splicing makes of it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from intrinsics import Error
from mmagen.emitters.common.job import Job
from mmagen.emitters.nvptx import instructions, intrinsics
from mmagen.emitters.nvptx.instructions import MEMORY_PATH, RECORDS_PATH
from mmagen.emitters.nvptx.intrinsics import PATH as INTRINSICS_PATH
from mmagen.splice import lowering, tablegen

INTRINSICS = "include/llvm/IR/IntrinsicsNVVM.td"
INSTRUCTIONS = "lib/Target/NVPTX/NVPTXIntrinsics.td"
LOWERING = "lib/Target/NVPTX/NVPTXISelLowering.cpp"
HOSTS = (INTRINSICS, INSTRUCTIONS, LOWERING)
TABLE_HOSTS = {INTRINSICS_PATH: INTRINSICS, RECORDS_PATH: INSTRUCTIONS, MEMORY_PATH: LOWERING}
TESTS = "test/CodeGen/NVPTX/mmagen"
VERSION_FILES = ("../cmake/Modules/LLVMVersion.cmake", "CMakeLists.txt")


@dataclass(frozen=True)
class Tree:
    root: Path  # the `llvm` folder

    @classmethod
    def find(cls, path: Path) -> Tree:
        root = path / "llvm" if (path / "llvm" / INTRINSICS).is_file() else path
        for name in HOSTS:
            if not (root / name).is_file():
                raise Error(f"{path} is not an LLVM source tree: it has no {name}")
        return cls(root)

    def read_version(self) -> int:
        for path in (self.root / name for name in VERSION_FILES):
            if path.is_file():
                found = re.search(
                    rb"set\s*\(\s*LLVM_VERSION_MAJOR\s+(\d+)", path.read_bytes(), re.I
                )
                if found:
                    return int(found[1])
        raise Error(f"cannot tell which LLVM version {self.root} is; say it with --llvm N")

    def _edit_file(self, name: str, edit: Callable[[str, str], str]) -> dict[Path, bytes]:
        path = self.root / name
        text = path.read_bytes().decode("latin-1")  # any bytes survive the round trip
        try:
            return {path: edit(text, "\r\n" if "\r\n" in text else "\n").encode("latin-1")}
        except tablegen.Unrecognised as error:
            line = text.count("\n", 0, error.offset) + 1
            raise Error(f"{path}:{line}: {error}; the tree is unchanged") from None

    def locate_tables(self) -> dict[str, Path]:
        """Return where each generated table goes: beside the file that includes it."""
        return {
            table: (self.root / host).with_name(PurePosixPath(table).name)
            for table, host in TABLE_HOSTS.items()
        }

    def plan_files(self, job: Job, *, force: bool) -> dict[Path, bytes]:
        """Return the tables, and then the files that include them, so that no include dangles."""
        tables, paths = intrinsics.emit(job) | instructions.emit(job), self.locate_tables()
        covered = set(lowering.LABEL.findall(tables[MEMORY_PATH]))

        def edit_records(anchor: str, include: str, text: str, newline: str) -> str:
            edited = tablegen.splice_records(text, anchor, include, newline)
            if not force:
                tablegen.require_upstream_only(text, job.release.hand_written)
            return edited

        def edit_cases(text: str, newline: str) -> str:
            return lowering.splice_cases(text, covered, paths[MEMORY_PATH].name, newline)

        header, records = f"llvm/IR/{paths[INTRINSICS_PATH].name}", paths[RECORDS_PATH].name
        files = {path: tables[table].encode() for table, path in paths.items()}
        files |= self._edit_file(INTRINSICS, partial(edit_records, "NVVM_WMMA_LD", header))
        files |= self._edit_file(INSTRUCTIONS, partial(edit_records, "MMA_PAT", records))
        return files | self._edit_file(LOWERING, edit_cases)
