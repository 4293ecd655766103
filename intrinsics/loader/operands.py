"""Builds a family's operands. Register counts follow from the geometry."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from intrinsics.errors import Problem, Problems, Text, unknown
from intrinsics.isa import Isa
from intrinsics.language.compiler import compile_expression
from intrinsics.language.values import (
    BOOLEAN,
    INTEGER,
    NONE,
    Kind,
    Scope,
    Values,
    constant,
    list_of,
    memoised,
)
from intrinsics.loader.documents import flag
from intrinsics.loader.machine import look_up
from intrinsics.loader.nodes import Record
from intrinsics.model import Fragment, Operand

MAX_REGISTERS = 256
KINDS = ("fragment", "register", "address", "immediate")
SIZES = ("rows", "cols", "bits", "matrices", "copies", "count")


class _OperandBuilder:
    def __init__(self, record: Record, isa: Isa, scope: Scope, problems: Problems) -> None:
        self.record, self.isa, self.scope = record, isa, scope
        kinds = [kind for kind in KINDS if kind in record]
        if len(kinds) != 1:
            message = f"an operand needs exactly one of {', '.join(KINDS)}"
            raise Problem(record.at, message, missing=None if kinds else "fragment")
        for key in ("count", "constants", "braces"):
            if key in record and "register" not in record:
                raise Problem(record.key(key).at, f"only a 'register' operand takes '{key}'")
        if flag(record, "result") and kinds[0] in ("address", "immediate"):
            raise Problem(record.key("result").at, f"an {kinds[0]} cannot be a result")
        if "register" in record:
            look_up("register", record["register"], isa.registers)
        wanted = {
            "when": BOOLEAN,
            "type": scope.element,
            "address": Kind("word", "address space", frozenset(isa.spaces)),
            "immediate": list_of(INTEGER),
            **dict.fromkeys(SIZES, INTEGER),
        }
        self.texts: dict[str, Text] = {**record, **record.get("fragment", {})}
        self.expressions = {}
        for key, text in self.texts.items():
            if key in wanted:
                with problems:
                    self.expressions[key] = compile_expression(text, scope, wanted[key])
        self.constants = [
            constant(None, NONE)
            if text == "any"
            else compile_expression(text, scope, list_of(INTEGER))
            for text in record.get("constants", ())
        ]
        parts = [*self.expressions.values(), *self.constants]
        self.reads = {name for each in parts for name in each.reads}
        self.build = memoised(self.reads, self._build)

    def _build(self, values: Values) -> Operand | None:
        if "when" in self.expressions and not self.expressions["when"].evaluate(values):
            return None
        found = {key: each.evaluate(values) for key, each in self.expressions.items()}
        for key, value in found.items():
            if value in (None, ()) or (key in SIZES and value < 1):
                raise Problem(self.texts[key].at, f"'{key}' cannot be {value or 'empty or 0'}")
        name, result = str(self.record["name"]), flag(self.record, "result")
        if "immediate" in found:
            return Operand(name, "immediate", values=found["immediate"])
        if "address" in found:
            if found["address"] not in self.isa.spaces:
                at = self.texts["address"].at
                raise unknown("address space", found["address"], self.isa.spaces, at)
            return Operand(name, "address", space=found["address"])
        if "register" in self.record:
            register = self.isa.registers[self.record["register"]]
            count = found.get("count", 1)
            constants = tuple(each.evaluate(values) for each in self.constants)
            if len(constants) not in (0, count):
                raise Problem(self.record["constants"].at, f"expected {count} lists of constants")
            operand = Operand(
                name,
                "register",
                result,
                count,
                register,
                optional_braces="braces" in self.record,
                constants=constants,
            )
        else:
            element = look_up("element type", Text(found["type"], self.record.at), self.scope.types)
            fragment = Fragment(
                element.name,
                found["rows"],
                found["cols"],
                found.get("bits", element.bits),
                found.get("matrices", 1),
                found.get("copies", 1),
            )
            operand = self._holding(Operand(name, "fragment", result), fragment)
        if operand.count > MAX_REGISTERS:
            message = f"'{name}' needs {operand.count} registers; the limit is {MAX_REGISTERS}"
            raise Problem(self.record["name"].at, message)
        return operand

    def _holding(self, operand: Operand, fragment: Fragment) -> Operand:
        registers = list(self.isa.registers.values())
        register = next((each for each in registers if fragment.type in each.holds), registers[0])
        bits = fragment.rows * fragment.cols * fragment.bits * fragment.matrices * fragment.copies
        capacity = self.isa.lanes * register.bits
        if bits % capacity:
            raise Problem(
                self.record["name"].at,
                f"the register count of '{operand.name}' is not whole: {fragment.rows} x "
                f"{fragment.cols} of {fragment.type} is {bits / capacity:g} registers in each lane",
            )
        return replace(operand, count=bits // capacity, register=register, fragment=fragment)


def build_operands(
    records: list[Record], isa: Isa, scope: Scope, problems: Problems
) -> Callable[[Values], tuple[Operand, ...]]:
    builders = []
    for record in records:
        with problems:
            builders.append(_OperandBuilder(record, isa, scope, problems))

    def build(values: Values) -> tuple[Operand, ...]:
        operands = tuple(filter(None, (builder.build(values) for builder in builders)))
        slots = [slot for operand in operands for slot in operand.slots]
        if len(set(slots)) < len(slots):
            raise Problem(records[0].at, "two operands give their registers the same names")
        return operands

    return memoised({name for builder in builders for name in builder.reads}, build)
