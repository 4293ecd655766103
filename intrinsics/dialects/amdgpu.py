"""How AMD's assembly writes instructions. Modifiers that are 0 are left out."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from intrinsics.isa import Pair
    from intrinsics.model import Form

FOLDER = "amdgpu"


def _line(form: Form, opcode: str, operands: list[str]) -> str:
    modifiers = form.definition.modifiers
    return f"{opcode} {', '.join(operands)}{modifiers.render(form.attributes) if modifiers else ''}"


def asm(form: Form) -> str:
    return _line(form, form.opcode, [f"${each.name}" for each in form.operands if each.register])


def example(form: Form, opcode: str) -> str:
    texts, start = [], 0
    for operand in form.operands:
        if operand.register:
            numbers = f"[{start}:{start + operand.count - 1}]" if operand.count > 1 else start
            texts.append(f"{operand.register.prefix}{numbers}")
            start += operand.count + operand.count % 2  # a range must start at an even register
    return _line(form, opcode, texts)


def llc_flags(pair: Pair) -> str:
    chip, _, wave = pair[0].partition("/w")
    return f"-mtriple=amdgcn-amd-amdhsa -mcpu={chip} -mattr=+wavefrontsize{wave or 64}"
