"""An IR declaration for every intrinsic and address space."""

from __future__ import annotations

from emitters.job import Files, Job, by_family
from emitters.render import render
from intrinsics.llvm import declaration, function_attributes


def emit(job: Job) -> Files:
    groups: dict[tuple[str, ...], int] = {}
    sections = {
        family: [
            (declaration(binding), groups.setdefault(binding.properties, len(groups)))
            for binding in {b.callee: b for form in forms for b in form.intrinsics}.values()
        ]
        for family, forms in by_family(job.catalog).items()
    }
    attributes = list(map(function_attributes, groups))
    text = render("declarations.ll.jinja", job, sections=sections, attributes=attributes)
    return {f"{job.truth.isa.dialect.FOLDER}/declarations.ll": text}
