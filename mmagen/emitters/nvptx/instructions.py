"""The back end's records: asm strings, predicates, patterns and memory descriptions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

from intrinsics import Form, Operand
from intrinsics.base.caching import cache_on_first_argument
from intrinsics.dialects import ptx
from intrinsics.dialects.constraints import find_untyped_constraint
from intrinsics.language.values import Candidate
from intrinsics.model.family import Family
from intrinsics.model.intrinsic import (
    CONVERGENT_INSTRUCTION,
    EARLY_CLOBBER,
    Access,
    Signature,
    Slot,
    find_access,
    split_vector,
)
from mmagen.emitters.common.job import Files, Job, group_by_family, make_identifier
from mmagen.emitters.common.render import render
from mmagen.emitters.nvptx.predicates import format_conditions, name_predicate, require_distinct

RECORDS_PATH = "nvptx/NVPTXMatrixInstrs.td"
MEMORY_PATH = "nvptx/NVPTXMatrixMemIntrinsics.inc"
MAX_ALIGNMENT = 16
MEMORY_FLAGS = {
    Access.NONE: (),
    Access.READ: ("MOLoad",),
    Access.WRITE: ("MOStore",),
    Access.READ_WRITE: ("MOLoad", "MOStore"),
}


class Dags(NamedTuple):
    """The operand lists of the records, which depend on the signature alone."""

    outs: str
    ins: str
    matched: str
    nodes: str


class Instruction(NamedTuple):
    name: str
    asm: str
    predicates: str
    intrinsic: str
    space: str | None
    dags: Dags
    body: str


class MemoryAccess(NamedTuple):
    node: str
    value_type: str
    pointer: int
    flags: tuple[str, ...]
    alignment: int


def format_operands(
    family: Family, operands: tuple[Operand, ...], spell: Callable[[Operand], str]
) -> str:
    """Return what llc prints after the opcode, white space included."""
    spacing = family.llvm.spacing if family.llvm else {}
    return ",".join(spacing.get(each.name, " ") + spell(each) for each in operands) + ";"


def format_asm_string(form: Form) -> str:
    """Return the AsmString, as it stands between TableGen's quotes."""
    opcode = form.opcode
    for spelling in form.spellings:
        if spelling.llvm_modifier:
            opcode = spelling.apply(opcode, f"${{ptx:{spelling.llvm_modifier}}}")
    text = format_operands(form.definition, form.operands, _format_placeholder)
    return opcode + text.replace("\n", "\\n").replace("\t", "\\t")


@cache_on_first_argument
def _format_placeholder(operand: Operand) -> str:
    text = ptx.enclose(operand, [f"${slot}" for slot in operand.slots])
    return text.replace("{", "{{").replace("}", "}}")


def _format_dag(slots: Sequence[Slot], address: str, immediate: str) -> str:
    def choose_class(operand: Operand) -> str:
        if operand.register:
            return f"B{find_untyped_constraint(operand).bits}"
        return address if operand.is_address else immediate

    return ", ".join(f"{choose_class(slot.operand)}:${slot.name}" for slot in slots)


@cache_on_first_argument
def _build_dags(found: Signature) -> Dags:
    ins = _format_dag(found.arguments, "ADDR", "i32imm")
    return Dags(
        outs=" ".join(filter(None, ["outs", _format_dag(found.results, "", "")])),
        ins=ins and ins + ", ",
        matched=_format_dag(found.arguments, "addr", "timm"),
        nodes=", ".join(f"node:${slot.name}" for slot in found.arguments),
    )


def _find_ties(form: Form) -> list[tuple[str, str]]:
    """Return the input slots that should get the register of a result slot, each with that slot.

    Early-clobber alone makes a loop copy D back to C, and ptxas does not always remove the copies.
    So C is tied to D, unless some assembler gets even that wrong.
    """
    for result, source in product(form.operands, repeat=2):
        alike = result.fragment and result.fragment == source.fragment
        if alike and result.result and not source.result:
            ties = list(zip(source.slots, result.slots, strict=True))
            if not any((written, read) in form.clashes for read, written in ties):
                return ties
    return []


def _format_record_body(form: Form) -> str:
    """Return what ends an instruction's record: its `let` statements, or a semicolon."""
    binding, lets = form.intrinsics[0], []
    if CONVERGENT_INSTRUCTION in binding.instruction_properties:
        lets.append("let isConvergent = true;")
    if EARLY_CLOBBER in binding.instruction_properties:
        constraints = [f"@earlyclobber ${slot.name}" for slot in binding.signature.results]
        constraints += [f"${source} = ${result}" for source, result in _find_ties(form)]
        # TableGen takes no space after these commas.
        lets.append(f'let Constraints = "{",".join(constraints)}";')
    return f" {{ {' '.join(lets)} }}" if lets else ";"


def _build_instruction(form: Form) -> Instruction:
    found = form.intrinsics[0].signature
    return Instruction(
        name=make_identifier(form).upper(),
        asm=format_asm_string(form),
        predicates=", ".join(map(name_predicate, form.requirements)),
        intrinsic=form.intrinsics[0].record,
        space=found.pointers[0].operand.space if found.pointers else None,
        dags=_build_dags(found),
        body=_format_record_body(form),
    )


@cache_on_first_argument
def _describe_memory_access(
    found: Signature, operands: tuple[Operand, ...], access: Access
) -> MemoryAccess:
    data = next((each for each in operands if each.fragment), None)
    count, scalar, size = 1, "i8", 1
    if data and data.register:
        # As upstream has it: one element for each register, even where a register packs two.
        count, scalar = data.count, split_vector(data.register.llvm)[1]
        size = count * data.register.bits // 8
    return MemoryAccess(
        node="INTRINSIC_W_CHAIN" if found.results else "INTRINSIC_VOID",
        value_type=f"v{count}{scalar}" if count > 1 else scalar,
        pointer=found.arguments.index(found.pointers[0]),
        flags=MEMORY_FLAGS[access],
        alignment=min(size & -size, MAX_ALIGNMENT),
    )


def emit(job: Job) -> Files:
    ours = job.catalog.keep_sections(lambda section: section.needs_records)
    forms = [form for form in ours if form.intrinsics]

    def spell(key: str, **numbers: int) -> str:
        return job.release.predicates[key].render(Candidate(numbers))

    predicates = format_conditions(forms, spell).items()
    sections: dict[Family, list[Instruction]] = {
        family: list(map(_build_instruction, members))
        for family, members in group_by_family(forms).items()
    }
    require_distinct(
        ((make_identifier(form).upper(), form.at) for form in forms), "TableGen records"
    )
    cases: dict[MemoryAccess, dict[str, None]] = {}
    for form in forms:
        (binding,) = form.intrinsics
        if binding.signature.pointers:
            described = _describe_memory_access(
                binding.signature, form.operands, find_access(binding.properties)
            )
            cases.setdefault(described, {})[binding.record.removeprefix("int_")] = None
    return {
        RECORDS_PATH: render(
            "instructions.td.jinja", job, predicates=predicates, sections=sections
        ),
        MEMORY_PATH: render("memory.inc.jinja", job, cases=cases),
    }
