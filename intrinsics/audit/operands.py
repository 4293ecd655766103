"""Checks the operands of a PTX instruction against those of its form."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from intrinsics.audit.scan.ptx import CONSTANT
from intrinsics.base.wording import counted, listed, numbers
from intrinsics.model.form import Form
from intrinsics.model.operand import Operand

OPERAND = re.compile(r"\s*(\{[^{}\[\]]*\}|\[[^{}\[\]]*\]|[^,{}\[\]]+)\s*(?:,|$)")
NAME = re.compile(r"[%$A-Za-z_][\w$]*(\.[a-z])?", re.ASCII)
INTEGER = re.compile(
    r"(-?)(0[xX][0-9a-fA-F]{1,16}|0[bB][01]{1,64}|0[0-7]{0,22}|[1-9][0-9]{0,19})U?"
)
FLOAT = re.compile(r"-?(0[fFdD][0-9a-fA-F]+|[0-9]*\.[0-9]*([eE][-+]?[0-9]+)?)")
REGISTER_TYPE = re.compile(r"[a-z]+(\d{1,3})(?:x(\d))?")
SINK = "_"

# Gives a register's declared type, such as f32 or v4.b32, or None where that is not known.
Declared = Callable[[str], str | None]


class Unreadable(Exception):
    """The text may be right, but cannot be judged."""


class Written(NamedTuple):
    bracket: str  # "{", "[" or none
    items: list[str]


def split(text: str) -> list[Written] | None:
    operands, position, text = [], 0, text.strip()
    while position < len(text):
        match = OPERAND.match(text, position)
        if not match:
            return None
        bracket = match[1][0] if match[1][0] in "{[" else ""
        inner = match[1][1:-1] if bracket else match[1]
        operands.append(Written(bracket, [item.strip() for item in inner.split(",")]))
        position = match.end()
    broken = text.endswith(",") or any("" in operand.items for operand in operands)
    return None if broken else operands


def integer(text: str) -> int | None:
    match = INTEGER.fullmatch(text.strip("() "))
    if not match:
        return None
    octal = match[2][0] == "0" and match[2][1:].isdigit()
    return int(match[1] + match[2], 8 if octal else 0)


def _is_register(item: str, declared: Declared) -> bool:
    return bool(NAME.fullmatch(item)) and declared(item) != CONSTANT


def _constant(item: str, allowed: tuple[int, ...] | None, what: str, declared: Declared) -> str:
    value = integer(item)
    if not allowed or value in allowed or declared(item) == CONSTANT:
        return ""
    if value is None and not FLOAT.fullmatch(item):
        raise Unreadable(f"{what} is the expression '{item[:40]}', which is not evaluated")
    return f"{what} must be {numbers(allowed)}, not {item[:40]}"


def _register_types(form: Form, operand: Operand, types: list[tuple[str, str]]) -> str:
    bits = operand.register.bits if operand.register else 0
    for item, name in types:
        if bits == 1:
            return (
                ""
                if name == "pred"
                else f"operand {operand.name} needs a predicate, but {item} is .{name}"
            )
        match = REGISTER_TYPE.fullmatch(name)
        if not match or int(match[1]) * int(match[2] or 1) != bits:
            return f"operand {operand.name} needs {bits}-bit registers, but {item} is .{name}"
    element = operand.fragment.type if operand.fragment else ""
    typed = form.definition.typed_registers.get(element)
    # One fitting register is enough for ptxas to read the whole vector as that type.
    if typed is not None and len(types) >= operand.count:
        fitting = [f"b{bits}", *typed]
        if not any(name in fitting for _, name in types):
            item, name = types[0]
            wanted = listed((f".{each}" for each in fitting), "or")
            return f"operand {operand.name} needs {wanted} registers, but {item} is .{name}"
    return ""


def _fragment_constants(form: Form, operand: Operand, items: list[str]) -> str:
    """A vector of nothing but constants must be of whole elements of the right kind."""
    if not (operand.fragment and operand.register):
        return "" if operand.constants else f"operand {operand.name} needs registers"
    element = form.definition.scope.types[operand.fragment.type]
    if element.bits != operand.register.bits:
        return f"operand {operand.name} packs {element.name} elements, so it needs registers"
    if element.encoding == "float" and all(integer(item) is not None for item in items):
        return f"operand {operand.name} needs floating-point constants, such as 0f00000000"
    return ""


def _fault(form: Form, operand: Operand, written: Written, declared: Declared) -> str:
    name, items = f"operand {operand.name}", written.items
    if operand.bits == 1:
        items = [item.removeprefix("!").strip() for item in items]
    if operand.kind == "address":
        if written.bracket != "[" or len(items) != 1:
            return f"{name} must be an address in brackets"
        base = items[0].partition("+")[0].strip()
        holder = declared(base) or CONSTANT
        fits = holder == CONSTANT or re.fullmatch(rf"[bsu](32|{operand.bits})", holder)
        wanted = "an integer" if operand.bits > 32 else "a 32-bit integer"
        return "" if fits else f"{name} needs {wanted} register, but {base} is .{holder}"
    if not operand.is_vector and written.bracket not in ("", "{" * bool(operand.braces)):
        return f"{name} must stand alone, without brackets or braces"
    if operand.kind == "immediate":
        if _is_register(items[0], declared):
            if not declared(items[0]) and re.fullmatch(r"[%$]\d+|(%_|[A-Za-z_])\w*", items[0]):
                raise Unreadable(f"the value of {name}, {items[0][:40]}, is not known")
            return f"{name} must be a constant, not the register {items[0][:40]}"
        return _constant(items[0], operand.values, name, declared)
    if operand.is_vector and written.bracket != "{":
        count, _, element = (declared(items[0]) or "").partition(".")
        if written.bracket or not element:
            return f"{name} must be {counted(operand.count, 'register')} in braces"
        items = [f"{items[0]}.{index}" for index in range(int(count[1:]))]
        types = [(item, element) for item in items]
        registers = items
    else:
        registers = [item for item in items if _is_register(item, declared)]
        types = [(item, found) for item in registers if (found := declared(item))]
    if len(items) != operand.count:
        return f"{name} needs {counted(operand.count, 'register')}, not {len(items)}"
    for index, item in enumerate(items):
        if item == SINK and (operand.updated or not operand.result):
            return f"{name} is an input, so it cannot hold '_'"
        if item == SINK and (operand.no_sink or set(items) == {SINK}):
            return f"{name} cannot be discarded with '_'{' altogether' * (not operand.no_sink)}"
        if item in registers:
            continue
        if operand.constants:
            what = f"item {index + 1} of {name}" if operand.is_vector else name
            if fault := _constant(item, operand.constants[index], what, declared):
                return fault
        elif operand.result or not operand.is_vector:
            return f"{name} must be a register, not {item[:40]}"
        elif integer(item) is None and not FLOAT.fullmatch(item) and declared(item) != CONSTANT:
            raise Unreadable(f"{name} holds the expression '{item[:40]}', which is not evaluated")
    if not registers:
        return _fragment_constants(form, operand, items)
    return _register_types(form, operand, types)


def misfit(form: Form, written: list[Written] | None) -> tuple[int, int]:
    """How far the count and the brackets of the operands are from those of a form."""
    brackets = ("[" if o.kind == "address" else "{" * o.is_vector for o in form.operands)
    wrong = sum(each.bracket != b for each, b in zip(written or (), brackets, strict=False))
    return abs(len(form.operands) - len(written or ())) + wrong, wrong


def faults(form: Form, written: list[Written], declared: Declared) -> list[str]:
    if len(written) != len(form.operands):
        names = ", ".join(operand.name for operand in form.operands)
        return [f"expected {counted(len(form.operands), 'operand')} ({names}), not {len(written)}"]
    pairs = zip(form.operands, written, strict=True)
    return [fault for pair in pairs if (fault := _fault(form, *pair, declared))]


def known_constants(form: Form, written: list[Written]) -> dict[str, int]:
    """Return, by name, the operands that are written as an integer."""
    pairs = zip(form.operands, written, strict=False)
    numbers = {operand.name: integer(given.items[0]) for operand, given in pairs}
    return {name: number for name, number in numbers.items() if number is not None}
