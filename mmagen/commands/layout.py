"""`mmagen layout`: which lane and register hold which matrix element."""

from __future__ import annotations

import json
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from intrinsics import Error, Form, Place
from intrinsics.audit import operands
from intrinsics.audit.auditor import Auditor
from intrinsics.audit.questions import verdicts
from intrinsics.audit.scan.ptx import registers, statements
from intrinsics.base.errors import unknown_message
from intrinsics.loader.pipeline import Focus
from intrinsics.model.form import NO_MATRIX
from mmagen.commands.shared import flags
from mmagen.commands.shared.choice import chosen_auditor, thing
from mmagen.emitters.common import tables
from mmagen.emitters.views import layout as layout_view
from mmagen.io.console import printable

NUMBER = r"(\d{1,6})"


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_defs(parser)
    flags.add_thing(parser, "csv", "svg")
    parser.add_argument("--operand", action="append", default=[], metavar="A,B", help="only these")
    parser.add_argument("--lane", type=int, metavar="N", help="what does this lane hold?")
    parser.add_argument("--element", metavar="A[ROW][COL]", help="where is this element?")
    parser.add_argument(
        "--select",
        "--selector",
        action="append",
        default=[],
        metavar="[NAME=]N",
        help="a selector, or another choice such as thread_id=1",
    )
    parser.add_argument("--all", action="store_true", help="draw a large matrix in full")


def _choices(texts: list[str], form: Form) -> dict[str, int]:
    known = {name for each in form.layouts.values() for name in each}
    found = {}
    for text in texts:
        match = re.fullmatch(rf"(?:([\w-]+)=)?{NUMBER}", text.strip())
        if not match:
            raise Error(f"--select takes NAME=NUMBER, not {text!r}")
        name = (match[1] or "selector").replace("-", "_")
        if name not in known:
            raise Error(
                unknown_message("choice", name, known) if known else f"{form.id} has no {name}"
            )
        found[name] = int(match[2])
    return found


def _pasted(text: str, form: Form, auditor: Auditor) -> dict[str, int]:
    """The immediates of a pasted PTX instruction, among which may be its selector."""
    found = next(statements(text, auditor.judge.heads, registers()), None)
    written = operands.split(found.operands or "") if found else None
    return operands.known_constants(form, written or [])


def _position(text: str) -> tuple[str | None, int, int]:
    """A[3][7], A[3,7] or 3,7."""
    pattern = rf"([a-z_]+)?[\[(]?{NUMBER}(?:,|\]\[){NUMBER}[\])]?"
    match = re.fullmatch(pattern, "".join(text.lower().split()))
    if not match:
        raise Error(f"--element takes a position such as 'A[3][7]' or 3,7, not {text!r}")
    return match[1], int(match[2]), int(match[3])


def _write(found: dict[str, Sequence[Place]], format: str) -> str:
    if format == "csv":
        rows = [[name, *map(str, place)] for name, places in found.items() for place in places]
        return tables.csv_table(["operand", *Place._fields], rows)
    return (
        json.dumps({name: [p._asdict() for p in places] for name, places in found.items()}) + "\n"
    )


def run(arguments: Namespace) -> int:
    text, auditor = thing(arguments), chosen_auditor(arguments, Focus())
    verdict, *others = verdicts(text, auditor)
    if others:
        raise Error("give one instruction")
    form = verdict.form
    if verdict.errors or not form or not form.layouts:
        reason = (
            "; ".join(verdict.errors)
            or (form and (form.layout_evidence or NO_MATRIX))
            or verdict.unchecked
        )
        print(printable(f"no layout: {reason}"), file=sys.stderr)
        return 1
    named, *position = _position(arguments.element) if arguments.element else (None,)
    names = [name.strip() for each in arguments.operand for name in each.lower().split(",")]
    names = list(dict.fromkeys([named] if named else names or form.layouts))
    for name in names:
        if name not in form.layouts:
            kin = (f for f in auditor.judge.catalog if f.opcode == form.opcode)
            hint = next((f"; {each.id} has one" for each in kin if name in each.layouts), "")
            raise Error(unknown_message("operand with a layout", name, form.layouts) + hint)
    chosen = _pasted(text, form, auditor) | _choices(arguments.select, form)
    views = [layout_view.view(form, name, chosen) for name in names]
    found: dict[str, Sequence[Place]] = {
        name: [
            place
            for place in layout.places
            if arguments.lane in (None, place.lane) and position in ([], [place.row, place.col])
        ]
        for name, layout, _ in views
    }
    asked = arguments.lane is not None or position
    if not any(found.values()):
        sizes = "; ".join(each.title for each in views)
        print(f"nothing is there; {views[0].layout.lanes} lanes hold {sizes}", file=sys.stderr)
        return 1
    if arguments.format == "svg":
        output = layout_view.as_svg(form, views, found if asked else {}, arguments.all)
    elif arguments.format != "text":
        output = _write(found, arguments.format)
    elif asked:
        output = layout_view.places_as_text(found, views)
    else:
        output = printable(layout_view.as_text(auditor.judge.catalog, form, views, arguments.all))
    # A grid's title tells what it is for. Other answers would hide what was assumed.
    assumed = {key: legal[0] for n in names for key, legal in form.layouts[n].items() if legal[1:]}
    settings = [f"{key} = {value}" for key, value in assumed.items() if key not in chosen]
    if (verdict.others or settings) and (asked or arguments.format in ("json", "csv")):
        print(f"note: this is for {', with '.join([form.id, *settings])}", file=sys.stderr)
    print(output, end="")
    return 0
