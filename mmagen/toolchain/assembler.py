"""Asks ptxas which instructions it takes."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from pathlib import Path

from intrinsics.model.isa import Pair
from mmagen.toolchain.pool import Pool
from mmagen.toolchain.tools import DEFAULT_TIMEOUT, Tool, ToolError, execute

HEAD = """\
.version {version}
.target {target}
.address_size 64
.visible .entry kernel() {{
.reg .b32 %r<300>; .reg .f32 %f<300>; .reg .b64 %rd<300>; .reg .f64 %fd<300>;
.reg .b16 %rs<300>; .reg .pred %p<300>;
"""
FIRST_LINE = HEAD.count("\n") + 1
REFUSED = 255
CRASHED = "crashed"
SYNTAX_ERROR = "Parsing error"
BATCH = 2000
MAX_CRASHES = 100
COMPLAINT = re.compile(r"kernel\.ptx, line (\d+); (?:error|fatal) *: (.*)")


def kernel(lines: Sequence[str], pair: Pair) -> str:
    return HEAD.format(target=pair[0], version=pair[1]) + "\n".join([*lines, "ret;", "}\n"])


def _qualifiers(line: str) -> list[str]:
    return line.partition(" ")[0].rstrip(";").split(".")[1:]


@dataclass(frozen=True)
class Assembler:
    tool: Tool
    timeout: float = DEFAULT_TIMEOUT
    _syntax_errors: dict[str, str] = field(default_factory=dict, compare=False)

    @cached_property
    def targets(self) -> list[str]:
        text = execute([self.tool.path, "--help"], timeout=self.timeout).stdout
        return list(dict.fromkeys(re.findall(r"'(sm_\w+)'", text)))

    def complaints(self, lines: Sequence[str], pair: Pair, *, compile: bool = False) -> str:
        """What ptxas says against a kernel of these lines; empty if it takes them."""
        arch = pair[0] if compile else pair[0].replace("sm_", "compute_")
        with tempfile.TemporaryDirectory(prefix="mmagen-") as folder:
            path = Path(folder, "kernel.ptx")
            path.write_text(kernel(lines, pair), encoding="utf-8")
            command = [str(self.tool.path), f"-arch={arch}", str(path), "-o", f"{path}.o"]
            done = execute(command, timeout=self.timeout)
        if done.returncode == 0:
            return ""
        if done.returncode != REFUSED or not re.search(r"(error|fatal) *:", done.stderr):
            return f"{CRASHED} with status {done.returncode}"
        return done.stderr

    def binary(self, text: str, target: str, *flags: str) -> bytes:
        with tempfile.TemporaryDirectory(prefix="mmagen-") as folder:
            source, output = Path(folder, "module.ptx"), Path(folder, "module.cubin")
            source.write_text(text, encoding="utf-8")
            command = [
                str(self.tool.path),
                *flags,
                f"-arch={target}",
                str(source),
                "-o",
                str(output),
            ]
            if (done := execute(command, timeout=self.timeout)).returncode:
                said = re.sub(r".*; info *:.*\n", "", done.stderr) or f"status {done.returncode}"
                raise ToolError(f"{self.tool} refuses a generated module: {said[:600]}")
            return output.read_bytes()

    def knows(self, pair: Pair) -> bool:
        said = self.complaints([], pair) if pair[0] in self.targets else "no such target"
        if said.startswith(CRASHED):
            raise ToolError(f"{self.tool} {said} on an empty kernel")
        return not said

    def known_among(self, pairs: Iterable[Pair], pool: Pool, title: str) -> list[Pair]:
        asked = [pair for pair in pairs if pair[0] in self.targets]
        return list(compress(asked, pool.map(title, self.knows, asked)))

    def _try_qualifiers(self, line: str, pair: Pair) -> None:
        """A qualifier that ptxas cannot parse ends each run, so learn it once for all lines."""
        for word in _qualifiers(line):
            if word not in self._syntax_errors:
                found = COMPLAINT.findall(self.complaints([f"mov.{word} %r0, %r0;"], pair))
                errors = [reason for _, reason in found if SYNTAX_ERROR in reason]
                self._syntax_errors[word] = errors[0] if errors else ""

    def _syntax_error(self, line: str) -> str:
        return next(filter(None, map(self._syntax_errors.get, _qualifiers(line))), "")

    def refusals(
        self, lines: Sequence[str], pair: Pair, *, compile: bool = False
    ) -> dict[int, str]:
        """The reason for each line that ptxas does not take, by index.

        One run names many bad lines but can stop early, so the rest is tried again until clean.
        A line that crashes ptxas on its own gets a reason that starts with CRASHED.
        """
        refused: dict[int, str] = {}
        crashes = 0
        indexes = list(range(len(lines)))
        batches = [indexes[start : start + BATCH] for start in indexes[::BATCH]]
        while batches:
            batch = batches.pop()
            if any(list(self._syntax_errors.values())):
                refused |= {i: error for i in batch if (error := self._syntax_error(lines[i]))}
                batch = [index for index in batch if index not in refused]
            said = batch and self.complaints([lines[i] for i in batch], pair, compile=compile)
            if not said:
                continue
            before = len(refused)
            for number, reason in COMPLAINT.findall(said):
                if 0 <= int(number) - FIRST_LINE < len(batch):
                    index = batch[int(number) - FIRST_LINE]
                    refused.setdefault(index, reason)
                    if SYNTAX_ERROR in reason:
                        self._try_qualifiers(lines[index], pair)
            if len(refused) > before:
                batches.append([index for index in batch if index not in refused])
            elif len(batch) > 1:  # a crash, or a complaint without a line
                batches += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
            else:
                refused[batch[0]] = said.splitlines()[0].rpartition(" : ")[2]
                crashes += said.startswith(CRASHED)
                if crashes > MAX_CRASHES:
                    raise ToolError(f"{self.tool} {said} on more than {MAX_CRASHES} instructions")
        return refused
