"""What the IR and CUDA wrappers share: constraints, memory effects and names."""

from __future__ import annotations

from emitters.job import Job, identifier
from emitters.nvptx.predicates import require_distinct
from intrinsics import Form, Operand
from intrinsics.llvm import access

BY_WIDTH = {1: "b", 16: "h", 32: "r", 64: "l"}
BY_TYPE = {"f32": "f", "f64": "d"}


def constraint(operand: Operand) -> str:
    if operand.kind == "immediate":
        return "n"
    return BY_TYPE.get(operand.register.llvm if operand.register else "") or BY_WIDTH[operand.bits]


def output_mark(form: Form) -> str:
    """Return how a result's constraint starts. `&` keeps it out of the inputs' registers.

    It stands whatever the target, since PTX for an older one is compiled again on a newer GPU.
    """
    return "=&" if form.overlaps else "="


def effect(form: Form) -> str:
    """`none`, `read` or `write` through its address operands, or else `readwrite` of anything."""
    return access(form.definition.llvm.properties) if form.definition.llvm else "readwrite"


def wrapped(job: Job) -> list[Form]:
    """The forms that get a wrapper: those that are instructions."""
    forms = [form for form in job.catalog if form.id in job.truth]
    require_distinct(((identifier(form), form.at) for form in forms), "wrappers")
    return forms
