"""`mmagen list`: the forms that match."""

from __future__ import annotations

import sys
from argparse import Namespace

import intrinsics
from emitters import listing, tables
from emitters.catalog import forms_json


def run(arguments: Namespace) -> int:
    target, ptx, cuda = arguments.target, arguments.ptx, arguments.cuda
    catalog = intrinsics.load(arguments.defs)
    forms = catalog.filter(target=target, ptx=ptx, cuda=cuda, where=arguments.where)
    if arguments.format == "json":
        print(forms_json(forms, catalog.select(target, ptx, cuda)))
    elif forms:
        print(tables.text_table(listing.HEADER, listing.rows(forms)), end="")
    else:
        print("no form matches", file=sys.stderr)
    return 0
