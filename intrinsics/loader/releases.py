"""Checks the record of an LLVM release."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping

from intrinsics.base.errors import Problem, Problems, Text, report_unknown
from intrinsics.language.template import Template
from intrinsics.language.values import INTEGER, Scope, variable
from intrinsics.loader.clauses import check_condition, check_template, unfold
from intrinsics.loader.merging import merge_overriding
from intrinsics.loader.names import drop_duplicates, look_up
from intrinsics.loader.requirements import build_requirement
from intrinsics.model.isa import Isa
from intrinsics.model.release import Fault, Release
from intrinsics.schema.documents import FaultRecord, ReleaseRecord
from intrinsics.schema.family import FamilyRecord

PREDICATE_SCOPE = Scope({}, {}, {name: variable(name, INTEGER) for name in ("sm", "full", "ptx")})


def merge_like(record: ReleaseRecord, releases: Mapping[str, ReleaseRecord]) -> ReleaseRecord:
    """Return the record on top of the one that it is `like`, and so on."""
    whole, seen = record, {record.release}
    while record.like:
        if record.like in seen:
            raise Problem(record.like.at, "these releases are like each other in a circle")
        seen.add(record.like)
        record = look_up("release", record.like, releases)
        whole = merge_overriding(record, whole)
    return whole


def _check_predicate(text: Text, problems: Problems) -> Template:
    """Return a template of C++, which must stay one expression inside a TableGen string."""
    if stray := re.search(r"[^\w {}().:<>=!&|,+*/-]|/[/*]", text, re.ASCII):
        at = text.locate(stray.start())
        problems.add(Problem(at, f"{stray[0]!r} is not allowed in a predicate"))
    return check_template(text, PREDICATE_SCOPE, problems)


def _require_known(
    noun: str, names: Iterable[Text], known: Collection[str], problems: Problems
) -> None:
    for name in names:
        if name not in known:
            problems.add(report_unknown(noun, name, known, name.at))


def _build_fault(
    record: FaultRecord, number: str, isa: Isa, scope: Scope, problems: Problems
) -> Fault:
    adds = None
    if record.targets is not None or record.ptx:
        adds = build_requirement(record, record.id, isa, problems, owner=f"llvm{number}")
    return Fault(
        id=str(record.id),
        at=record.id.at,
        when=check_condition(record.when, scope, problems),
        ignores=tuple(map(str, record.ignores)),
        adds=adds,
        admits=tuple(map(str, record.admits)),
        drops=tuple(map(str, record.drops)),
        because=unfold(record.because),
    )


def build_release(
    record: ReleaseRecord,
    isa: Isa,
    scope: Scope,
    families: Collection[FamilyRecord],
    problems: Problems,
) -> Release:
    """Return the release of a record from `merge_like`. `scope` has all families' variables."""
    requirements = {each.id for family in families for each in family.requirements}
    rules = {each.id for family in families for each in family.rules}
    faults = drop_duplicates(record.faults, problems)
    for fault in faults:
        _require_known("requirement", fault.ignores, requirements, problems)
        _require_known("rule", fault.admits, rules, problems)
    return Release(
        number=int(record.release),
        known=build_requirement(record, record.release, isa, problems).availability,
        lacks={
            lack.id: check_condition(lack.when, scope, problems)
            for lack in drop_duplicates(record.lacks, problems)
        },
        faults=tuple(_build_fault(each, record.release, isa, scope, problems) for each in faults),
        hand_written=frozenset(map(str, record.hand_written)),
        predicates={
            str(key): _check_predicate(text, problems) for key, text in record.predicates.items()
        },
    )
