"""AMD's requirements and lit tests."""

from __future__ import annotations

import re

from intrinsics import Form
from intrinsics.dialects.amdgpu import FOLDER, llc_flags
from mmagen.emitters.common.calls import plain_call, refusal
from mmagen.emitters.common.job import Files, Job
from mmagen.emitters.common.lit import configuration
from mmagen.emitters.common.render import render
from mmagen.emitters.common.tables import requirement_files


def requirements(job: Job) -> Files:
    rows = []
    for form in job.catalog:
        for binding in form.intrinsics:
            flags = " ".join(f"{name}={value}" for name, value in binding.immediates.items())
            rows.append((form, (binding.callee, flags, binding.builtin, form.opcode, form.asm)))
    return requirement_files(job, ("intrinsic", "immediates", "builtin", "mnemonic", "asm"), rows)


def tests(job: Job) -> Files:
    """For each target what it selects, and for each intrinsic the targets that refuse it."""
    files, forms = {}, [form for form in job.catalog if job.release.ships(form)]
    for pair in job.pairs:
        if calls := [(f, plain_call(f.intrinsics[0])) for f in forms if pair in f.availability]:
            text = render("amdgpu_select.ll.jinja", job, flags=llc_flags(pair), calls=calls)
            files[f"tests/{FOLDER}/{pair[0].replace('/', '-')}.ll"] = text
    # The limits lie on other targets than a chosen one.
    if not job.target:
        files |= _limit_tests(job, forms)
    return files | configuration(job)


def _limit_tests(job: Job, forms: list[Form]) -> Files:
    files = {}
    known = job.isa.just(
        *(
            pair
            for form in job.full_catalog
            if job.release.ships(form)
            for pair in form.availability
        )
    )
    examples: dict[object, Form] = {}
    for form in forms:
        binding, reached = form.intrinsics[0], form.availability
        for other in job.full_catalog.by_intrinsic[binding.name]:
            if other.intrinsics[0].callee == binding.callee:
                reached |= other.availability
        if examples.setdefault((form.definition, reached), form) is form:
            name = re.sub(r"\W+", "-", binding.callee)
            files[f"tests/{FOLDER}/limits/{name}.ll"] = render(
                "amdgpu_limit.ll.jinja",
                job,
                reached=reached,
                refusing=[llc_flags(p) for p in known - reached],
                refusal=refusal(form, binding),
                function=plain_call(binding),
            )
    return files
