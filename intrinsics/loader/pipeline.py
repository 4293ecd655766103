"""Runs the stages of loading."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from intrinsics.base.errors import DefinitionError, Location, Problem, Problems, Source, unknown
from intrinsics.base.nodes import Named, Node, Record, mentions
from intrinsics.catalog import Catalog
from intrinsics.dialects import NAMES, find_dialect
from intrinsics.language.values import Kind, Scope, variable
from intrinsics.loader import documents
from intrinsics.loader.blame import blame_overlays
from intrinsics.loader.cautions import warn_of_unavailable_forms, warn_of_unused_names
from intrinsics.loader.documents import need
from intrinsics.loader.families import build_family, with_parts
from intrinsics.loader.forms import Expansion
from intrinsics.loader.machine import assign_gpus, build_isa, build_types, look_up
from intrinsics.loader.releases import build_release, with_model
from intrinsics.loader.variables import Variables, shapes_in
from intrinsics.model.isa import Isa
from intrinsics.model.release import Release

StrPath = str | os.PathLike[str]


def _mnemonic(family: str, record: Record) -> str:
    """The word that every name of the family's instructions has."""
    opcode = record.get("opcode", "").replace("{family}", family)
    return next(iter(re.findall(r"[a-z0-9]{2,}", opcode)), "")


@dataclass(frozen=True)
class Focus:
    """The part of the catalog that a command needs. Leaving out the rest saves time.

    Any focus also leaves out the formulas of layouts, and the `let` names that `where` may use.
    """

    topic: str = ""  # only the families whose mnemonic it mentions, if it mentions any
    exact: bool = False  # of those, only the ones whose whole name it mentions
    bound: bool = False  # only the forms that have an intrinsic
    once: bool = False  # of those, one for each intrinsic whose records are upstream's
    dialect: str | None = None  # no other vendor's folder is read

    def families(self, records: Mapping[str, Record]) -> list[str]:
        words = set(re.split(r"[\W_]+", self.topic))
        named = [name for name, record in records.items() if _mnemonic(name, record) in words]
        if self.exact:
            return [name for name in named if words.issuperset(re.split(r"[\W_]", name))]
        return [
            name
            for name in (self.topic and named) or records
            if not self.bound or "name" in records[name].get("llvm", {})
        ]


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


def _catalog(
    named: Named,
    isas: Mapping[str, Isa],
    types: Scope,
    inherited: Sequence[Release],
    problems: Problems,
    focus: Focus,
    overlaid: Container[str] = (),
) -> Catalog:
    """`inherited` are releases that were already built, from the shipped definitions."""
    start, wholes, sound = problems.count, {}, set()
    for name, record in named["family"].items():
        before = problems.count
        with problems:
            whole = with_parts(record, named["part"], problems)
            if "isa" not in whole and "opcode" not in whole:  # meant to extend another
                raise unknown("family", name, named["family"].keys() - {name}, record["family"].at)
            look_up("instruction set", need(whole, "isa"), isas)
            wholes[str(name)] = whole
            sound |= {name} if problems.count == before else set()
    wholes = dict(sorted(wholes.items(), key=lambda item: list(isas).index(item[1]["isa"])))
    shape = Kind("word", "shape", frozenset(shapes_in(wholes.values())))
    families, scopes, chosen = {}, [], focus.families(wholes)
    cited = {word for record in named["release"].values() for word in mentions(record)}
    for name, whole in wholes.items():
        before = problems.count
        with problems:
            if name not in chosen and not cited & whole.get("let", {}).keys():
                whole.pop("let", None)
            variables = Variables(whole, types, shape, problems)
            scopes.append(variables.scope)
            if name in chosen:
                family = build_family(
                    whole, isas[whole["isa"]], variables, problems, formulas=focus == Focus()
                )
                if name in sound and problems.count == before:
                    families[name] = replace(family, overlaid=name in overlaid)
    scope = _common_scope(types, scopes)
    releases = list(inherited)
    # A release speaks of every family, so it would only echo the errors of a lost one.
    for number, record in named["release"].items() if problems.count == start else ():
        if all(release.number != int(number) for release in inherited):
            with problems:
                whole = with_model(record, named["release"])
                isa = look_up("instruction set", need(whole, "isa"), isas)
                releases.append(build_release(whole, isa, scope, wholes.values(), problems))
    releases.sort(key=lambda release: release.number)

    expansion = Expansion(releases, problems)
    for family in families.values():
        with problems:
            expansion.add(family, bound=focus.bound, once=focus.once)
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
        isa=next(iter(isas.values())),
        isas=isas,
        families=families,
        releases={release.number: release for release in releases},
        documents=named,
        scope=scope,
        inputs=(),
        unfiltered=tuple(expansion.forms.values()),
        unavailable=tuple(expansion.unavailable),
    )


def _shipped_releases(
    shipped: Named, named: Named, isas: Mapping[str, Isa], problems: Problems
) -> list[Release]:
    """What LLVM released is told by the shipped definitions, whatever the overlays add."""
    types = build_types(shipped["types"].get("", {}), problems)
    base = _catalog(
        {**shipped, "release": {n: named["release"][n] for n in shipped["release"]}},
        isas,
        types,
        (),
        problems,
        Focus(bound=True),
    )
    isa = base.isa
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
    return load_part(defs, Focus())


def _build(
    shipped: Sequence[Node], overlays: Sequence[Node], focus: Focus, problems: Problems
) -> Catalog:
    """Return the catalog of these documents, or raise all that is in `problems` by then."""
    found = documents.join(shipped, overlays, problems)
    named = found.named
    types = build_types(named["types"].get("", {}), problems)
    with problems:
        if not named["isa"]:
            nowhere = Location(Source(str(documents.SHIPPED), "", ""))
            raise Problem(nowhere, "no document defines an instruction set", missing="isa")
        isas: dict[str, Isa] = {}
        gpus = assign_gpus(named["isa"].values(), problems)
        # The one with versions comes first, as it is the one that --ptx and --cuda speak of.
        for name, record in sorted(
            named["isa"].items(), key=lambda item: "versions" not in item[1]
        ):
            if "dialect" not in record and isas:  # meant to extend another
                raise unknown("instruction set", name, isas, record["isa"].at)
            first_bit = sum(len(each.bits) for each in isas.values())
            isas[str(name)] = build_isa(record, types, first_bit, gpus, problems)
        releases = _shipped_releases(found.shipped, named, isas, problems) if found.shipped else []
        catalog = _catalog(named, isas, types, releases, problems, focus, found.overlaid_families())
    problems.raise_any()
    if focus == Focus():  # which has read every vendor's families
        warn_of_unused_names(named, problems)
    warn_of_unavailable_forms(catalog.unavailable, problems)
    return replace(catalog, warnings=tuple(problems.cautions))


def load_part(defs: StrPath | Iterable[StrPath], focus: Focus) -> Catalog:
    """Overlays are always loaded in full, so that no error in them goes unseen."""
    problems = Problems()
    overlays = [defs] if isinstance(defs, str | os.PathLike) else list(defs)
    focus = Focus() if overlays else focus
    skipped = [find_dialect(name).FOLDER for name in NAMES if focus.dialect not in (None, name)]
    parsed = documents.parse(map(Path, overlays), problems, skipped)

    def find_errors(some: Sequence[Node]) -> set[Location]:
        try:
            _build(parsed.shipped, some, focus, Problems())
        except DefinitionError as error:
            return {each.at for each in error.problems}
        return set()

    try:
        catalog = _build(parsed.shipped, parsed.overlays, focus, problems)
    except DefinitionError as error:
        blame_overlays(error.problems, parsed.overlays, find_errors)
        raise DefinitionError(error.problems) from None
    return replace(catalog, inputs=tuple(parsed.inputs))
