"""Builds a family's operands. Register counts follow from the geometry."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from intrinsics.base.errors import Problem, Problems, Text, unknown
from intrinsics.base.nodes import Record
from intrinsics.language.compiler import compile_expression
from intrinsics.language.values import (
    BOOLEAN,
    INTEGER,
    NONE,
    Expression,
    Kind,
    Scope,
    Values,
    constant,
    list_of,
    memoised,
)
from intrinsics.loader.documents import flag
from intrinsics.loader.machine import look_up
from intrinsics.loader.schema import MATRIX_SIZES
from intrinsics.model.intrinsic import FLOATS
from intrinsics.model.isa import Isa
from intrinsics.model.operand import Fragment, Operand

MAX_REGISTERS = 256
KINDS = ("fragment", "register", "address", "immediate")
SIZES = (*MATRIX_SIZES, "lanes", "count")
VALUE_TYPES = ("i1", "i16", "i32", "i64", *FLOATS)


class _OperandBuilder:
    def __init__(self, record: Record, isa: Isa, scope: Scope, problems: Problems) -> None:
        self.record, self.isa, self.scope = record, isa, scope
        kinds = [kind for kind in KINDS if kind in record]
        if len(kinds) != 1:
            message = f"an operand needs exactly one of {', '.join(KINDS)}"
            raise Problem(record.at, message, missing=None if kinds else "fragment")
        for key in ("count", "constants", "braces", "matrix"):
            if key in record and "register" not in record:
                raise Problem(record.key(key).at, f"only a 'register' operand takes '{key}'")
        for key in ("result", "updated"):
            if flag(record, key) and kinds[0] in ("address", "immediate"):
                raise Problem(record.key(key).at, f"an {kinds[0]} cannot be a result")
        if "register" in record:
            look_up("register", record["register"], isa.registers)
        wanted = {
            "when": BOOLEAN,
            "overloaded": BOOLEAN,
            "llvm": Kind("word", "value type", frozenset(VALUE_TYPES)),
            "held_in": Kind("word", "register", frozenset(isa.registers)),
            "type": scope.element,
            "address": Kind("word", "address space", frozenset(isa.spaces)),
            "immediate": list_of(INTEGER),
            **dict.fromkeys(SIZES, INTEGER),
        }
        self.texts: dict[str, Text] = {**record, **record.get("fragment", {})}
        self.texts |= record.get("matrix", {})
        self.expressions = {}
        for key, text in self.texts.items():
            if key in wanted and (key, text) != ("immediate", "any"):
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

    def _build(self, candidate: Values) -> Operand | None:
        if "when" in self.expressions and not self.expressions["when"].evaluate(candidate):
            return None
        found = {key: each.evaluate(candidate) for key, each in self.expressions.items()}
        for key, value in found.items():
            if value in (None, ()) or (key in SIZES and value < 1):
                raise Problem(self.texts[key].at, f"'{key}' cannot be {value or 'empty or 0'}")
        record = self.record
        name, updated = str(record["name"]), flag(record, "updated")
        operand = Operand(
            name,
            "register",
            result=updated or flag(record, "result"),
            updated=updated,
            no_sink=flag(record, "no_sink"),
            overloaded=found.get("overloaded", False),
            llvm=found.get("llvm", ""),
        )
        if "immediate" in record:
            return replace(operand, kind="immediate", values=found.get("immediate", ()))
        if "address" in found:
            space = found["address"]
            if space not in self.isa.spaces:
                raise unknown("address space", space, self.isa.spaces, self.texts["address"].at)
            bits = 32 if space in self.isa.narrow_spaces else 64
            return replace(operand, kind="address", space=space, address_bits=bits)
        if "register" in record:
            count = found.get("count", 1)
            constants = tuple(each.evaluate(candidate) for each in self.constants)
            if len(constants) not in (0, count):
                raise Problem(record["constants"].at, f"expected {count} lists of constants")
            operand = replace(
                operand,
                count=count,
                register=self.isa.registers[record["register"]],
                braces=str(record.get("braces", "")),
                constants=constants,
                matrix=self._fragment(found) if "matrix" in record else None,
            )
        else:
            operand = self._holding(operand, found)
        if operand.count > MAX_REGISTERS:
            message = f"'{name}' needs {operand.count} registers; the limit is {MAX_REGISTERS}"
            raise Problem(self.record["name"].at, message)
        return operand

    def _fragment(self, found: dict[str, Any]) -> Fragment:
        element = look_up("element type", Text(found["type"], self.record.at), self.scope.types)
        return Fragment(
            element.name,
            found["rows"],
            found["cols"],
            found.get("bits", element.bits),
            found.get("matrices", 1),
            found.get("copies", 1),
            found.get("lanes", self.isa.lanes),
        )

    def _holding(self, operand: Operand, found: dict[str, Any]) -> Operand:
        fragment, registers = self._fragment(found), list(self.isa.registers.values())
        register = next((each for each in registers if fragment.type in each.holds), registers[0])
        if "held_in" in found:
            name = Text(found["held_in"], self.texts["held_in"].at)
            register = look_up("register", name, self.isa.registers)
        bits = fragment.rows * fragment.cols * fragment.bits * fragment.matrices * fragment.copies
        capacity = fragment.lanes * register.bits
        if bits % capacity:
            raise Problem(
                self.record["name"].at,
                f"the register count of '{operand.name}' is not whole: {fragment.rows} x "
                f"{fragment.cols} of {fragment.type} is {bits / capacity:g} registers in each lane",
            )
        count = bits // capacity
        return replace(operand, kind="fragment", count=count, register=register, fragment=fragment)


def build_operands(records: list[Record], isa: Isa, scope: Scope, problems: Problems) -> Expression:
    """Gives a candidate's operands. Records may share a name if `when` keeps them apart."""
    builders = []
    for record in records:
        with problems:
            builders.append(_OperandBuilder(record, isa, scope, problems))

    def build(values: Values) -> tuple[Operand, ...]:
        operands = tuple(filter(None, [builder.build(values) for builder in builders]))
        slots = [slot for operand in operands for slot in operand.slots]
        if len(set(slots)) < len(slots) or len({each.name for each in operands}) < len(operands):
            raise Problem(records[0].at, "two operands give their registers the same names")
        return operands

    reads = frozenset(name for builder in builders for name in builder.reads)
    return Expression(NONE, reads, memoised(reads, build))
