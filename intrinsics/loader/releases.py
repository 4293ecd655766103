"""Checks the record of an LLVM release."""

from __future__ import annotations

import re
from collections.abc import Collection

from intrinsics.errors import Problem, Problems, unknown
from intrinsics.isa import Isa
from intrinsics.language.template import Template
from intrinsics.language.values import INTEGER, TEXT, Kind, Scope, variable
from intrinsics.loader.documents import need, unique
from intrinsics.loader.families import condition, template
from intrinsics.loader.machine import build_requirement
from intrinsics.loader.nodes import Record
from intrinsics.loader.schema import PREDICATES
from intrinsics.release import Fault, Release


def _snippet(record: Record, key: str, problems: Problems, **kinds: Kind) -> Template:
    """A template for a piece of C++ or of a lit condition, which must stay one expression."""
    if stray := re.search(r"[^\w {}().:<>=!&|,+*/-]|/[/*]", record.get(key, ""), re.ASCII):
        problems.add(
            Problem(record[key].locate(stray.start()), f"{stray[0]!r} is not allowed here")
        )
    scope = Scope({}, {}, {name: variable(name, kind) for name, kind in kinds.items()})
    return template(record, key, scope, problems)


def build_release(
    record: Record, isa: Isa, scope: Scope, requirement_ids: Collection[str], problems: Problems
) -> Release:
    number = record["release"]
    faults = []
    for fault in unique(record.get("faults", ()), "id", problems):
        for name in fault.get("ignores", ()):
            if name not in requirement_ids:
                problems.add(unknown("requirement", name, requirement_ids, name.at))
        fault["owner"] = f"llvm{number}"
        limits = "targets" in fault or isa.name in fault
        faults.append(
            Fault(
                id=str(fault["id"]),
                when=condition(fault, "when", scope, problems),
                ignores=tuple(map(str, fault.get("ignores", ()))),
                adds=build_requirement(fault, fault["id"], isa, problems) if limits else None,
                because=" ".join(fault["because"].split()),
            )
        )
    lacks = unique(record.get("lacks", ()), "id", problems)
    numbers = dict.fromkeys(("sm", "full", "ptx"), INTEGER)
    return Release(
        number=int(number),
        known=build_requirement(record, number, isa, problems).availability,
        lacks=tuple(condition(lack, "when", scope, problems) for lack in lacks),
        faults=tuple(faults),
        predicates={
            key: _snippet(need(record, "predicates"), key, problems, **numbers)
            for key in PREDICATES
        },
        ptxas_feature=_snippet(
            record, "ptxas_feature", problems, target=TEXT, version=TEXT, cuda=TEXT
        ),
    )
