"""Builds element types, instruction sets and the requirements that refer to them."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypeVar

from intrinsics.base.errors import Problem, Problems, Text, unknown
from intrinsics.base.nodes import Record
from intrinsics.language.values import ElementType, Scope
from intrinsics.loader.documents import need
from intrinsics.model.isa import Isa, Register, Syntax, Target, squeezed, version_key
from intrinsics.model.requirement import Requirement

Found = TypeVar("Found")
BOUNDS = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "==": operator.eq,
}


def look_up(noun: str, name: Text, table: Mapping[str, Found]) -> Found:
    if name not in table:
        raise unknown(noun, name, table, name.at)
    return table[name]


def type_names(words: Iterable[Text], scope: Scope, problems: Problems) -> tuple[str, ...]:
    """The element types that a list of types and sets stands for."""
    table = {**{name: (name,) for name in scope.types}, **scope.sets}
    names: list[str] = []
    for word in words:
        with problems:
            names += look_up("element type", word, table)
    return tuple(dict.fromkeys(names))


def build_types(record: Mapping[str, Any], problems: Problems) -> Scope:
    written, vocabularies = record.get("types", {}), record.get("names", {})
    for vocabulary, table in vocabularies.items():
        for name in (name for name in table if name not in written):
            problems.add(unknown("element type", name, written, name.at))
            problems.excuse(vocabulary)
    types = {
        str(name): ElementType(
            str(name),
            int(entry["bits"]),
            str(entry["encoding"]),
            int(entry["packed_bits"]) if "packed_bits" in entry else None,
            {str(key): str(table[name]) for key, table in vocabularies.items() if name in table},
        )
        for name, entry in written.items()
    }
    sets: dict[str, tuple[str, ...]] = {}
    scope = Scope(types, sets)
    for name, members in record.get("sets", {}).items():
        if name in types:
            problems.add(Problem(name.at, f"'{name}' is already an element type"))
        else:
            sets[str(name)] = type_names(members, scope, problems)
    return scope


def _targets(table: Record, versions: list[str], problems: Problems) -> dict[str, Target]:
    place = {version: index for index, version in enumerate(versions)}
    targets = {}
    for name, entry in table.entries():
        span, parents = versions, []
        with problems:
            first = look_up("version", need(entry, "since"), place) if versions[0] else 0
            last = look_up("version", entry["until"], place) if "until" in entry else len(versions)
            if last < first:
                raise Problem(entry["until"].at, "'until' lies before 'since'")
            span = versions[first : last + 1]
        for parent in entry.get("extends", ()):
            with problems:
                look_up("target", parent, table)
                parents.append(str(parent))
        if "renamed" in entry:
            with problems:
                look_up("target", entry["renamed"], table)
        renamed = str(entry["renamed"]) if "renamed" in entry else None
        targets[str(name)] = Target(str(name), tuple(span), tuple(parents), renamed)
    try:
        order = TopologicalSorter({name: each.extends for name, each in targets.items()})
        ranked = list(order.static_order())
    except CycleError as error:
        cycle = error.args[1]
        message = f"targets extend each other: {', '.join(cycle)}"
        raise Problem(table.key(cycle[0]).at, message) from None
    # Keep the written order where it already puts each target after its parents.
    written = list(targets)
    if all(written.index(p) < written.index(t) for t in written for p in targets[t].extends):
        return targets
    return {name: targets[name] for name in ranked}


def target_names(terms: Iterable[Text], isa: Isa, problems: Problems) -> frozenset[str]:
    names: set[str] = set()
    for term in terms:
        name = term.removesuffix("+")
        if term in isa.groups:
            names |= isa.groups[term]
        elif name in isa.targets:
            names |= isa.heirs[name] if name != term else {name}
        else:
            problems.add(unknown("target", name, [*isa.targets, *isa.groups], term.at))
    return frozenset(map(str, names))


def _syntax(record: Mapping[str, Any], scope: Scope) -> Syntax:
    ordered = {word: "types" for name in scope.types for word in name.split(".")}
    for group, words in record.get("ordered", {}).items():
        ordered |= dict.fromkeys(map(str, words), str(group))
    return Syntax(
        ordered=ordered,
        repeatable=frozenset(map(str, record.get("repeatable", ()))),
    )


def _keep_first_claims(
    claims: Iterable[tuple[Text, str]], noun: str, problems: Problems
) -> dict[str, str]:
    """Return each name with the first owner that lists it, and warn of any other owner."""
    first: dict[str, tuple[Text, str]] = {}
    for name, owner in sorted(claims, key=lambda claim: not claim[0].at.source.shipped):
        earlier, holder = first.setdefault(squeezed(name), (name, owner))
        if holder != owner:
            message = f"{noun} {name} is already under {holder}, at {earlier.at}, and stays there"
            problems.warn(name.at, "listed-twice", message)
    return {str(name): owner for name, owner in first.values()}


def assign_gpus(records: Iterable[Record], problems: Problems) -> dict[str, str]:
    """Return the target of each GPU. All vendors share one set of names."""
    tables = [record.get("gpus", {}) for record in records]
    claims = [(gpu, str(name)) for table in tables for name, gpus in table.items() for gpu in gpus]
    return _keep_first_claims(claims, "the GPU", problems)


def build_isa(
    record: Record, scope: Scope, first_bit: int, all_gpus: Mapping[str, str], problems: Problems
) -> Isa:
    written = sorted(record.get("versions", ()), key=version_key)
    versions = list(map(str, written))
    claims = [(each, v) for v in versions for each in record["versions"][v].get("cuda", ())]
    releases = _keep_first_claims(claims, "CUDA", problems)
    toolkits = {name: releases[name] for name in sorted(releases, key=version_key)}
    registers = {
        str(name): Register(
            str(name),
            int(entry["bits"]),
            str(entry["llvm"]),
            str(entry["prefix"]),
            type_names(entry.get("holds", ()), scope, problems),
        )
        for name, entry in need(record, "registers").items()
    }
    if not (need(record, "targets") and registers):
        raise Problem(record.at, "an instruction set needs a target and a register")
    versions = versions or [""]
    groups: dict[str, frozenset[str]] = {}
    gpus: dict[str, str] = {}
    evidence: dict[str, frozenset[str]] = {}
    isa = Isa(
        name=str(record["isa"]),
        vendor=str(record.get("vendor", record["isa"])),
        dialect=str(need(record, "dialect")),
        triple=str(need(record, "triple")),
        first_bit=first_bit,
        lanes=int(need(record, "lanes")),
        versions=tuple(versions),
        version_places={str(each): each.at for each in written},
        toolkits=toolkits,
        targets=_targets(need(record, "targets"), versions, problems),
        groups=groups,
        registers=registers,
        spaces={str(name): int(number) for name, number in record.get("spaces", {}).items()},
        narrow_spaces=frozenset(map(str, record.get("narrow_spaces", ()))),
        small_spaces=frozenset(map(str, record.get("small_spaces", ()))),
        gpus=gpus,
        layout_evidence=evidence,
        syntax=_syntax(record.get("syntax", {}), scope),
    )
    for name in record.get("gpus", ()):
        with problems:
            look_up("target", name, isa.targets)
            gpus |= {gpu: target for gpu, target in all_gpus.items() if target == name}
    for name, terms in record.get("groups", {}).items():
        groups[str(name)] = target_names(terms, isa, problems)
    for entry in record.get("layout_evidence", ()):
        targets = (
            target_names(entry["targets"], isa, problems) if "targets" in entry else isa.targets
        )
        evidence[" ".join(entry["says"].split())] = frozenset(targets)
    return isa


def _versions(text: Text, isa: Isa) -> tuple[str, ...]:
    versions = isa.versions
    for bound in re.finditer(r"([<>=]+) *([0-9.]+)", text):
        if bound[2] not in isa.versions:
            at = text.locate(bound.start(2), len(bound[2]))
            raise unknown("version", bound[2], isa.versions, at)
        test, limit = BOUNDS[bound[1]], version_key(bound[2])
        versions = tuple(version for version in versions if test(version_key(version), limit))
    if not versions:
        raise Problem(text.at, "no version lies in this range")
    return versions


def build_requirement(record: Record, name: Text, isa: Isa, problems: Problems) -> Requirement:
    """The `targets` and version range of a record."""
    targets = target_names(record["targets"], isa, problems) if "targets" in record else None
    versions = None
    if "ptx" in record:
        with problems:
            versions = _versions(record["ptx"], isa)
    owner = str(record.get("owner", ""))
    return Requirement(str(name), owner, targets, versions, isa.pairs(targets, versions), name.at)
