"""What each instruction needs, as CSV and Markdown."""

from __future__ import annotations

from intrinsics import Availability, Form
from intrinsics.base.caching import cache_on_first_argument
from mmagen.emitters.common.job import Files, Job, by_family, citation
from mmagen.emitters.common.render import render
from mmagen.emitters.common.tables import csv_table, markdown_code, markdown_table, markdown_text


@cache_on_first_argument
def limits(availability: Availability) -> tuple[str, str, str]:
    """The targets, the PTX versions and the first CUDA release."""
    first = next((availability.isa.toolkit(version) for _, version in availability), None)
    return (
        availability.target_text or "none",
        availability.version_text if availability else "none",
        first or "",
    )


def _intrinsics(form: Form) -> str:
    return " ".join(binding.name for binding in form.intrinsics)


def _markdown(forms: list[Form]) -> str:
    rows = [
        (markdown_code(_intrinsics(form)), markdown_code(form.asm), *limits(form.availability))
        for form in forms
    ]
    return markdown_table(("Intrinsic", "PTX instruction", "SM", "PTX ISA", "First CUDA"), rows)


def emit(job: Job) -> Files:
    header = ("intrinsic", "asm", "sm", "ptx", "cuda", "id", "source")
    rows = [
        (_intrinsics(form), form.asm, *limits(form.availability), form.id, citation(form))
        for form in job.catalog
    ]
    sections = [
        (family, markdown_text(family.manual), _markdown(forms))
        for family, forms in by_family(job.catalog).items()
    ]
    return {
        "nvptx/requirements.csv": csv_table(header, rows),
        "nvptx/requirements.md": render("requirements.md.jinja", job, sections=sections),
    }
