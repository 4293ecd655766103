"""Builds the rules on what may stand for operands: overlapping registers, and constants."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from intrinsics.base.errors import Problems, Text, unknown
from intrinsics.base.nodes import Record
from intrinsics.language.compiler import compile_expression
from intrinsics.language.values import INTEGER, Expression, Scope, variable
from intrinsics.loader.clauses import condition
from intrinsics.loader.machine import build_requirement, target_names
from intrinsics.model.constant_rule import ConstantRule, operand_variable
from intrinsics.model.isa import Isa
from intrinsics.model.overlap import VARIABLES, OverlapRule


def _require_operands(names: Iterable[Text], operands: list[str], problems: Problems) -> None:
    for name in names:
        # An overlay may remove an operand that a shipped rule names. The rule then leaves it out.
        if name not in operands and not name.at.source.shipped:
            problems.add(unknown("operand", name, operands, name.at))


def build_overlap_rule(
    record: Record, operands: list[str], isa: Isa, scope: Scope, problems: Problems
) -> OverlapRule:
    _require_operands([*record["written"], *record["read"]], operands, problems)
    inner = replace(scope, names=scope.names | {n: variable(n, INTEGER) for n in VARIABLES})
    for name, text in record.get("let", {}).items():
        inner.names[str(name)] = compile_expression(text, inner)

    def compile_steps(key: str) -> dict[str, Expression]:
        texts = record[key].items()
        return {str(name): compile_expression(text, inner, INTEGER) for name, text in texts}

    return OverlapRule(
        id=str(record["id"]),
        when=condition(record, "when", scope, problems),
        faulty=build_requirement(record, record["id"], isa, problems).availability,
        toolkits=tuple(map(str, record.get("cuda", ()))),
        written=compile_steps("written"),
        read=compile_steps("read"),
        because=" ".join(record["because"].split()),
        at=record["id"].at,
    )


def build_constant_rule(
    record: Record, operands: list[str], isa: Isa, scope: Scope, problems: Problems
) -> ConstantRule:
    _require_operands(record["operands"], operands, problems)
    names = tuple(map(str, record["operands"]))
    constants = {name: variable(operand_variable(name), INTEGER) for name in names}
    inner = replace(scope, names=scope.names | constants)
    return ConstantRule(
        id=str(record["id"]),
        when=condition(record, "when", scope, problems),
        operands=names,
        require=condition(record, "require", inner, problems),
        exempt=isa.pairs(target_names(record.get("except", ()), isa, problems)),
        because=" ".join(record["because"].split()),
        at=record["id"].at,
    )
