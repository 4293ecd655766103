"""Runs the stages of loading."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from intrinsics.catalog import Catalog
from intrinsics.errors import Location, Problem, Problems, Source, unknown
from intrinsics.family import Family
from intrinsics.isa import Isa
from intrinsics.language.values import Kind, Scope, variable
from intrinsics.loader import documents
from intrinsics.loader.documents import Named, need
from intrinsics.loader.families import build_family, with_parts
from intrinsics.loader.forms import Expansion
from intrinsics.loader.machine import build_isa, build_types, look_up
from intrinsics.loader.releases import build_release, with_model
from intrinsics.loader.variables import Variables, shapes_in
from intrinsics.release import Release

StrPath = str | os.PathLike[str]


def _common_scope(types: Scope, scopes: list[Scope]) -> Scope:
    """Every family's variables. One that a family lacks is none there."""
    kinds: dict[str, Kind] = {}
    for scope in scopes:
        for name, expression in scope.names.items():
            if not expression.kind.item:
                known = kinds.get(name, expression.kind)
                kinds[name] = known.union(expression.kind) or known
    for name, kind in kinds.items():
        if any(name not in scope.names for scope in scopes):
            kinds[name] = replace(kind, optional=True)
    if "family" in kinds:
        kinds["family"] = replace(kinds["family"], noun="family")
    return replace(types, names={name: variable(name, kind) for name, kind in kinds.items()})


def _families(named: Named, types: Scope, isa: Isa, problems: Problems) -> dict[str, Family | None]:
    """None stands for a family that could not be built."""
    wholes = {}
    for name, record in named["family"].items():
        before = problems.count
        with problems:
            wholes[name] = with_parts(record, named["part"], problems), problems.count - before
    shape = Kind("word", "shape", frozenset(shapes_in(whole for whole, _ in wholes.values())))
    families: dict[str, Family | None] = dict.fromkeys(map(str, named["family"]))
    for name, (whole, faults) in wholes.items():
        before, record = problems.count - faults, named["family"][name]
        with problems:
            if "isa" not in whole and "opcode" not in whole:  # meant to extend another
                raise unknown("family", name, families.keys() - {name}, record["family"].at)
            look_up("instruction set", need(whole, "isa"), {isa.name: isa})
            family = build_family(whole, isa, Variables(whole, types, shape, problems), problems)
            families[name] = family if problems.count == before else None
    return families


def _catalog(
    named: Named,
    isa: Isa,
    types: Scope,
    inherited: Sequence[Release],
    problems: Problems,
    topic: str = "",
) -> Catalog:
    """`inherited` are releases that were already built, from the shipped definitions."""
    built = _families(named, types, isa, problems)
    families = {name: family for name, family in built.items() if family}
    scope = _common_scope(types, [family.scope for family in families.values()])
    releases = list(inherited)
    # A release speaks of every family, so it would only echo the errors of a lost one.
    if len(families) == len(built):
        for number, record in named["release"].items():
            if all(release.number != int(number) for release in inherited):
                with problems:
                    whole = with_model(record, named["release"])
                    look_up("instruction set", need(whole, "isa"), {isa.name: isa})
                    releases.append(build_release(whole, isa, scope, families.values(), problems))
    releases.sort(key=lambda release: release.number)

    expansion = Expansion(releases, problems)
    words = set(re.split(r"[\W_]+", topic))
    mentioned = [f for f in families.values() if re.split(r"[\W_]", f.opcode.text)[0] in words]
    for family in mentioned or families.values():
        with problems:
            expansion.add(family)
    if not problems.count:
        with problems:
            releases = [
                each
                if each in inherited
                else expansion.with_phantoms(each, list(families.values()))
                for each in releases
            ]
    return Catalog(
        forms=tuple(expansion.forms.values()),
        isa=isa,
        families=families,
        releases={release.number: release for release in releases},
        documents=named,
        scope=scope,
        inputs=(),
    )


def _shipped_releases(shipped: Named, named: Named, isa: Isa, problems: Problems) -> list[Release]:
    """What LLVM released is told by the shipped definitions, whatever the overlays add."""
    types = build_types(shipped["types"].get("", {}), problems)
    base = _catalog(
        {**shipped, "release": {n: named["release"][n] for n in shipped["release"]}},
        isa,
        types,
        (),
        problems,
    )
    known = isa.pairs(*(shipped["isa"][isa.name].get(key, ()) for key in ("targets", "versions")))
    originals = {form.id: form for form in base}
    return [
        replace(each, known=each.known & known, originals=originals)
        for each in base.releases.values()
    ]


def load(defs: StrPath | Iterable[StrPath] = ()) -> Catalog:
    """Read the shipped definitions, then the overlay files and folders in `defs`.

    Raises a DefinitionError that lists every problem found.
    """
    return load_about("", defs)


def load_about(topic: str, defs: StrPath | Iterable[StrPath]) -> Catalog:
    """Expand only the families whose mnemonic `topic` mentions, or all if it mentions none."""
    problems = Problems()
    overlays = [defs] if isinstance(defs, str | os.PathLike) else defs
    found = documents.read(map(Path, overlays), problems)
    named, shipped = found.named, found.shipped
    types = build_types(named["types"].get("", {}), problems)
    with problems:
        if not named["isa"]:
            nowhere = Location(Source(str(documents.SHIPPED), "", ""))
            raise Problem(nowhere, "no document defines an instruction set", missing="isa")
        first, *others = named["isa"].values()
        for other in others:
            problems.add(unknown("instruction set", other["isa"], [first["isa"]], other["isa"].at))
        isa = build_isa(first, types, problems)
        releases = []
        if shipped and isa.name in shipped["isa"]:
            releases = _shipped_releases(shipped, named, isa, problems)
        catalog = _catalog(named, isa, types, releases, problems, topic)
    problems.raise_any()
    return replace(catalog, inputs=tuple(found.inputs))
