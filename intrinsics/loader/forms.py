"""Expands families into forms, and checks that their names tell them apart."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import islice, product
from types import MappingProxyType

from intrinsics.base.errors import Problem, Problems
from intrinsics.dialects import find_dialect
from intrinsics.language.template import Template
from intrinsics.language.values import Candidate, Values
from intrinsics.model.family import Family, Geometry, IntrinsicPattern
from intrinsics.model.form import Form
from intrinsics.model.intrinsic import (
    CONVERGENT,
    CONVERGENT_INSTRUCTION,
    EARLY_CLOBBER,
    Binding,
    Signature,
)
from intrinsics.model.release import Release
from intrinsics.model.requirement import availability_under

MAX_CANDIDATES = 1_000_000
MAX_FORMS = 100_000

OPCODE = re.compile(r"[a-z][\w:]*(\.[\w:]+)*", re.ASCII)
SUFFIX = re.compile(r"(\+\w+)*", re.ASCII)
INTRINSIC = re.compile(r"llvm(\.\w+)+", re.ASCII)
RECORD = re.compile(r"int_\w+", re.ASCII)


def _name(template: Template, values: Values, pattern: re.Pattern[str], noun: str) -> str:
    name = template.render(values)
    if not pattern.fullmatch(name):
        raise Problem(template.text.at, f"{name[:80]!r} is not a valid {noun}")
    return name


def _instruction_properties(properties: tuple[str, ...], overlaps: bool) -> tuple[str, ...]:
    found = []
    if CONVERGENT in properties:
        found.append(CONVERGENT_INSTRUCTION)
    if overlaps:
        found.append(EARLY_CLOBBER)
    return tuple(found)


class Expansion:
    def __init__(self, releases: Sequence[Release], problems: Problems) -> None:
        self.releases, self.problems = releases, problems
        self.forms: dict[str, Form] = {}
        self.unavailable: list[Form] = []  # on no target, and so not among `forms`
        self.candidates = 0
        self.by_record: dict[str, str] = {}
        self.by_call: dict[tuple[object, ...], list[Form]] = {}
        self.by_name: dict[str, tuple[Form, Binding]] = {}

    def add(self, family: Family, *, bound: bool, once: bool) -> None:
        for geometry in family.geometries:
            self.candidates += geometry.size
            if self.candidates > MAX_CANDIDATES:
                self.candidates -= geometry.size
                raise Problem(
                    geometry.at,
                    f"this record spans {geometry.size:,} candidates, "
                    f"and all definitions together may span {MAX_CANDIDATES:,}",
                )
        tests = [rule.require for rule in family.rules]
        if bound and family.llvm and not family.llvm.when.reads & family.llvm.variants[0].keys():
            tests.append(family.llvm.when)
        candidates = list(islice(family.candidates(tests), MAX_FORMS + 1))
        if len(self.forms) + len(candidates) > MAX_FORMS:
            raise Problem(family.at, f"the catalog may have at most {MAX_FORMS:,} forms")
        if once and family.llvm and family.llvm.upstream:
            reads = sorted(family.llvm.name.reads)
            candidates = list(
                {tuple(map(each[1].get, reads)): each for each in candidates}.values()
            )
        for geometry, values in candidates:
            try:
                form = self.form(family, geometry, values)
                if form.availability:
                    self.register(form)
                else:
                    self.unavailable.append(form)
            except Problem as problem:
                if problem.at != geometry.at:
                    problem.message += f" (for the geometry at {geometry.at})"
                self.problems.add(problem)

    def form(self, family: Family, geometry: Geometry, values: Candidate) -> Form:
        family.completed(values)
        opcode = _name(family.opcode, values, OPCODE, "opcode")
        suffix = _name(family.suffix, values, SUFFIX, "suffix") if family.suffix else ""
        requirements = tuple([each for when, each in family.requirements if when.evaluate(values)])
        spellings = [each for each in family.spellings if each.when.evaluate(values)]
        availability = availability_under(family.isa, requirements)
        intrinsics: tuple[Binding, ...] = ()
        if family.llvm:
            overlaps = any(rule.applies(values, availability) for rule in family.overlaps)
            intrinsics = self.bindings(opcode + suffix, family.llvm, values, overlaps)
        return Form(
            id=opcode + suffix,
            opcode=opcode,
            attributes=MappingProxyType(values),
            operands=family.operands(values),
            intrinsics=intrinsics,
            requirements=requirements,
            availability=availability,
            spellings=tuple([each for each in spellings if each.pattern.search(opcode)]),
            definition=family,
            dialect=find_dialect(family.isa.dialect),
            at=geometry.at,
        )

    def bindings(
        self, id: str, llvm: IntrinsicPattern, base: Candidate, overlaps: bool
    ) -> tuple[Binding, ...]:
        found = []
        for variant in llvm.variants:
            values = Candidate({**base, **variant}) if variant else base
            if not llvm.when.evaluate(values):
                continue
            name = _name(llvm.name, values, INTRINSIC, "intrinsic name")
            if llvm.record:
                record = _name(llvm.record, values, RECORD, "record name")
            else:
                record = "int" + name.removeprefix("llvm").replace(".", "_")
            shipped = tuple([each.number for each in self.releases if each.has(id, values)])
            flags, signature = llvm.flags(values), llvm.signature(values)
            properties, builtin = llvm.properties, ""
            for optional, when in llvm.properties_when.items():
                if when.evaluate(values):
                    properties += (optional,)
            if llvm.builtin_suffix:
                builtin = "__builtin" + name.removeprefix("llvm").replace(".", "_")
                builtin += _name(
                    llvm.builtin_suffix, values, re.compile(r"\w*", re.ASCII), "suffix"
                )
            marks = () if llvm.upstream else _instruction_properties(properties, overlaps)
            found.append(
                Binding(name, record, properties, shipped, flags, signature, builtin, marks)
            )
        return tuple(found)

    def with_phantoms(self, release: Release, families: Sequence[Family]) -> Release:
        phantoms = []
        for fault, family in product(release.faults, families):
            kept = [rule.require for rule in family.rules if rule.id not in fault.admits]
            if len(kept) == len(family.rules):
                continue
            for geometry, values in family.candidates(kept):
                if fault.when.evaluate(values) and family.broken_rules(values):
                    form = self.form(family, geometry, values)
                    only = [replace(each, in_llvm=(release.number,)) for each in form.intrinsics]
                    phantoms.append(replace(form, intrinsics=tuple(only)))
        return replace(release, phantoms=tuple(phantoms))

    def register(self, form: Form) -> None:
        first = self.forms.setdefault(form.id, form)
        if first is not form:
            differ = [k for k, value in form.attributes.items() if first.attributes[k] != value]
            message = f"two forms have the id {form.id}"
            if first.at == form.at and differ and differ[0] in form.definition.axes:
                message += f", as the opcode does not show the axis '{differ[0]}'"
                raise Problem(form.definition.axes[differ[0]], message)
            cause = f"; they differ in '{differ[0]}'" if differ else ""
            raise Problem(form.at, f"{message}; the other comes from {first.at}{cause}")
        for binding in form.intrinsics:
            twins = self.by_call.setdefault(binding.key, [])
            for twin in twins:
                if form.needs_records or twin.availability & form.availability:
                    message = f"{binding.name} stands for both {twin.id} and {form.id}"
                    raise Problem(form.at, message)
            twins.append(form)
            first, usual = self.by_name.setdefault(binding.name, (form, binding))
            if usual.signature is not binding.signature and _outline(usual.signature) != _outline(
                binding.signature
            ):
                raise Problem(form.at, f"{binding.name} has another signature in {first.id}")
            if self.by_record.setdefault(binding.record, binding.name) != binding.name:
                raise Problem(form.at, f"two intrinsics have the record {binding.record}")


@cache
def _outline(signature: Signature) -> list[list[str]]:
    """What the overloads of an intrinsic have in common."""
    # An argument may follow the type of an overloaded vector.
    varying = any(each.overloaded and not each.operand.space for each in signature.arguments)
    return [
        ["" if slot.overloaded or varying else slot.declared for slot in slots]
        for slots in (signature.results, signature.arguments)
    ]
