"""Checks a family record, with the parts that it uses, into a Family."""

from __future__ import annotations

from collections.abc import Mapping

from intrinsics.errors import Problem, Problems, Text, unknown
from intrinsics.family import Family, IntrinsicPattern, Rule
from intrinsics.isa import Isa
from intrinsics.language.compiler import compile_expression
from intrinsics.language.template import Template, compile_template
from intrinsics.language.values import ALWAYS, BOOLEAN, Expression, Scope
from intrinsics.loader.documents import flag, need, unique
from intrinsics.loader.machine import build_requirement, look_up, type_names
from intrinsics.loader.merging import edited, joined
from intrinsics.loader.nodes import Record
from intrinsics.loader.operands import build_operands
from intrinsics.loader.variables import Variables
from intrinsics.model import Spelling


def with_parts(record: Record, parts: Mapping[str, Record], problems: Problems) -> Record:
    whole = Record(record.at)
    for name in dict.fromkeys(record.get("uses", ())):
        whole = joined(whole, edited(look_up("part", name, parts), problems))
    whole = edited(joined(whole, record), problems)
    if "llvm" in record and "name" not in whole["llvm"]:
        problems.add(Problem(record["llvm"].at, "missing key 'name'", missing="name"))
    return whole


def condition(record: Record, key: str, scope: Scope, problems: Problems) -> Expression:
    """After an error this gives a stand-in, so that the rest of the record is still checked."""
    if key in record:
        with problems:
            return compile_expression(record[key], scope, BOOLEAN)
    return ALWAYS


def template(record: Record, key: str, scope: Scope, problems: Problems) -> Template:
    with problems:
        return compile_template(need(record, key), scope)
    return Template(Text("", record.at), ())


def _intrinsic(
    record: Record, operands: list[str], scope: Scope, problems: Problems
) -> IntrinsicPattern:
    spacing = record.get("spacing", {})
    for name in spacing:
        if name not in ("each", *operands):
            problems.add(unknown("operand", name, ["each", *operands], name.at))
    return IntrinsicPattern(
        when=condition(record, "when", scope, problems),
        name=template(record, "name", scope, problems),
        record=template(record, "record", scope, problems) if "record" in record else None,
        properties=tuple(dict.fromkeys(map(str, record.get("properties", ())))),
        convergent_instruction=flag(record, "convergent_instruction"),
        spacing={name: str(spacing.get(name, spacing.get("each", " "))) for name in operands},
    )


def _spelling(record: Record, isa: Isa, scope: Scope, problems: Problems) -> Spelling:
    return Spelling(
        when=condition(record, "when", scope, problems),
        qualifier=str(record.get("replace", "")),
        alternative=str(record["with"]),
        requirement=build_requirement(record, record["id"], isa, problems),
        mandatory=flag(record, "mandatory"),
        llvm_modifier=str(record["llvm_modifier"]) if "llvm_modifier" in record else None,
    )


def build_family(record: Record, isa: Isa, variables: Variables, problems: Problems) -> Family:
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
    operands = clauses("operands", "name")
    names = [str(operand["name"]) for operand in operands]
    bound = "name" in record.get("llvm", {})
    return Family(
        name=str(record["family"]),
        manual=" ".join(record.get("manual", "").split()),
        isa=isa,
        scope=scope,
        axes={name: name.at for name in record.get("axes", ())},
        lets=variables.lets,
        geometries=tuple(variables.geometries),
        rules=rules("rules", "require"),
        loopholes=rules("loopholes", "when"),
        requirements=tuple(requirements),
        spellings=tuple(_spelling(each, isa, scope, problems) for each in clauses("spellings")),
        operands=build_operands(operands, isa, scope, problems),
        typed_registers={
            name: tuple(dict.fromkeys(map(str, declared)))
            for types, declared in record.get("typed_registers", {}).items()
            for name in type_names([types], scope, problems)
        },
        opcode=template(record, "opcode", scope, problems),
        fixed_words=int(record.get("fixed_words", 1)),
        suffix=template(record, "suffix", scope, problems) if "suffix" in record else None,
        llvm=_intrinsic(record["llvm"], names, scope, problems) if bound else None,
        at=record["family"].at,
    )
