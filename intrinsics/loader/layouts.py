"""Checks the formulas of a family's layouts."""

from __future__ import annotations

from dataclasses import replace

from intrinsics.errors import Problem, Problems, Text, unknown
from intrinsics.language.compiler import compile_expression
from intrinsics.language.values import INTEGER, Expression, Scope, list_of, variable
from intrinsics.layout import VARIABLES, LayoutRule
from intrinsics.loader.clauses import condition
from intrinsics.loader.nodes import Record

ZERO = Text.argument("0", "")


def _rule(record: Record, outer: Scope, problems: Problems) -> LayoutRule:
    scope = replace(outer, names=dict(outer.names))

    def define(name: str, expression: Expression) -> None:
        if name in scope.names:
            at = name.at if isinstance(name, Text) else record.at
            raise Problem(at, f"the name '{name}' is taken")
        scope.names[str(name)] = expression

    options = {
        name: compile_expression(text, outer, list_of(INTEGER))
        for name, text in record.get("choices", {}).items()
    }
    for name in (*VARIABLES, *options):
        define(name, variable(str(name), INTEGER))
    for name, text in record.get("let", {}).items():
        define(name, compile_expression(text, scope))
    row, col, block, shift = (
        compile_expression(record.get(key, ZERO), scope, INTEGER)
        for key in ("row", "col", "block", "shift")
    )
    sizes = record.get("matrix", {}).items()
    return LayoutRule(
        id=str(record["id"]),
        operands=tuple(map(str, record["operands"])),
        when=condition(record, "when", outer, problems),
        sizes={str(key): compile_expression(text, outer, INTEGER) for key, text in sizes},
        options={str(name): each for name, each in options.items()},
        formulas=(condition(record, "used", scope, problems), shift, row, col, block),
        at=record["id"].at,
    )


def build_layouts(
    records: list[Record], operands: list[str], scope: Scope, problems: Problems
) -> tuple[LayoutRule, ...]:
    rules = []
    for record in records:
        with problems:
            # A part's layout may also name an operand that only some of its families have.
            for name in record["operands"] if not set(record["operands"]) & set(operands) else ():
                raise unknown("operand", name, operands, name.at)
            rules.append(_rule(record, scope, problems))
    return tuple(rules)
