"""A CUDA C++ header with a function for every form, guarded by its requirements."""

from __future__ import annotations

from typing import NamedTuple

from intrinsics import Form, Operand
from intrinsics.analysis.describe import in_words
from intrinsics.base.caching import cache_on_first_argument
from intrinsics.base.wording import numbers
from intrinsics.dialects.constraints import find_constraint, find_constraint_code
from intrinsics.dialects.ptx import find_chip, is_specific
from intrinsics.language.values import Encoding
from intrinsics.model.family import Family
from intrinsics.model.intrinsic import Access
from intrinsics.model.requirement import Requirement
from mmagen.emitters.common.job import Files, Job, by_family, identifier
from mmagen.emitters.common.render import render
from mmagen.emitters.nvptx.inline_asm import (
    AsmText,
    Escapes,
    find_effect,
    surround_opcode,
    surround_with_scratch,
    wrapped,
)
from mmagen.emitters.nvptx.predicates import (
    conditions,
    predicate_name,
    target_numbers,
    version_number,
)

ESCAPES = Escapes(percent="%%", new_line=r"\n\t")

PREDICATES = {
    "sm_at_least": "MMAGEN_SM >= {sm}",
    "sm_is": "MMAGEN_FULL_SM == {full}",
    "ptx_at_least": "MMAGEN_PTX >= {ptx}",
    "ptx_at_most": "MMAGEN_PTX <= {ptx}",
}


class Call(NamedTuple):
    """All of a function that follows from its operands."""

    immediates: list[str]
    checks: list[tuple[str, str]]
    parameters: str
    text: AsmText
    outputs: str
    inputs: str


def register_type(operand: Operand, family: Family) -> str:
    element = operand.fragment and family.scope.types[operand.fragment.type]
    signed = element and element.encoding is Encoding.SIGNED and element.bits == operand.bits == 32
    return "int" if signed else find_constraint(operand).cxx_type


def _parameter(operand: Operand, family: Family, reads_only: bool) -> str:
    if operand.space and operand.bits == 64:
        return f"const void* {operand.name}" if reads_only else f"void* {operand.name}"
    kind = register_type(operand, family)
    if operand.is_vector:
        array = f"{kind} (&{operand.name})[{operand.count}]"
        return array if operand.result else f"const {array}"
    return f"{kind}& {operand.name}" if operand.result else f"{kind} {operand.name}"


def _arguments(operand: Operand, family: Family) -> list[str]:
    code, values = find_constraint_code(operand), [operand.name]
    if operand.is_vector:
        values = [f"{operand.name}[{index}]" for index in range(operand.count)]
    elif operand.space and operand.bits == 64 and family.isa.spaces[operand.space]:
        values = [f"detail::to_{operand.space}({operand.name})"]
        if operand.space in family.isa.small_spaces:
            code, values = "r", [f"unsigned({values[0]})"]
    elif code == "b":  # nvcc has no constraint for a predicate
        code, values = "r", [f"unsigned({operand.name})"]
    mark = ""
    if operand.result:
        mark = "+" if operand.updated else "="
    return [f'"{mark}{code}"({value})' for value in values]


def _among(name: str, values: tuple[int, ...]) -> str:
    if len(values) == max(values) - min(values) + 1 > 2:
        return f"{min(values)} <= {name} && {name} <= {max(values)}"
    return " || ".join(f"{name} == {value}" for value in values)


@cache_on_first_argument
def _call(family: Family, operands: tuple[Operand, ...], reads_only: bool, overlaps: bool) -> Call:
    outputs = [each for each in operands if each.result]
    inputs = [each for each in operands if not each.result]
    place = {slot: f"%{n}" for n, slot in enumerate(s for o in outputs + inputs for s in o.slots)}
    setup = ""
    for name in (each.name for each in inputs if each.bits == 1):
        setup += f".reg .pred {name}; setp.ne.b32 {name}, {place[name]}, 0; "
        place[name] = name
    text = surround_opcode(operands, place, setup)
    if overlaps:
        text = surround_with_scratch(operands, place, setup, ESCAPES)
    immediates = [each for each in operands if each.is_immediate]
    return Call(
        immediates=[each.name for each in immediates],
        checks=[
            (
                _among(each.name, each.values),
                f"{each.name} must be {numbers(each.values)}",
            )
            for each in immediates
            if each.values
        ],
        parameters=", ".join(
            _parameter(each, family, reads_only) for each in operands if each not in immediates
        ),
        text=text,
        outputs=", ".join(item for each in outputs for item in _arguments(each, family)),
        inputs=", ".join(item for each in inputs for item in _arguments(each, family)),
    )


def guard(form: Form) -> str:
    tests = [f"detail::{predicate_name(each)}" for each in form.requirements]
    return " && ".join(tests) or "true"


@cache_on_first_argument
def _needs_specific_target(requirement: Requirement) -> bool:
    """Return whether some chip meets it under its `a` target, but not under its plain one."""
    targets = requirement.targets or frozenset()
    return any(is_specific(name) and find_chip(name) not in targets for name in targets)


def _chip_guard(form: Form) -> str:
    """Return `guard`, but true also in the plain pass that nvcc adds for an `a` or `f` target."""
    tests = []
    for each in form.requirements:
        scope = "detail::chip" if _needs_specific_target(each) else "detail"
        tests.append(f"{scope}::{predicate_name(each)}")
    return " && ".join(tests) or "true"


def functions(job: Job, forms: list[Form]) -> dict[str, object]:
    """The variables of cuda_target.jinja and cuda_functions.jinja."""
    isa = job.isa
    predicates = conditions(forms, lambda key, **values: PREDICATES[key].format(**values))
    specific = {
        predicate_name(each)
        for form in forms
        for each in form.requirements
        if _needs_specific_target(each)
    }
    return {
        "predicates": predicates,
        "chip_predicates": {
            name: condition.replace("MMAGEN_FULL_SM", "MMAGEN_CHIP_SM")
            for name, condition in predicates.items()
            if name in specific
        },
        "chips": [target_numbers(name)[0] for name in isa.targets if is_specific(name)],
        "toolkits": [
            (*map(int, release.split(".")), version_number(version))
            for release, version in reversed(list(isa.toolkits.items()))
        ],
        "newest": version_number(job.version or isa.versions[-1]),
        "spaces": {s: n for s, n in isa.spaces.items() if n and s not in isa.narrow_spaces},
        "sections": {
            family: [
                (
                    form,
                    identifier(form),
                    guard(form),
                    _chip_guard(form),
                    in_words(form.availability),
                    find_effect(form) is not Access.NONE,
                    _call(
                        family, form.operands, find_effect(form) is Access.READ, bool(form.overlaps)
                    ),
                )
                for form in members
            ]
            for family, members in by_family(forms).items()
        },
    }


def emit(job: Job) -> Files:
    return {"nvptx/mmagen.cuh": render("mmagen.cuh.jinja", job, **functions(job, wrapped(job)))}
