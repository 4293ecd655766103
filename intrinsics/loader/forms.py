"""Expands families into forms, and checks that their names tell them apart."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, product
from types import MappingProxyType

from intrinsics.errors import Problem, Problems
from intrinsics.family import Family, Geometry, IntrinsicPattern
from intrinsics.language.template import Template
from intrinsics.language.values import Candidate, Values
from intrinsics.model import Binding, Form
from intrinsics.release import Release, availability_under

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


class Expansion:
    def __init__(self, releases: Sequence[Release], problems: Problems) -> None:
        self.releases, self.problems = releases, problems
        self.forms: dict[str, Form] = {}
        self.candidates = 0
        self.by_record: dict[str, Form] = {}
        self.by_overload: dict[tuple[str | None, ...], Form] = {}
        self.by_name: dict[str, Form] = {}

    def add(self, family: Family) -> None:
        for geometry in family.geometries:
            self.candidates += geometry.size
            if self.candidates > MAX_CANDIDATES:
                self.candidates -= geometry.size
                raise Problem(
                    geometry.at,
                    f"this record spans {geometry.size:,} candidates, "
                    f"and all definitions together may span {MAX_CANDIDATES:,}",
                )
        candidates = list(islice(family.candidates(family.rules), MAX_FORMS + 1))
        if len(self.forms) + len(candidates) > MAX_FORMS:
            raise Problem(family.at, f"the catalog may have at most {MAX_FORMS:,} forms")
        for geometry, values in candidates:
            try:
                self.register(self.form(family, geometry, values))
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
        llvm = family.llvm
        return Form(
            id=opcode + suffix,
            opcode=opcode,
            attributes=MappingProxyType(values),
            operands=family.operands(values),
            intrinsics=(self.binding(opcode + suffix, llvm, values),)
            if llvm and llvm.when.evaluate(values)
            else (),
            requirements=requirements,
            availability=availability_under(family.isa, requirements),
            spellings=tuple([each for each in spellings if each.pattern.search(opcode)]),
            definition=family,
            at=geometry.at,
        )

    def binding(self, id: str, llvm: IntrinsicPattern, values: Values) -> Binding:
        name = _name(llvm.name, values, INTRINSIC, "intrinsic name")
        if llvm.record:
            record = _name(llvm.record, values, RECORD, "record name")
        else:
            record = "int" + name.removeprefix("llvm").replace(".", "_")
        shipped = tuple([release.number for release in self.releases if release.has(id, values)])
        return Binding(name, record, llvm.properties, shipped)

    def with_phantoms(self, release: Release, families: Sequence[Family]) -> Release:
        phantoms = []
        for fault, family in product(release.faults, families):
            kept = [rule for rule in family.rules if rule.id not in fault.admits]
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
            spaces = [operand.space for operand in form.operands if operand.space]
            twin = self.by_overload.setdefault((binding.name, *spaces), form)
            if twin is not form:
                raise Problem(form.at, f"{binding.name} stands for both {twin.id} and {form.id}")
            first = self.by_name.setdefault(binding.name, form)
            if first is not form and _signature(first) != _signature(form):
                raise Problem(form.at, f"{binding.name} has another signature in {first.id}")
            if self.by_record.setdefault(binding.record, first) is not first:
                raise Problem(form.at, f"two intrinsics have the record {binding.record}")


def _signature(form: Form) -> list[object]:
    return [(each.result, each.count, each.register, each.values) for each in form.operands]
