"""The configuration that the lit tests of all vendors share."""

from __future__ import annotations

from mmagen.emitters.common.job import Files, Job
from mmagen.emitters.common.render import render

REBUILT_FEATURE = "mmagen-tables"


def emit_configuration(job: Job) -> Files:
    return {"tests/lit.cfg.py": render("lit.cfg.py.jinja", job, rebuilt=REBUILT_FEATURE)}
