"""Asks llc what it makes of intrinsic calls."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from emitters.nvptx.lit_function import legal_calls
from emitters.nvptx.predicates import version_number
from emitters.nvptx.tests import Run
from generator.tools import Tool, ToolError, execute
from intrinsics import Form
from intrinsics.isa import Isa, Pair

REFUSED = "refuses"
LACKING = "does not know"
CRASHED = "crashed"
RETRIES = 3  # of a batch that llc aborts, before each call gets a run of its own


@cache
def function(form: Form) -> tuple[str, str]:
    """The name and the IR of a function that makes one call."""
    name, declaration, callee, _, (variant, *_) = legal_calls(form, form.opcode)
    return name, (
        f"{declaration}\ndefine {variant.return_type} @{name}({variant.parameters}) {{\n"
        f"  {variant.call} @{callee}({variant.arguments})\n  {variant.exit}\n}}\n"
    )


@dataclass(frozen=True)
class Compiler:
    tool: Tool
    timeout: float

    def pairs(self, isa: Isa) -> list[Pair]:
        done = execute([self.tool.path, "-mtriple=nvptx64", "-mattr=help"], timeout=self.timeout)
        words = set(re.findall(r"\w+", done.stdout + done.stderr))
        return [(t, v) for t, v in isa.bits if t in words and f"ptx{version_number(v)}" in words]

    def results(self, forms: Sequence[Form], pair: Pair) -> dict[Form, str]:
        """For each form the opcode that llc prints, or REFUSED, LACKING or CRASHED."""
        results: dict[Form, str] = {}
        batch = list(forms)
        for _ in range(RETRIES):
            if not batch:
                return results
            text = "".join(function(form)[1] for form in batch)
            done = execute([self.tool.path, *Run(*pair).flags.split()], text, self.timeout)
            if done.returncode == 0:
                return results | _opcodes(batch, done.stdout)
            named = re.search(r"Cannot select: intrinsic %([\w.]+)", done.stderr)
            culprits = [form for form in batch if named and form.intrinsics[0].name == named[1]]
            if len(batch) == 1:
                said = done.stderr.strip().partition("\n")[0][:120]
                crash = f"{CRASHED} with status {done.returncode}: {said}"
                return results | {batch[0]: REFUSED if culprits else crash}
            if not culprits:
                break
            for form in culprits:
                results |= self.results([form], pair)
                batch.remove(form)
        for form in batch:
            results |= self.results([form], pair)
        return results

    def intrinsics_among(self, names: Sequence[str], real: str) -> list[str]:
        """Call each with no arguments: the verifier then names the real ones, `real` among them."""
        text = "".join(
            f"declare i1 @{name}()\ndefine void @f{index}() {{\n call i1 @{name}()\n ret void\n}}\n"
            for index, name in enumerate([*names, real])
        )
        done = execute([self.tool.path, "-mtriple=nvptx64"], text, self.timeout)
        named = set(re.findall(r"@(llvm\.[\w.]+)", done.stderr))
        if done.returncode != 1 or real not in named:
            raise ToolError(f"{self.tool} does not refuse a call of {real} with a wrong signature")
        return [name for name in names if name in named]


def _opcodes(forms: Sequence[Form], output: str) -> dict[Form, str]:
    bodies = dict(re.findall(r"(test\w+)\((?:[^{};]*)\{(.*?)\n\}", output, re.DOTALL))
    found = {}
    for form in forms:
        head, body = form.opcode.partition(".")[0], bodies.get(function(form)[0], "")
        printed = re.search(rf"^\s*({head}\.[\w.:]+)", body, re.MULTILINE)
        absent = LACKING if "call" in body else f"{CRASHED}: it printed no instruction"
        found[form] = printed[1] if printed else absent
    return found
