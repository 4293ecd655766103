"""The intrinsic records, which take the place of the WMMA section of IntrinsicsNVVM.td."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby

from intrinsics import Form
from intrinsics.base.caching import cache_on_first_argument
from intrinsics.model.intrinsic import Signature, Slot
from mmagen.emitters.common.job import Files, Job, group_by_family
from mmagen.emitters.common.render import render

PATH = "nvptx/IntrinsicsNVVMMatrix.td"


def _format_types(slots: tuple[Slot, ...]) -> str:
    """Return a TableGen list of types, with one piece for each operand."""
    pieces = []
    for _, group in groupby(slots, lambda slot: slot.operand):
        types = [slot.tablegen_type for slot in group]
        pieces.append(f"!listsplat({types[0]}, {len(types)})" if types[1:] else f"[{types[0]}]")
    if len(pieces) > 1:
        return f"!listconcat({', '.join(pieces)})"
    return pieces[0] if pieces else "[]"


@cache_on_first_argument
def _format_template_arguments(found: Signature, properties: tuple[str, ...]) -> str:
    listed = list(properties)
    for index, slot in enumerate(found.arguments):
        argument = f"ArgIndex<{index}>"
        listed += [f"{name}<{argument}>" for name in slot.pointer_properties]
        if slot in found.immediates:
            listed.append(f"ImmArg<{argument}>")
        if slot.ranged:
            listed.append("Range<{}, {}, {}>".format(argument, *slot.bounds))
    return ",\n    ".join(
        [_format_types(found.results), _format_types(found.arguments), f"[{', '.join(listed)}]"]
    )


def _build_records(forms: Iterable[Form]) -> dict[str, str]:
    """Return the template arguments of each record, by its name."""
    records = {}
    for form in forms:
        if not form.needs_records:
            continue
        for binding in form.intrinsics:
            arguments = _format_template_arguments(binding.signature, binding.properties)
            if binding.name != "llvm" + binding.record.removeprefix("int").replace("_", "."):
                arguments += f',\n    "{binding.name}"'
            records[binding.record] = arguments
    return records


def emit(job: Job) -> Files:
    forms = job.catalog.keep_sections(lambda section: section.needs_records)
    sections = {
        family: _build_records(members) for family, members in group_by_family(forms).items()
    }
    phantoms = _build_records(job.invalid_forms)
    return {PATH: render("intrinsics.td.jinja", job, sections=sections, phantoms=phantoms)}
