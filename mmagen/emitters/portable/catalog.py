"""Forms as JSON, for `catalog.json` and `mmagen list`."""

from __future__ import annotations

import json
from collections.abc import Iterable

from intrinsics import Availability, Binding, Form, Operand
from intrinsics.audit.compare import SCHEMA_VERSION, own_attributes
from intrinsics.base.caching import cache_on_first_argument
from mmagen.emitters.common.job import Files, Job, citation


@cache_on_first_argument
def _operand(operand: Operand) -> str:
    entry: dict[str, object] = {
        "name": operand.name,
        "kind": operand.kind,
        "result": operand.result,
    }
    if operand.register:
        register = operand.register
        entry |= {"register": register.name, "llvm": register.llvm, "count": operand.count}
    if fragment := operand.described_matrix:
        entry |= {"type": fragment.type, "rows": fragment.rows, "cols": fragment.cols}
    if operand.updated:
        entry["updated"] = True
    if operand.space:
        entry["space"] = operand.space
    if operand.values:
        entry["values"] = operand.values
    return json.dumps(entry)


@cache_on_first_argument
def _requires(availability: Availability) -> str:
    return json.dumps(availability.ranges())


def _describe_binding(binding: Binding) -> dict[str, object]:
    entry: dict[str, object] = {
        "name": binding.name,
        "immediates": dict(binding.immediates),
        "in_llvm": binding.in_llvm,
    }
    if binding.builtin:
        entry |= {"overload": binding.signature.overload, "builtin": binding.builtin}
    return entry


def form_json(form: Form, pairs: Availability | None = None) -> str:
    """`pairs` are those that the example must assemble on."""
    entry = {
        "id": form.id,
        "family": form.family,
        "vendor": form.isa.vendor,
        "asm": form.asm,
        "example": form.example_in(pairs or form.availability),
        "intrinsics": list(map(_describe_binding, form.intrinsics)),
        "attributes": own_attributes(form),
        "undocumented": form.undocumented,
        "source": citation(form),
    }
    # The bulk of an entry is what many forms have in common.
    operands, requires = ", ".join(map(_operand, form.operands)), _requires(form.availability)
    return f'{json.dumps(entry)[:-1]}, "operands": [{operands}], "requires": {requires}}}'


def forms_json(forms: Iterable[Form], pairs: Availability | None = None) -> str:
    """An array with one form on each line, so that a diff of two files reads well."""
    lines = ",\n".join(form_json(form, pairs) for form in forms)
    return f"[\n{lines}\n]" if lines else "[]"


def document(job: Job) -> str:
    isa = job.isa
    members = {
        "schema_version": SCHEMA_VERSION,
        "generator": "mmagen",
        "selection": {
            "llvm": job.release.number,
            "stock": job.stock,
            "target": job.target,
            "ptx": job.version,
            "where": job.where,
        },
        "versions": isa.versions,
        "cuda": dict(isa.toolkits),
        "targets": {
            t: r
            for each in job.full_catalog.isas.values()
            for t, r in each.pairs().ranges().items()
        },
    }
    versioned = [e for e in job.full_catalog.isas.values() if e.has_versions and e is not isa]
    if versioned:
        members["other_versions"] = {t: each.versions for each in versioned for t in each.targets}
    head = "".join(f"{json.dumps(key)}: {json.dumps(value)},\n" for key, value in members.items())
    forms = forms_json(job.catalog, job.pairs)
    return f'{{\n{head}"forms": {forms}\n}}\n'


def emit(job: Job) -> Files:
    return {"catalog.json": document(job)}
