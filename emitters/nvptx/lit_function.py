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

from emitters.nvptx.inline_asm import BY_WIDTH
from emitters.nvptx.instructions import operand_text
from intrinsics import Binding, Form, Operand
from intrinsics.family import Family
from intrinsics.llvm import Signature, Slot, ir_type

OFFSET = 128
# The name that llc gives a register of each width.
REGISTERS = {1: "%p", 16: "%rs", 32: "%r", 64: "%rd"}
MAX_VALUES = 4  # of an immediate with more, only the first and the last are tried
ANY_VALUES = (2,)


class Variant(NamedTuple):
    """Everything in a test function but the names of the intrinsic and the instruction."""

    suffix: str
    parameters: str
    before: str
    packing: str  # makes the vectors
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
    register = f"{REGISTERS[operand.bits]}[0-9]+"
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
    constraints = ",".join(BY_WIDTH[each.operand.bits] for each in values)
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
        for index, each in enumerate(_values(slot) if slot.registers > 1 else ()):
            vector = f"{slot.ir_type} %{slot.name}"
            lines.append(f"  %{each.name} = extractelement {vector}, i32 {index}\n")
    return call, "".join(lines)


@cache
def _variant(
    family: Family, operands: tuple[Operand, ...], found: Signature, offset: bool
) -> Variant:
    """With a `${name}` for each immediate, since many calls differ in those alone."""
    registers = [slot for slot in found.arguments if slot not in found.immediates]
    inputs = [each for slot in registers for each in _values(slot)]
    values = {slot.name: f"%{slot.name}" for slot in registers}
    values |= {slot.name: f"${{{slot.name}}}" for slot in found.immediates}
    before = _marker("in", inputs, defines=True)
    for slot in found.pointers if offset else ():
        values[slot.name] = f"%{slot.name}.moved"
        pointer = f"{slot.ir_type} %{slot.name}"
        before += f"  %{slot.name}.moved = getelementptr i8, {pointer}, i32 {OFFSET}\n"

    def check(operand: Operand) -> str:
        if operand.kind == "immediate":
            return values[operand.name]
        text = _capture(operand) if operand.result else f"[[{operand.name.upper()}]]"
        if operand.kind == "address":
            return f"[{text}+{OFFSET}]" if offset else f"[{text}]"
        return f"{{{text}}}" if operand.is_vector else text

    call, unpacking = _results(found)
    checks = operand_text(family, operands, check)
    outputs = [each for slot in found.results for each in _values(slot)]
    return Variant(
        suffix="_offset" * offset,
        parameters=_listed(inputs),
        before=before,
        packing="".join(_packing(slot) for slot in registers if slot.registers > 1),
        call=call,
        arguments=", ".join(f"{slot.ir_type} {values[slot.name]}" for slot in found.arguments),
        operands=re.sub(r"[ \t]+", " ", re.sub(r"\s*\n\s*", "\n; CHECK-NEXT: ", checks)),
        after=unpacking + _marker("out", outputs, defines=False),
        return_type=found.return_type,
        exit=f"ret {found.return_type} {call.split()[0]}" if found.results else "ret void",
    )


def _filled(variant: Variant, constants: dict[str, int]) -> Variant:
    if not constants:
        return variant
    suffix, arguments, operands = "", variant.arguments, variant.operands
    for name, value in constants.items():
        suffix += f"_{name}{value}".replace("-", "m")
        arguments = arguments.replace(f"${{{name}}}", str(value))
        operands = operands.replace(f"${{{name}}}", str(value))
    return variant._replace(suffix=suffix + variant.suffix, arguments=arguments, operands=operands)


def _legal_constants(binding: Binding) -> Iterator[dict[str, int]]:
    choices: dict[str, Sequence[int]] = {}
    for slot in binding.signature.immediates:
        values = slot.operand.values or ANY_VALUES
        choices[slot.name] = (values[0], values[-1]) if len(values) > MAX_VALUES else values
    choices |= {name: (value,) for name, value in binding.immediates.items()}
    return (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))


def _function(binding: Binding, opcode: str, variants: list[Variant]) -> Function:
    found, callee = binding.signature, binding.callee
    name = "test" + callee.removeprefix("llvm").replace(".", "_")
    # No attributes: LLVM would enforce ours on a name that its own tables lack.
    declaration = f"declare {found.return_type} @{callee}({found.parameter_types})"
    return Function(name, declaration, callee, opcode, variants)


def legal_calls(form: Form, binding: Binding, opcode: str) -> Function:
    """A call for each legal immediate, without and with an offset that our patterns must fold."""
    found = binding.signature
    variants = [
        _filled(_variant(form.definition, form.operands, found, offset), constants)
        for constants in _legal_constants(binding)
        for offset in ((False, True) if found.pointers and form.needs_records else (False,))
    ]
    return _function(binding, opcode, variants)


def illegal_call(form: Form, binding: Binding, slot: Slot) -> Function:
    """A call in which this immediate lies just past its range."""
    constants = next(_legal_constants(binding)) | {slot.name: slot.bounds[1]}
    variant = _variant(form.definition, form.operands, binding.signature, False)
    return _function(binding, form.opcode, [_filled(variant, constants)])


def refusal(form: Form, binding: Binding) -> str:
    """A regular expression for the ways in which llc says that the target lacks an intrinsic."""
    ways = [f"Cannot select: intrinsic %{binding.name}$"]
    if not form.needs_records:  # upstream lowers some in C++, to nodes of their own
        words = binding.name.split(".")[2:]
        ways.append(f"Cannot select: .*ISD::{'_'.join(words).upper()}<")
        ways.append(f"{'.'.join(words[:2])} is not supported")
    return "|".join(ways).replace(binding.name, binding.name.replace(".", "[.]"))
