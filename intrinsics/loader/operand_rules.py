"""Builds the rules on what may stand for operands: overlapping registers, and constants."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from intrinsics.base.errors import Problems, Text, report_unknown
from intrinsics.language.compiler import compile_expression
from intrinsics.language.values import INTEGER, Expression, Scope, variable
from intrinsics.loader.clauses import check_condition, unfold
from intrinsics.loader.requirements import build_requirement, resolve_targets
from intrinsics.model.constant_rule import ConstantRule, name_operand_variable
from intrinsics.model.isa import Isa
from intrinsics.model.overlap import VARIABLES, OverlapRule
from intrinsics.schema.family import ConstantRuleRecord, OverlapRecord


def _require_operands(names: Iterable[Text], operands: list[str], problems: Problems) -> None:
    for name in names:
        # An overlay may remove an operand that a shipped rule names. The rule then leaves it out.
        if name not in operands and not name.at.source.shipped:
            problems.add(report_unknown("operand", name, operands, name.at))


def build_overlap_rule(
    record: OverlapRecord, operands: list[str], isa: Isa, scope: Scope, problems: Problems
) -> OverlapRule:
    _require_operands([*record.written, *record.read], operands, problems)
    inner = scope.with_names({name: variable(name, INTEGER) for name in VARIABLES})
    for name, text in record.let.items():
        inner = inner.with_names({str(name): compile_expression(text, inner)})

    def compile_steps(texts: Mapping[Text, Text]) -> dict[str, Expression]:
        return {str(name): compile_expression(text, inner, INTEGER) for name, text in texts.items()}

    return OverlapRule(
        id=str(record.id),
        when=check_condition(record.when, scope, problems),
        faulty=build_requirement(record, record.id, isa, problems).availability,
        toolkits=tuple(map(str, record.cuda)),
        written=compile_steps(record.written),
        read=compile_steps(record.read),
        because=unfold(record.because),
        at=record.id.at,
    )


def build_constant_rule(
    record: ConstantRuleRecord, operands: list[str], isa: Isa, scope: Scope, problems: Problems
) -> ConstantRule:
    _require_operands(record.operands, operands, problems)
    names = tuple(map(str, record.operands))
    constants = {name: variable(name_operand_variable(name), INTEGER) for name in names}
    inner = scope.with_names(constants)
    return ConstantRule(
        id=str(record.id),
        when=check_condition(record.when, scope, problems),
        operands=names,
        require=check_condition(record.require, inner, problems),
        exempt=isa.select_pairs(resolve_targets(record.except_, isa, problems)),
        because=unfold(record.because),
        at=record.id.at,
    )
