"""The IR function that tests one form, with its FileCheck lines.

Inline asm comments show which register holds each argument and result. The checks capture the
registers there and demand the same ones, in order, in the instruction.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from intrinsics import Binding, Form, Operand
from intrinsics.base.caching import cache_on_first_argument
from intrinsics.dialects.constraints import find_untyped_constraint
from intrinsics.model.family import Family
from intrinsics.model.intrinsic import Signature, Slot, ir_type
from mmagen.emitters.common.calls import bare_declaration, function_name, legal_constants
from mmagen.emitters.nvptx.instructions import operand_text

OFFSET = 128


class Variant(NamedTuple):
    """Everything in a test function but the names of the intrinsic and the instruction."""

    name: str
    parameters: str
    before: str
    call: str
    arguments: str
    operands: str
    after: str


class Function(NamedTuple):
    declaration: str
    callee: str
    opcode: str
    variants: list[Variant]


class _Value(NamedTuple):
    """What one register holds."""

    name: str
    ir_type: str
    operand: Operand


def _values(slot: Slot) -> list[_Value]:
    operand = slot.operand
    if slot.registers > 1 and operand.register:
        return [_Value(name, ir_type(operand.register.llvm), operand) for name in operand.slots]
    return [_Value(slot.name, slot.ir_type, operand)]


def _listed(values: Sequence[_Value]) -> str:
    return ", ".join(f"{each.ir_type} %{each.name}" for each in values)


def _capture(operand: Operand) -> str:
    register = f"{find_untyped_constraint(operand).llc_prefix}[0-9]+"
    pattern = register if operand.count == 1 else f"({register}(, )?){{{operand.count}}}"
    return f"[[{operand.name.upper()}:{pattern}]]"


def _marker(label: str, values: Sequence[_Value], defines: bool) -> str:
    if not values:
        return ""
    operands = list(dict.fromkeys(each.operand for each in values))
    shown = " | ".join(
        ", ".join(f"${index}" for index, each in enumerate(values) if each.operand is operand)
        for operand in operands
    )
    constraints = ",".join(find_untyped_constraint(each.operand).code for each in values)
    checked = " | ".join(_capture(o) if defines else f"[[{o.name.upper()}]]" for o in operands)
    return (
        f"; CHECK: // {label}: {checked};\n"
        f'  call void asm sideeffect "// {label}: {shown};", "{constraints}"({_listed(values)})\n'
    )


def _packing(slot: Slot) -> str:
    values = _values(slot)
    steps = ["poison", *(f"%{each.name}.in" for each in values[:-1]), f"%{slot.name}"]
    return "".join(
        f"  {steps[index + 1]} = insertelement {slot.ir_type} {steps[index]}, "
        f"{_listed([each])}, i32 {index}\n"
        for index, each in enumerate(values)
    )


def _results(found: Signature) -> tuple[str, str]:
    """The start of the call, and the lines that take its result apart."""
    call, lines = f"call {found.return_type}", []
    if len(found.results) < 2:
        call = "".join(f"%{slot.name} = " for slot in found.results) + call
    else:
        call = f"%.all = {call}"
        for index, slot in enumerate(found.results):
            lines.append(f"  %{slot.name} = extractvalue {found.return_type} %.all, {index}\n")
    for slot in found.results:
        if slot.registers == 1:
            continue
        for index, each in enumerate(_values(slot)):
            vector = f"{slot.ir_type} %{slot.name}"
            lines.append(f"  %{each.name} = extractelement {vector}, i32 {index}\n")
    return call, "".join(lines)


@cache_on_first_argument
def _variant(
    family: Family, operands: tuple[Operand, ...], found: Signature, offset: bool
) -> Variant:
    """With a `${name}` for each immediate, since many calls differ in those alone."""
    registers = [slot for slot in found.arguments if slot not in found.immediates]
    inputs = [each for slot in registers for each in _values(slot)]
    values = {slot.name: f"%{slot.name}" for slot in registers}
    values |= {slot.name: f"${{{slot.name}}}" for slot in found.immediates}
    before = _marker("in", inputs, defines=True)
    moved = found.pointers if offset else []
    for slot in moved:
        values[slot.name] = f"%{slot.name}.moved"
        pointer = f"{slot.ir_type} %{slot.name}"
        before += f"  %{slot.name}.moved = getelementptr i8, {pointer}, i32 {OFFSET}\n"

    def check(operand: Operand) -> str:
        if operand.is_immediate:
            return values[operand.name]
        text = _capture(operand) if operand.result else f"[[{operand.name.upper()}]]"
        if operand.is_address:
            return f"[{text}+{OFFSET}]" if offset else f"[{text}]"
        return f"{{{text}}}" if operand.is_vector else text

    call, unpacking = _results(found)
    checks = operand_text(family, operands, check)
    outputs = [each for slot in found.results for each in _values(slot)]
    return Variant(
        name="_offset" if offset else "",
        parameters=_listed(inputs),
        before=before + "".join(_packing(slot) for slot in registers if slot.registers > 1),
        call=call,
        arguments=", ".join(f"{slot.ir_type} {values[slot.name]}" for slot in found.arguments),
        operands=re.sub(r"[ \t]+", " ", re.sub(r"\s*\n\s*", "\n; CHECK-NEXT: ", checks)),
        after=unpacking + _marker("out", outputs, defines=False),
    )


def legal_calls(form: Form, binding: Binding, opcode: str) -> Function:
    """A call for each legal immediate, without and with an offset that our patterns must fold."""
    found, variants = binding.signature, []
    offsets = (False, True) if found.pointers and form.needs_records else (False,)
    for constants in legal_constants(binding):
        for offset in offsets:
            variant = _variant(form.definition, form.operands, found, offset)
            arguments, operands = variant.arguments, variant.operands
            for name, value in constants.items():
                arguments = arguments.replace(f"${{{name}}}", str(value))
                operands = operands.replace(f"${{{name}}}", str(value))
            name = function_name(binding, constants) + variant.name
            variants.append(variant._replace(name=name, arguments=arguments, operands=operands))
    return Function(bare_declaration(binding), binding.callee, opcode, variants)
