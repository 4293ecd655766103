"""The catalog as one self-contained HTML page."""

from __future__ import annotations

import json
from collections.abc import Iterable

from intrinsics import Form, Layout
from intrinsics.analysis.describe import describe_availability
from mmagen.emitters.common.job import Job, cite
from mmagen.emitters.common.render import render
from mmagen.emitters.views.explain import (
    describe_flags,
    describe_operand,
    list_declarations,
    list_notes,
)
from mmagen.emitters.views.layout import COLOURS, build_view, split_into_sums
from mmagen.emitters.views.summary import fold_ranges

DRAWN = 5  # sizes of a range


def render_page(job: Job) -> str:
    isa = job.isa
    # Many forms share an availability or their operands, so each is stored once, by number.
    limits = {each: n for n, each in enumerate(dict.fromkeys(f.availability for f in job.catalog))}
    operands = {each: n for n, each in enumerate(dict.fromkeys(f.operands for f in job.catalog))}
    texts: dict[str, int] = {}

    def store_texts(lines: Iterable[str]) -> list[int]:
        return [texts.setdefault(line, len(texts)) for line in lines]

    layouts: dict[Layout, int] = {}

    # The larger sizes of a range would all give the same picture, at great cost.
    folds = fold_ranges(job.catalog)
    stand_ins = {form: each[DRAWN - 1] for each in folds.values() for form in each[DRAWN:]}

    def list_evidence(form: Form) -> list[str]:
        texts = [form.layout_evidence]
        if form in stand_ins:
            shape = stand_ins[form].attributes["shape"]
            texts.append(f"drawn for {shape}; larger sizes go on in the same way")
        return texts

    def store_layouts(form: Form) -> list[list[int]]:
        views = (build_view(stand_ins.get(form, form), name, {}) for name in form.layouts)
        return [
            [*store_texts([v.title]), layouts.setdefault(v.layout, len(layouts))] for v in views
        ]

    start_version = job.version if job.selection.isa is isa else None
    data: dict[str, object] = {
        "versions": [[version, isa.find_toolkit(version)] for version in isa.versions],
        "versioned_vendor": isa.vendor,
        "targets": [
            {
                "name": target.name,
                "versions": target.versions,
                "vendor": each.vendor,
                "gpus": [gpu for gpu, name in each.gpus.items() if name == target.name],
            }
            for each in job.full_catalog.isas.values()
            for target in each.targets.values()
        ],
        "limits": [
            {"words": describe_availability(each), "ranges": each.ranges()} for each in limits
        ],
        "operands": [[[o.name, describe_operand(o)] for o in each] for each in operands],
        "manuals": {name: family.manual for name, family in job.full_catalog.families.items()},
        "start": {"target": job.selection.target or "", "ptx": start_version or ""},
        "ranges": [
            [name, [form.id for form in forms]] for name, forms in folds.items() if forms[1:]
        ],
        "forms": [
            {
                "id": form.id,
                "family": form.family,
                "vendor": form.isa.vendor,
                "limits": limits[form.availability],
                "operands": operands[form.operands],
                "example": store_texts(form.example.partition(" ")[::2]),
                "intrinsics": [
                    n for each in form.intrinsics for n in (each.name, each.builtin) if n
                ],
                "declarations": store_texts(
                    list_declarations(form) + describe_flags(form) + form.builtins
                ),
                "notes": store_texts(list_notes(form)),
                "warnings": store_texts(job.release.list_warnings(form)),
                "source": cite(form),
                "evidence": store_texts(filter(None, list_evidence(form))),
                "layouts": store_layouts(form),
            }
            for form in job.catalog
        ],
    }
    data |= {
        "texts": list(texts),
        "layouts": list(map(split_into_sums, layouts)),
        "colours": COLOURS,
    }
    # No "<" may stand in the script element, where "</script>" or "<!--" would end the data.
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return render("report/page.html.jinja", job, data=text)
