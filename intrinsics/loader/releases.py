"""Checks the record of an LLVM release."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping

from intrinsics.base.errors import Problem, Problems, unknown
from intrinsics.base.nodes import Record
from intrinsics.language.template import Template
from intrinsics.language.values import INTEGER, Scope, variable
from intrinsics.loader.clauses import condition, template
from intrinsics.loader.documents import need, unique
from intrinsics.loader.machine import build_requirement, look_up
from intrinsics.loader.merging import joined
from intrinsics.loader.schema import PREDICATES
from intrinsics.model.isa import Isa
from intrinsics.model.release import Fault, Release


def with_model(record: Record, releases: Mapping[str, Record]) -> Record:
    """A release that is `like` another starts from that one's record."""
    whole, seen = record, {record["release"]}
    while "like" in record:
        if record["like"] in seen:
            raise Problem(record["like"].at, "these releases are like each other in a circle")
        seen.add(record["like"])
        record = look_up("release", record["like"], releases)
        whole = joined(record, whole)
    return whole


def _predicate(record: Record, key: str, problems: Problems) -> Template:
    """A template for a piece of C++, which must stay one expression inside a TableGen string."""
    if stray := re.search(r"[^\w {}().:<>=!&|,+*/-]|/[/*]", record[key], re.ASCII):
        at = record[key].locate(stray.start())
        problems.add(Problem(at, f"{stray[0]!r} is not allowed in a predicate"))
    scope = Scope({}, {}, {name: variable(name, INTEGER) for name in ("sm", "full", "ptx")})
    return template(record, key, scope, problems)


def build_release(
    record: Record, isa: Isa, scope: Scope, families: Collection[Record], problems: Problems
) -> Release:
    number = record["release"]
    references = [
        (key, noun, {each["id"] for family in families for each in family.get(f"{noun}s", ())})
        for key, noun in (("ignores", "requirement"), ("admits", "rule"))
    ]
    faults = []
    for fault in unique(record.get("faults", ()), "id", problems):
        for key, noun, known in references:
            for name in fault.get(key, ()):
                if name not in known:
                    problems.add(unknown(noun, name, known, name.at))
        fault["owner"] = f"llvm{number}"
        limits = "targets" in fault or "ptx" in fault
        faults.append(
            Fault(
                id=str(fault["id"]),
                at=fault["id"].at,
                when=condition(fault, "when", scope, problems),
                ignores=tuple(map(str, fault.get("ignores", ()))),
                adds=build_requirement(fault, fault["id"], isa, problems) if limits else None,
                admits=tuple(map(str, fault.get("admits", ()))),
                drops=tuple(map(str, fault.get("drops", ()))),
                because=" ".join(fault["because"].split()),
            )
        )
    lacks = unique(record.get("lacks", ()), "id", problems)
    return Release(
        number=int(number),
        known=build_requirement(record, number, isa, problems).availability,
        lacks={lack["id"]: condition(lack, "when", scope, problems) for lack in lacks},
        faults=tuple(faults),
        hand_written=frozenset(map(str, record.get("hand_written", ()))),
        predicates={
            key: _predicate(need(record, "predicates"), key, problems) for key in PREDICATES
        },
    )
