"""An IR declaration for every intrinsic and address space."""

from __future__ import annotations

from intrinsics.dialects import find_dialect
from intrinsics.model.intrinsic import declaration, function_attributes
from mmagen.emitters.common.job import Files, Job, by_family
from mmagen.emitters.common.render import render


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
    return {f"{find_dialect(job.truth.isa.dialect).FOLDER}/declarations.ll": text}
