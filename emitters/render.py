"""Renders the shipped Jinja templates."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from emitters.job import Job, plain


@cache
def environment() -> Environment:
    made = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    made.filters["plain"] = plain
    return made


def render(template: str, job: Job, **context: object) -> str:
    return environment().get_template(template).render(job=job, banner=job.banner, **context)
