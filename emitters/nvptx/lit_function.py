"""The IR function that tests one form, with its FileCheck lines.

Inline asm comments show which register holds each argument and result. The checks capture the
registers there and demand the same ones, in order, in the instruction.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from emitters.nvptx.instructions import operand_text
from intrinsics import Form, Operand
from intrinsics.family import Family
from intrinsics.llvm import Signature, Slot, signature

OFFSET = 128
# By the width of a register: its inline asm constraint, and the name that llc gives it.
CONSTRAINTS = {16: "h", 32: "r", 64: "l"}
REGISTERS = {16: "%rs", 32: "%r", 64: "%rd"}


class Variant(NamedTuple):
    """Everything in a test function but the names of the intrinsic and the instruction."""

    suffix: str
    parameters: str
    before: str
    call: str
    arguments: str
    operands: str
    after: str
    return_type: str
    exit: str  # returns the call's result


class Function(NamedTuple):
    name: str
    declaration: str
    callee: str
    opcode: str
    variants: tuple[Variant, ...]


def _bits(operand: Operand) -> int:
    return operand.register.bits if operand.register else 64


def _by_operand(slots: Sequence[Slot]) -> list[Operand]:
    return list(dict.fromkeys(slot.operand for slot in slots))


def _capture(operand: Operand) -> str:
    register = f"{REGISTERS[_bits(operand)]}[0-9]+"
    pattern = register if operand.count == 1 else f"({register}(, )?){{{operand.count}}}"
    return f"[[{operand.name.upper()}:{pattern}]]"


def _marker(label: str, slots: Sequence[Slot], defines: bool) -> str:
    if not slots:
        return ""
    operands = _by_operand(slots)
    shown = " | ".join(
        ", ".join(f"${index}" for index, slot in enumerate(slots) if slot.operand is operand)
        for operand in operands
    )
    constraints = ",".join(CONSTRAINTS[_bits(slot.operand)] for slot in slots)
    values = ", ".join(f"{slot.ir_type} %{slot.name}" for slot in slots)
    checked = " | ".join(_capture(o) if defines else f"[[{o.name.upper()}]]" for o in operands)
    return (
        f"; CHECK: // {label}: {checked};\n"
        f'  call void asm sideeffect "// {label}: {shown};", "{constraints}"({values})\n'
    )


def _results(found: Signature) -> tuple[str, str]:
    """The start of the call, and the lines that take its result apart."""
    call = f"call {found.return_type}"
    if len(found.results) < 2:
        return "".join(f"%{slot.name} = " for slot in found.results) + call, ""
    return f"%.all = {call}", "".join(
        f"  %{slot.name} = extractvalue {found.return_type} %.all, {index}\n"
        for index, slot in enumerate(found.results)
    )


def _variant(family: Family, found: Signature, constants: dict[str, int], offset: bool) -> Variant:
    registers = [slot for slot in found.arguments if slot.name not in constants]
    values = {slot.name: f"%{slot.name}" for slot in registers} | constants
    before = _marker("in", registers, defines=True)
    for slot in found.pointers if offset else ():
        values[slot.name] = f"%{slot.name}.moved"
        pointer = f"{slot.ir_type} %{slot.name}"
        before += f"  %{slot.name}.moved = getelementptr i8, {pointer}, i32 {OFFSET}\n"

    def check(operand: Operand) -> str:
        if operand.kind == "immediate":
            return str(constants[operand.name])
        text = _capture(operand) if operand.result else f"[[{operand.name.upper()}]]"
        if operand.kind == "address":
            return f"[{text}+{OFFSET}]" if offset else f"[{text}]"
        return f"{{{text}}}" if operand.is_vector else text

    call, unpacking = _results(found)
    checks = operand_text(family, found.operands, check)
    return Variant(
        suffix="".join(f"_{name}{value}".replace("-", "m") for name, value in constants.items())
        + "_offset" * offset,
        parameters=", ".join(f"{slot.ir_type} %{slot.name}" for slot in registers),
        before=before,
        call=call,
        arguments=", ".join(f"{slot.ir_type} {values[slot.name]}" for slot in found.arguments),
        operands=re.sub(r"[ \t]+", " ", re.sub(r"\s*\n\s*", "\n; CHECK-NEXT: ", checks)),
        after=unpacking + _marker("out", found.results, defines=False),
        return_type=found.return_type,
        exit=f"ret {found.return_type} {call.split()[0]}" if found.results else "ret void",
    )


def _legal_constants(found: Signature) -> Iterator[dict[str, int]]:
    names = [slot.name for slot in found.immediates]
    for values in product(*(slot.operand.values for slot in found.immediates)):
        yield dict(zip(names, values, strict=True))


@cache
def _legal_variants(family: Family, found: Signature) -> tuple[Variant, ...]:
    return tuple(
        _variant(family, found, constants, offset)
        for constants in _legal_constants(found)
        for offset in ((False, True) if found.pointers else (False,))
    )


def _function(form: Form, opcode: str, variants: tuple[Variant, ...]) -> Function:
    found = signature(form)
    callee = form.intrinsics[0].name + found.overload
    name = "test" + callee.removeprefix("llvm").replace(".", "_")
    # No attributes: LLVM would enforce ours on a name that its own tables lack.
    declaration = f"declare {found.return_type} @{callee}({found.parameter_types})"
    return Function(name, declaration, callee, opcode, variants)


def legal_calls(form: Form, opcode: str) -> Function:
    """A call for each legal immediate, without and with an offset that llc must fold."""
    return _function(form, opcode, _legal_variants(form.definition, signature(form)))


def illegal_call(form: Form) -> Function:
    """A call whose first immediate lies just past its range."""
    found = signature(form)
    slot = found.immediates[0]
    constants = next(_legal_constants(found)) | {slot.name: slot.bounds[1]}
    return _function(form, form.opcode, (_variant(form.definition, found, constants, False),))
