"""SPIR-V's matrix types, declarations and test kernels, as LLVM IR."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from intrinsics import DefinitionError, Form
from intrinsics.analysis.combinations import LETTERS, combination
from intrinsics.base.errors import Problem, unknown
from intrinsics.dialects.spirv import (
    FOLDER,
    OPERAND_BITS,
    llc_flags,
    mask_operands,
    signed_operands,
)
from mmagen.emitters.common.job import Files, Job, identifier
from mmagen.emitters.common.lit import configuration
from mmagen.emitters.common.render import render
from mmagen.emitters.common.tables import requirement_files

SUBGROUP = 3
USES = {"a": 0, "b": 1, "c": 2, "d": 2}
ROW_MAJOR, DYNAMIC = 0, 3
POINTER = "ptr addrspace(1)"


class Kernel(NamedTuple):
    """It loads A and B, fills C, multiplies and stores D."""

    name: str
    title: str
    types: dict[str, str]  # by alias
    declarations: list[str]
    body: list[str]
    operands: str  # of the multiply, as llc prints them


def operand_mask(form: Form) -> int:
    names = mask_operands(form)
    for name in names:
        if name not in OPERAND_BITS:
            raise DefinitionError([unknown("SPIR-V operand", name, OPERAND_BITS, form.at)])
    return sum(OPERAND_BITS[name] for name in names)


def kernel(
    form: Form, *, legacy: bool = False, sizes: Sequence[int] = (), mask: int | None = None
) -> Kernel:
    """`sizes` and `mask` take the place of the form's own."""
    m, n, k = sizes or (form.attributes[letter] for letter in LETTERS)
    shapes = {"a": (m, k), "b": (k, n), "c": (m, n), "d": (m, n)}
    types, aliases, scalars = {}, {}, {}
    for name, (rows, cols) in shapes.items():
        element = form.definition.scope.types[str(form.attributes[name])]
        if "spirv" not in element.names:
            fix = f"add 'names: {{spirv: {{{element.name}: ...}}}}' with its LLVM type"
            raise DefinitionError([Problem(form.at, f"{element.name} has no SPIR-V name; {fix}")])
        scalar = (legacy and element.names.get("joint_matrix_intel")) or element.names["spirv"]
        kind, numbers = "CooperativeMatrixKHR", [SUBGROUP, rows, cols, USES[name]]
        if legacy:
            layout = ROW_MAJOR if name in "ab" else DYNAMIC
            kind, numbers = "JointMatrixINTEL", [rows, cols, layout, SUBGROUP, USES[name]]
            numbers += filter(None, [element.names.get("interpretation")])
        aliases[name] = f"%{name.replace('d', 'c')}_{element.name}_{rows}x{cols}"
        types[aliases[name]] = f'target("spirv.{kind}", {scalar}, {", ".join(map(str, numbers))})'
        scalars[name] = scalar
    declarations, body = [], []

    def call(result: str, builtin: str, tag: str, *arguments: str) -> None:
        # Overloads need distinct symbols, so each has a vendor type that names its matrices.
        tag = "_".join(aliases[each][1:] for each in tag)
        symbol = f"@_Z{len(builtin) + 8}__spirv_{builtin}u{len(tag)}{tag}"
        returns = aliases.get(result, "void")
        parameters = ", ".join(each.rpartition(" ")[0] for each in arguments)
        declarations.append(f"declare spir_func {returns} {symbol}({parameters}) convergent")
        target = f"%{result} = " if result else ""
        body.append(f"{target}call spir_func {returns} {symbol}({', '.join(arguments)})")

    stem, ending = ("JointMatrix", "INTEL") if legacy else ("CooperativeMatrix", "KHR")
    access = [f"i32 {ROW_MAJOR}", "i64 %stride", "i32 0"]
    if legacy:
        access = ["i64 %stride", f"i32 {ROW_MAJOR}", f"i32 {SUBGROUP}", "i32 0"]
    for name in "ab":
        call(name, f"{stem}Load{ending}", name, f"{POINTER} %{name}_at", *access)
    call("c", "CompositeConstruct", "c", f"{scalars['c']} zeroinitializer")
    signed, inputs = signed_operands(form), [f"{aliases[name]} %{name}" for name in "abc"]
    if legacy:
        signs = "".join("S" if name in signed else "U" for name in "ab") if signed else "SS"
        call("d", f"{stem}{signs.replace('SS', '')}Mad{ending}", "abcd", *inputs, f"i32 {SUBGROUP}")
    else:
        mask = operand_mask(form) if mask is None else mask
        call("d", f"{stem}MulAdd{ending}", "abcd", *inputs, f"i32 {mask}")
    call("", f"{stem}Store{ending}", "d", f"{POINTER} %d_at", f"{aliases['d']} %d", *access)
    title, operands = f"{form.id}, on {form.availability}", "|".join(mask_operands(form))
    return Kernel(identifier(form), title, types, declarations, body, operands or "NoneKHR")


def module(
    job: Job,
    kernels: Sequence[Kernel],
    *,
    legacy: bool = False,
    bodies: bool = True,
    flags: str = "",
) -> str:
    return render(
        "spirv.ll.jinja",
        job,
        triple="spir64-unknown-unknown" if legacy else job.truth.isa.triple,
        types={alias: text for each in kernels for alias, text in each.types.items()},
        declarations=dict.fromkeys(text for each in kernels for text in each.declarations),
        kernels=kernels if bodies else (),
        flags=flags,
        llc_flags="" if legacy else llc_flags(("", "")),
    )


def declarations(job: Job) -> Files:
    kernels = list(map(kernel, job.catalog))
    return {
        f"{FOLDER}/declarations.ll": module(job, kernels, bodies=False),
        f"{FOLDER}/kernels.ll": module(job, kernels),
    }


def tests(job: Job) -> Files:
    text = module(job, list(map(kernel, job.catalog)), flags=llc_flags(("", "")))
    return ({f"tests/{FOLDER}/kernels.ll": text} if job.catalog else {}) | configuration(job)


def legacy(job: Job) -> Files:
    kernels = [kernel(form, legacy=True) for form in job.catalog]
    return {f"{FOLDER}/joint_matrix_intel.ll": module(job, kernels, legacy=True)}


def requirements(job: Job) -> Files:
    rows = [
        (form, (*found.types, found.shape, found.maxima))
        for form in job.catalog
        if (found := combination(form))
    ]
    return requirement_files(job, ("a", "b", "c", "d", "shape", "maxima"), rows)
