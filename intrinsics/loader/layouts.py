"""Checks the formulas of a family's layouts."""

from __future__ import annotations

from dataclasses import replace

from intrinsics.base.errors import Problem, Problems, Text, unknown
from intrinsics.base.nodes import Record
from intrinsics.language.compiler import compile_expression
from intrinsics.language.values import INTEGER, Expression, Kind, Scope, list_of, variable
from intrinsics.loader.clauses import condition
from intrinsics.model.layout import VARIABLES, LayoutRule

ZERO = Text.argument("0", "")


def _formulas(record: Record, outer: Scope, problems: Problems) -> tuple[Expression, ...]:
    scope = replace(outer, names=dict(outer.names))

    def define(name: str, expression: Expression) -> None:
        if name in scope.names:
            at = name.at if isinstance(name, Text) else record.at
            raise Problem(at, f"the name '{name}' is taken")
        scope.names[str(name)] = expression

    for name in (*VARIABLES, *record.get("choices", ())):
        define(name, variable(str(name), INTEGER))
    for name, text in record.get("let", {}).items():
        define(name, compile_expression(text, scope))
    texts = (record.get(key, ZERO) for key in ("shift", "row", "col", "block"))
    numbers = [compile_expression(text, scope, INTEGER) for text in texts]
    return condition(record, "used", scope, problems), *numbers


def _rule(record: Record, scope: Scope, problems: Problems, formulas: bool) -> LayoutRule:
    def compiled(key: str, kind: Kind) -> dict[str, Expression]:
        texts = record.get(key, {}).items()
        return {str(name): compile_expression(text, scope, kind) for name, text in texts}

    return LayoutRule(
        id=str(record["id"]),
        operands=tuple(map(str, record["operands"])),
        when=condition(record, "when", scope, problems),
        sizes=compiled("matrix", INTEGER),
        options=compiled("choices", list_of(INTEGER)),
        formulas=_formulas(record, scope, problems) if formulas else (),
        at=record["id"].at,
    )


def build_layouts(
    records: list[Record], operands: list[str], scope: Scope, problems: Problems, formulas: bool
) -> tuple[LayoutRule, ...]:
    rules = []
    for record in records:
        with problems:
            # A part's layout may also name an operand that only some of its families have.
            named = record["operands"]
            if named and not set(named) & set(operands):
                raise unknown("operand", named[0], operands, named[0].at)
            rules.append(_rule(record, scope, problems, formulas))
    return tuple(rules)
