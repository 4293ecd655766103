"""`mmagen list`: the forms that match."""

from __future__ import annotations

import json
import sys
from argparse import Namespace

import intrinsics
from emitters import listing, tables
from emitters.catalog import forms_json


def run(arguments: Namespace) -> int:
    target, ptx, cuda = arguments.target, arguments.ptx, arguments.cuda
    catalog = intrinsics.load(arguments.defs)
    forms = catalog.filter(target=target, ptx=ptx, cuda=cuda, where=arguments.where)
    if arguments.format == "json" and not arguments.summary:
        print(forms_json(forms, catalog.select(target, ptx, cuda)))
        return 0
    fold = arguments.format != "csv" and not arguments.expand
    header, rows = listing.overview(forms) if arguments.summary else listing.forms(forms, fold=fold)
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
