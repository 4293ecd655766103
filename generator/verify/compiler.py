"""Asks llc what it makes of intrinsic calls."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from emitters.nvptx.lit_function import legal_calls, refusal
from emitters.nvptx.predicates import version_number
from emitters.nvptx.tests import Run
from generator.tools import Tool, ToolError, execute
from intrinsics import Binding, Form
from intrinsics.isa import Isa, Pair

REFUSED = "refuses"
LACKING = "does not know"
CRASHED = "crashed"
RETRIES = 3  # of a batch that llc aborts, before each call gets a run of its own


class Call(NamedTuple):
    form: Form
    binding: Binding


@cache
def function(call: Call) -> tuple[str, str, str]:
    """The name of a function that makes the call, the callee's declaration, and the function."""
    name, declaration, callee, _, (variant, *_) = legal_calls(*call, call.form.opcode)
    name += variant.suffix
    return (
        name,
        f"{declaration}\n",
        (
            f"define {variant.return_type} @{name}({variant.parameters}) {{\n{variant.packing}"
            f"  {variant.call} @{callee}({variant.arguments})\n  {variant.exit}\n}}\n"
        ),
    )


def module(calls: Sequence[Call]) -> str:
    return "".join(dict.fromkeys(text for call in calls for text in function(call)[1:]))


@dataclass(frozen=True)
class Compiler:
    tool: Tool
    timeout: float

    def pairs(self, isa: Isa) -> list[Pair]:
        done = execute([self.tool.path, "-mtriple=nvptx64", "-mattr=help"], timeout=self.timeout)
        words = set(re.findall(r"\w+", done.stdout + done.stderr))
        return [(t, v) for t, v in isa.bits if t in words and f"ptx{version_number(v)}" in words]

    def results(self, calls: Sequence[Call], pair: Pair) -> dict[Call, str]:
        """For each call the opcode that llc prints, or REFUSED, LACKING or CRASHED."""
        results: dict[Call, str] = {}
        batch = list(calls)
        for _ in range(RETRIES):
            if not batch:
                return results
            done = execute([self.tool.path, *Run(*pair).flags.split()], module(batch), self.timeout)
            if done.returncode == 0:
                return results | _opcodes(batch, done.stdout)
            said = done.stderr.strip().partition("\n")[0]
            culprits = [call for call in batch if re.search(refusal(*call), said)]
            if len(batch) == 1:
                crash = f"{CRASHED} with status {done.returncode}: {said[:120]}"
                return results | {batch[0]: REFUSED if culprits else crash}
            if not culprits:
                break
            for call in culprits:
                results |= self.results([call], pair)
                batch.remove(call)
        for call in batch:
            results |= self.results([call], pair)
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


def _opcodes(calls: Sequence[Call], output: str) -> dict[Call, str]:
    bodies = dict(re.findall(r"(test\w+)\((?:[^{};]*)\{(.*?)\n\}", output, re.DOTALL))
    found = {}
    for call in calls:
        head, body = call.form.opcode.partition(".")[0], bodies.get(function(call)[0], "")
        printed = re.search(rf"^\s*({head}\.[\w.:]+)", body, re.MULTILINE)
        absent = LACKING if "call" in body else f"{CRASHED}: it printed no instruction"
        found[call] = printed[1] if printed else absent
    return found
