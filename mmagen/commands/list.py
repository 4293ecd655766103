"""`mmagen list`: the forms that match."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace

from intrinsics import Catalog
from intrinsics.model.selection import Selection
from mmagen.commands.shared import flags
from mmagen.commands.shared.choice import load_catalog
from mmagen.emitters.common import tables
from mmagen.emitters.portable.catalog import forms_json
from mmagen.emitters.views import listing
from mmagen.io.console import printable


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_defs(parser)
    flags.add_target(parser, several=True)
    flags.add_where(parser)
    parser.add_argument("--summary", action="store_true", help="only the types and shapes")
    parser.add_argument("--expand", action="store_true", help="a row for each size of a range")
    flags.add_format(parser, "table", "json", "csv", "markdown")


def _read_selection(catalog: Catalog, target: str | None, arguments: Namespace) -> Selection:
    """Among several targets, a version counts only for those that have versions."""
    unversioned = catalog.select(target, None, None)
    if len(arguments.target) > 1 and not unversioned.isa.has_versions:
        return unversioned
    return catalog.select(target, arguments.ptx, arguments.cuda)


def run(arguments: Namespace) -> int:
    catalog = load_catalog(arguments)
    arguments.target = arguments.target or [None]
    selections = {name: _read_selection(catalog, name, arguments) for name in arguments.target}
    sides = {t: catalog.keep_matching(each, arguments.where) for t, each in selections.items()}
    forms = sides[arguments.target[0]]
    if len(sides) > 1:
        header, rows = listing.in_common({printable(name): each for name, each in sides.items()})
    elif arguments.summary:
        header, rows = listing.overview(forms)
    elif arguments.format == "json":
        print(forms_json(forms, selections[arguments.target[0]].pairs))
        return 0
    else:
        header, rows = listing.forms(forms, fold=arguments.format != "csv" and not arguments.expand)
    if arguments.format == "json":
        print(json.dumps([dict(zip(header, row, strict=True)) for row in rows], indent=1))
    elif arguments.format == "csv":
        print(tables.csv_table(header, rows), end="")
    elif arguments.format == "markdown":
        cells = [list(map(tables.markdown_text, row)) for row in rows]
        print(tables.markdown_table(header, cells), end="")
    elif rows:
        print(tables.text_table(header, rows), end="")
    else:
        print("no form matches", file=sys.stderr)
    return 0
