"""`mmagen diff`: what two targets, versions, releases or saved catalogs differ in."""

from __future__ import annotations

import json
import re
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from intrinsics import Catalog, Error, QueryError
from intrinsics.analysis.describe import version_in_words
from intrinsics.audit import compare
from intrinsics.audit.compare import Snapshot
from intrinsics.base.errors import unknown_message
from intrinsics.language.values import Candidate
from mmagen.commands.shared import flags
from mmagen.commands.shared.choice import load_catalog
from mmagen.emitters.views import diff as diff_view
from mmagen.io.console import printable

TRUTH = ("truth", "ptxas", "catalog")


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_defs(parser)
    parser.add_argument(
        "old", metavar="OLD", help="sm_80, A100, ptx8.7, cuda12.8, a file, llvm22 or truth"
    )
    parser.add_argument("new", metavar="NEW", help="another of the same kind")
    flags.add_target(parser)
    flags.add_where(parser)
    flags.add_format(parser, "text", "json", "markdown")


class Side(NamedTuple):
    forms: Snapshot
    target: str | None = None
    version: str | None = None


def _side(text: str, catalog: Catalog, truth: Snapshot) -> Side:
    isa, word = catalog.isa, text.strip().lower()
    if word in TRUTH:
        return Side(truth)
    if llvm := re.fullmatch(r"llvm[-:= ]?(\d{1,4})", word):
        release = catalog.release(int(llvm[1]))
        label = f"stock LLVM {release.number}"
        known = [release.known_in(each) for each in catalog.isas.values()]
        return Side(compare.of_catalog(label, catalog.as_shipped(release), known))
    if named := re.fullmatch(r"(ptx|cuda)[-:= ]?([\d.]+)", word):
        version = catalog.version(*((named[2], None) if named[1] == "ptx" else (None, named[2])))
        return Side(truth, version=version)
    readings = []
    with suppress(QueryError):
        readings.append(Side(truth, target=catalog.isa_of(word).target(word).name))
    with suppress(QueryError):
        readings.append(Side(truth, version=isa.version(word)))
    if len(readings) > 1:
        raise Error(
            f"'{text}' could be {readings[0].target} or ptx{readings[1].version}; say which"
        )
    if readings:
        return readings[0]
    if re.fullmatch(r"[\d.]+", word):
        return Side(truth, version=isa.version_of_toolkit(word))
    if word.endswith(".json") or Path(text).exists():
        path = Path(text, "catalog.json") if Path(text).is_dir() else Path(text)
        with path.open("rb") as file:
            return Side(compare.of_saved(text, file.read(compare.MAX_SAVED_BYTES + 1)))
    raise Error(unknown_message("target, version or file", text, [*catalog.target_names, *TRUTH]))


def _views(sides: list[Side], catalog: Catalog, arguments: Namespace) -> list[Snapshot]:
    if len({(side.target is None, side.version is None) for side in sides}) > 1:
        raise Error("compare two targets, two versions, or two of: a file, llvmN and truth")
    target = arguments.target and catalog.isa_of(arguments.target).target(arguments.target).name
    version = catalog.version(arguments.ptx, arguments.cuda)
    if (target and sides[0].target) or (version and sides[0].version):
        raise Error("a flag cannot choose what the two sides already choose")
    isas = [catalog.isa_of(side.target or target) for side in sides]
    if (version or sides[0].version) and not any(each.has_versions for each in isas):
        isas[0].require_versions()
    views = []
    for side, isa in zip(sides, isas, strict=True):
        label, here = side.forms.label, side.target or target
        now = (side.version or version) if isa.has_versions else None
        if side.target or side.version:
            # A target that one side's version lacks is new or dropped, and no error.
            chosen = frozenset(
                isa.pairs([here], [now]) if here and now else catalog.select(here, now, None)
            )
            label = side.target or version_in_words(isa, side.version or "")
        else:
            chosen = frozenset(
                p for p in side.forms.pairs if here in (None, p[0]) and now in (None, p[1])
            )
        whole = not (side.target or side.version)
        views.append(side.forms.viewed(label, chosen, targets=not side.target, versions=whole))
    return views


def run(arguments: Namespace) -> int:
    catalog = load_catalog(arguments)
    truth = compare.of_catalog(
        "the catalog", catalog, [each.pairs() for each in catalog.isas.values()]
    )
    sides = [_side(text, catalog, truth) for text in (arguments.old, arguments.new)]
    old, new = _views(sides, catalog, arguments)
    changes = list(compare.changes(old, new))
    if arguments.where is not None:
        test = catalog.predicate(arguments.where)

        def values(change: compare.Change) -> Candidate:
            derived = catalog[change.id].attributes if change.id in catalog else {}
            return Candidate({**derived, **change.entry.attributes, "family": change.entry.family})

        changes = [change for change in changes if test(values(change))]
    sections = diff_view.sections(old, new, changes, catalog.scope)
    if arguments.format == "json":
        data = {
            "old": old.label,
            "new": new.label,
            **diff_view.novelties(old, new),
            **{kind: [c.id for c in changes if c.kind == kind] for kind in ("added", "removed")},
            "renamed": compare.renames(changes),
            "changed": [
                {"id": c.id, "change": c.kind, "pairs": sorted(c.pairs)}
                for c in changes
                if c.kind not in ("added", "removed")
            ],
        }
        print(json.dumps(data))
    else:
        write = diff_view.as_markdown if arguments.format == "markdown" else diff_view.as_text
        print(printable(write(f"From {old.label} to {new.label}", sections)), end="")
    return int(bool(sections))
