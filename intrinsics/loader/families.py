"""Checks a family record, with the parts that it uses, into a Family."""

from __future__ import annotations

from collections.abc import Mapping

from intrinsics.base.errors import Problem, Problems, Text
from intrinsics.base.nodes import Record
from intrinsics.language.compiler import compile_expression
from intrinsics.language.values import INTEGER, Scope
from intrinsics.loader.bindings import build_pattern
from intrinsics.loader.clauses import condition, optional_template, template
from intrinsics.loader.documents import flag, unique
from intrinsics.loader.layouts import build_layouts
from intrinsics.loader.machine import build_requirement, look_up, type_names
from intrinsics.loader.merging import edited, joined
from intrinsics.loader.operand_rules import build_constant_rule, build_overlap_rule
from intrinsics.loader.operands import build_operands
from intrinsics.loader.variables import Variables, with_sizes
from intrinsics.model.family import Family, Quirk, Rule
from intrinsics.model.isa import Isa
from intrinsics.model.requirement import Spelling


def with_parts(record: Record, parts: Mapping[str, Record], problems: Problems) -> Record:
    whole = Record(record.at)
    for name in dict.fromkeys(record.get("uses", ())):
        # A part's edits may also reach what the parts before it bring.
        whole = edited(joined(whole, look_up("part", name, parts)), problems)
    whole = edited(joined(whole, record), problems)
    if "llvm" in record and "name" not in whole["llvm"]:
        problems.add(Problem(record["llvm"].at, "missing key 'name'", missing="name"))
    return with_sizes(whole)


def _spelling(record: Record, isa: Isa, scope: Scope, problems: Problems) -> Spelling:
    return Spelling(
        when=condition(record, "when", scope, problems),
        qualifier=str(record.get("replace", "")),
        alternative=str(record["with"]),
        requirement=build_requirement(record, record["id"], isa, problems),
        mandatory=flag(record, "mandatory"),
        llvm_modifier=str(record["llvm_modifier"]) if "llvm_modifier" in record else None,
    )


def build_family(
    record: Record, isa: Isa, variables: Variables, problems: Problems, *, formulas: bool
) -> Family:
    scope = variables.scope

    def clauses(key: str, name: str = "id") -> list[Record]:
        return list(unique(record.get(key, ()), name, problems))

    def rules(key: str, test: str) -> tuple[Rule, ...]:
        return tuple(
            Rule(
                str(rule["id"]),
                condition(rule, test, scope, problems),
                template(rule, "because", scope, problems),
                rule["id"].at,
            )
            for rule in clauses(key)
        )

    requirements = [
        (
            condition(clause, "when", scope, problems),
            build_requirement(clause, clause["id"], isa, problems),
        )
        for clause in clauses("requirements")
    ]
    written = record.get("operands", [])
    list(unique((each for each in written if "when" not in each), "name", problems))
    operands = build_operands(written, isa, scope, problems)
    names, llvm = [str(operand["name"]) for operand in written], None
    if "name" in record.get("llvm", {}):
        llvm = build_pattern(record["llvm"], operands, names, isa, scope, problems)
    for name in record.get("uniform", ()):
        look_up("axis", name, variables.axes)
    return Family(
        name=str(record["family"]),
        manual=" ".join(record.get("manual", "").split()),
        isa=isa,
        scope=scope,
        axes={name: name.at for name in record.get("axes", ())},
        ranged=record.get("ranged", ""),
        uniform=tuple(map(str, record.get("uniform", ()))),
        lets=variables.lets,
        geometries=tuple(variables.geometries),
        rules=rules("rules", "require"),
        loopholes=rules("loopholes", "when"),
        requirements=tuple(requirements),
        quirks=tuple(
            Quirk(
                condition(each, "when", scope, problems),
                tuple(map(str, each["cuda"])),
                build_requirement(each, each["id"], isa, problems),
            )
            for each in clauses("quirks")
        ),
        spellings=tuple(_spelling(each, isa, scope, problems) for each in clauses("spellings")),
        operands=operands.evaluate,
        constant_rules=tuple(
            build_constant_rule(each, names, isa, scope, problems)
            for each in clauses("constant_rules")
        ),
        overlaps=tuple(
            build_overlap_rule(each, names, isa, scope, problems) for each in clauses("overlaps")
        ),
        layouts=build_layouts(clauses("layouts"), names, scope, problems, formulas),
        no_layout=" ".join(record.get("no_layout", "").split()),
        typed_registers={
            name: tuple(dict.fromkeys(map(str, declared)))
            for types, declared in record.get("typed_registers", {}).items()
            for name in type_names([types], scope, problems)
        },
        opcode=template(record, "opcode", scope, problems),
        fixed_words=compile_expression(
            record.get("fixed_words", Text("1", record.at)), scope, INTEGER
        ),
        suffix=optional_template(record, "suffix", scope, problems),
        modifiers=optional_template(record, "modifiers", scope, problems),
        llvm=llvm,
        at=record["family"].at,
    )
