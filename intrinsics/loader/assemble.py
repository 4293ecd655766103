"""Runs the stages of loading."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from intrinsics.catalog import Catalog
from intrinsics.errors import Location, Problem, Problems, Source
from intrinsics.family import Family
from intrinsics.isa import Isa
from intrinsics.language.values import Kind, Scope, variable
from intrinsics.loader import documents
from intrinsics.loader.documents import need
from intrinsics.loader.families import build_family, with_parts
from intrinsics.loader.forms import Expansion
from intrinsics.loader.machine import build_isa, build_types, look_up
from intrinsics.loader.releases import build_release, with_model
from intrinsics.loader.variables import Variables, shapes_in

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


def load(defs: StrPath | Iterable[StrPath] = ()) -> Catalog:
    """Read the shipped definitions, then the files and folders in `defs`.

    Raises a DefinitionError that lists every problem found.
    """
    problems = Problems()
    overlays = [defs] if isinstance(defs, str | os.PathLike) else defs
    found = documents.read(map(Path, overlays), problems)
    named = found.named
    types = build_types(named["types"].get("", {}), problems)
    isas: dict[str, Isa] = {}
    for name, record in named["isa"].items():
        with problems:
            isas[name] = build_isa(record, types, problems)
        if name not in isas:
            problems.excuse(name)

    shapes = shapes_in([*named["part"].values(), *named["family"].values()])
    shape = Kind("word", "shape", frozenset(shapes))
    families: dict[str, Family] = {}
    sound: list[Family] = []
    for name, record in named["family"].items():
        before = problems.count
        with problems:
            whole = with_parts(record, named["part"])
            isa = look_up("instruction set", need(whole, "isa"), isas)
            variables = Variables(whole, types, shape, problems)
            families[str(name)] = build_family(whole, isa, variables, problems)
        if problems.count == before:
            sound.append(families[name])

    scope = _common_scope(types, [family.scope for family in families.values()])
    releases = []
    # A release speaks of every family, so it would only echo the errors of a lost one.
    for record in named["release"].values() if len(families) == len(named["family"]) else ():
        with problems:
            whole = with_model(record, named["release"])
            isa = look_up("instruction set", need(whole, "isa"), isas)
            releases.append(build_release(whole, isa, scope, families.values(), problems))
    releases.sort(key=lambda release: release.number)

    expansion = Expansion(releases, problems)
    for family in sound:
        with problems:
            expansion.add(family)
    if not problems.count:
        with problems:
            releases = [expansion.with_phantoms(release, sound) for release in releases]
    if len(isas) != 1 and not problems.count:
        records = list(named["isa"].values())
        at = records[-1].at if records else Location(Source(str(documents.SHIPPED), "", ""))
        problems.add(Problem(at, "the definitions must describe exactly one instruction set"))
    problems.raise_any()
    return Catalog(
        forms=tuple(expansion.forms.values()),
        isa=next(iter(isas.values())),
        families=families,
        releases={release.number: release for release in releases},
        scope=scope,
        inputs=tuple(found.inputs),
    )
