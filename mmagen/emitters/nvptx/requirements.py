"""What each instruction needs, as CSV and Markdown."""

from __future__ import annotations

from intrinsics import Availability, Form
from intrinsics.base.caching import cache_on_first_argument
from mmagen.emitters.common.job import Files, Job, cite, group_by_family
from mmagen.emitters.common.render import render
from mmagen.emitters.common.tables import (
    escape_markdown,
    format_csv,
    format_markdown_table,
    quote_as_code,
)


@cache_on_first_argument
def describe_limits(availability: Availability) -> tuple[str, str, str]:
    """Return the targets, the PTX versions and the first CUDA release."""
    first = next((availability.isa.find_toolkit(version) for _, version in availability), None)
    return (
        availability.target_text or "none",
        availability.version_text if availability else "none",
        first or "",
    )


def _join_intrinsics(form: Form) -> str:
    return " ".join(binding.name for binding in form.intrinsics)


def _format_section(forms: list[Form]) -> str:
    rows = [
        (
            quote_as_code(_join_intrinsics(form)),
            quote_as_code(form.asm),
            *describe_limits(form.availability),
        )
        for form in forms
    ]
    return format_markdown_table(
        ("Intrinsic", "PTX instruction", "SM", "PTX ISA", "First CUDA"), rows
    )


def emit(job: Job) -> Files:
    header = ("intrinsic", "asm", "sm", "ptx", "cuda", "id", "source")
    rows = [
        (_join_intrinsics(form), form.asm, *describe_limits(form.availability), form.id, cite(form))
        for form in job.catalog
    ]
    sections = [
        (family, escape_markdown(family.manual), _format_section(forms))
        for family, forms in group_by_family(job.catalog).items()
    ]
    return {
        "nvptx/requirements.csv": format_csv(header, rows),
        "nvptx/requirements.md": render("requirements.md.jinja", job, sections=sections),
    }
