"""Each device's `matrix_combinations`, as a C++ table."""

from __future__ import annotations

import re
from collections.abc import Iterable

from intrinsics import Form
from intrinsics.analysis.combinations import LETTERS, Combination, combinations
from mmagen.emitters.common.job import Files, Job
from mmagen.emitters.common.render import render


def portable(forms: Iterable[Form], vocabulary: str) -> dict[Combination, list[Form]]:
    """The multiplies that a joint_matrix can reach, and whose types have such a name."""
    return {
        each: members
        for each, members in combinations(f for f in forms if f.attributes["portable"]).items()
        if all(vocabulary in members[0].definition.scope.types[name].names for name in each.types)
    }


def emit(job: Job) -> Files:
    names = {name: each.names.get("sycl") for name, each in job.truth.scope.types.items()}
    everything = portable(job.catalog, "sycl")
    tables: dict[tuple[str, ...], str] = {}
    devices = {}
    for isa in job.truth.isas.values():
        for target in (t for t in isa.targets.values() if job.target in (None, t.name)):
            pair, rows = (target.name, job.version or target.versions[-1]), []
            for each, forms in everything.items():
                if any(pair in form.availability for form in forms):
                    sizes = list(zip(LETTERS, each.sizes, strict=True))
                    cells = [str(size if letter in each.maxima else 0) for letter, size in sizes]
                    cells += [str(0 if letter in each.maxima else size) for letter, size in sizes]
                    rows.append(", ".join(cells + [f"matrix_type::{names[t]}" for t in each.types]))
            if rows:
                devices[target.name] = tables.setdefault(
                    tuple(rows), re.sub(r"\W", "_", target.name)
                )
    types = list(filter(None, names.values()))
    text = render("sycl.hpp.jinja", job, types=types, tables=tables, devices=devices)
    return {"sycl/matrix_combinations.hpp": text}
