"""One C++ header with a joint_matrix over NVIDIA's opaque fragments and AMD's layouts."""

from __future__ import annotations

from typing import NamedTuple

from intrinsics import Error, Form
from intrinsics.analysis.combinations import Combination
from intrinsics.analysis.lowering import formulas
from intrinsics.model.intrinsic import Slot, split_vector
from intrinsics.model.isa import Isa
from mmagen.emitters.common.calls import legal_constants
from mmagen.emitters.common.job import Files, Job, identifier
from mmagen.emitters.common.render import render
from mmagen.emitters.nvptx import cuda
from mmagen.emitters.portable.sycl import portable

USES = {"a": "a", "b": "b", "c": "accumulator", "d": "accumulator"}
ORDERS = {"row": "row_major", "col": "col_major"}
SCALARS = {
    "i16": "short",
    "i32": "int",
    "i64": "long",
    "f16": "half",
    "bf16": "bfloat16",
    "f32": "float",
    "f64": "double",
}


class Moves(NamedTuple):
    """A fragment that only instructions can load and store."""

    size: int
    registers: str
    loads: dict[str, Form]  # by the order in memory
    stores: dict[str, Form]


def _cxx(form: Form, name: str) -> str:
    return form.definition.scope.types[name].names["cxx"]


def _key(form: Form, name: str) -> tuple[str, int]:
    """The template arguments of a fragment, and how many elements a lane has."""
    operand = form.operand(name)
    if not (fragment := operand.fragment):
        raise ValueError(name)
    key = f"{_cxx(form, fragment.type)}, use::{USES[name]}, {fragment.rows}, {fragment.cols}"
    return key, operand.count * operand.bits // fragment.bits


def _multiply_key(form: Form, found: Combination) -> str:
    return ", ".join([*(_cxx(form, name) for name in found.types), *map(str, found.sizes)])


def _registers(form: Form, name: str) -> str:
    operand = form.operand(name)
    return f"{cuda.register_type(operand, form.definition)}[{operand.count}]"


def _nvidia(job: Job) -> dict[str, object]:
    forms = [form for form in job.catalog if form.isa is job.truth.isa]
    moves = {
        tuple(form.attributes[key] for key in ("shape", "matrix", "type", "layout")): form
        for form in job.truth
        if form.attributes["stride"] and form.attributes["space"] == "generic"
    }
    fragments: dict[str, Moves] = {}
    multiplies = []
    offers: dict[str, list[str]] = {}
    for found, members in portable(forms, "cxx").items():
        first = members[0]
        offers.setdefault(first.availability.target_text, []).append(_multiply_key(first, found))
        for form in members:
            for name, type in zip("abcd", found.types, strict=True):
                key, size = _key(form, name)
                loads, stores = (
                    {
                        ORDERS[o]: moves[at]
                        for o in ORDERS
                        if (at := (found.shape, matrix, type, o)) in moves
                    }
                    for matrix in (name.replace("d", "c"), "d" * (name in "cd"))
                )
                fragments.setdefault(key, Moves(size, _registers(form, name), loads, stores))
            orders = ", ".join(
                f"layout::{ORDERS[str(form.attributes[f'{x}layout'])]}" for x in "ab"
            )
            registers = [_registers(form, name) for name in "dabc"]
            multiplies.append((f"{_multiply_key(form, found)}, {orders}", form, registers))
    used = [f for each in fragments.values() for f in (*each.loads.values(), *each.stores.values())]
    used += [form for _, form, _ in multiplies]
    return {
        "nvidia_fragments": fragments,
        "nvidia_multiplies": multiplies,
        "nvidia_offers": offers,
        **cuda.functions(job, list(dict.fromkeys(used))),
    }


def _vector(slot: Slot) -> str:
    count, scalar = split_vector(slot.value_type)
    return f"vector<{SCALARS[scalar]}, {count}>" if count > 1 else SCALARS[scalar]


def _builtin_omits(form: Form, slot: Slot) -> bool:
    omits = form.definition.llvm.builtin_omits if form.definition.llvm else {}
    return slot.name in omits and bool(omits[slot.name].evaluate(form.attributes))


def _test(isa: Isa, target: str) -> str:
    """How the preprocessor knows an AMD target."""
    chip, _, wave = target.partition("/w")
    names = [chip, *(gpu for gpu, each in isa.gpus.items() if each.startswith(f"{chip}/"))]
    defined = " || ".join(
        f"defined(__{name}__)"
        for name in names
        if name.startswith(chip[:3]) and name.isidentifier()
    )
    waves = f"MMAGEN_WAVE == {wave}"
    if isa.target(chip).name == target:  # the size that the chip has by default
        waves = f"!MMAGEN_WAVE || {waves}"
    return f"({defined}) && ({waves})"


def _amd(job: Job) -> list[tuple[str, str, dict[str, object], dict[str, object]]]:
    """For each target: its name, its test, its fragments and its multiplies."""
    sections = []
    forms = [
        form
        for form in job.catalog
        if form.layouts and form.intrinsics and form.intrinsics[0].builtin
    ]
    for isa in dict.fromkeys(form.isa for form in forms):
        for pair in (each for each in isa.bits if job.target in (None, each[0])):
            fragments: dict[str, object] = {}
            multiplies: dict[str, object] = {}
            here = (form for form in forms if pair in form.availability)
            for found, (form, *_) in portable(here, "cxx").items():
                for name in (each.name for each in form.operands if each.fragment):
                    key, size = _key(form, name)
                    layout = form.layout(name)
                    row, col, _ = (each.text(["lane", "element"]) for each in formulas(layout))
                    fragments.setdefault(key, (size, row, col))
                binding = form.intrinsics[0]
                constants = next(legal_constants(binding))
                arguments = [
                    constants.get(slot.name)
                    if slot.name in constants
                    else f"as<{_vector(slot)}>({slot.name})"
                    for slot in binding.signature.arguments
                    if not _builtin_omits(form, slot)
                ]
                multiplies[_multiply_key(form, found)] = binding.builtin, arguments
            if multiplies:
                sections.append((pair[0], _test(isa, pair[0]), fragments, multiplies))
    return sections


def emit(job: Job) -> Files:
    amd, nvidia = _amd(job), _nvidia(job)
    if job.target and not (amd or nvidia["nvidia_multiplies"]):
        raise Error(f"joint_matrix would have no multiply for {job.target}")
    context = {"amd": amd, "name_of": identifier, "guard": cuda.guard, **nvidia}
    return {"joint_matrix.hpp": render("joint_matrix.hpp.jinja", job, **context)}
