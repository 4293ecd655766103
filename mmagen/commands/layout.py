"""`mmagen layout`: which lane and register hold which matrix element."""

from __future__ import annotations

import json
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence

from intrinsics import Catalog, Error, Form, Place
from intrinsics.audit import operands
from intrinsics.audit.auditor import Auditor
from intrinsics.audit.questions import answer_question
from intrinsics.audit.scan.ptx import find_statements, share_registers
from intrinsics.audit.verdict import Verdict
from intrinsics.base.errors import describe_unknown
from intrinsics.model.form import NO_MATRIX
from intrinsics.model.roles import OperandRole
from mmagen.commands.shared import flags
from mmagen.commands.shared.question import build_auditor, read_question
from mmagen.emitters.common import tables
from mmagen.emitters.views import layout as layout_view
from mmagen.emitters.views.layout import View
from mmagen.io.console import make_printable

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


def _parse_choices(texts: list[str], form: Form) -> dict[str, int]:
    known = {name for each in form.layouts.values() for name in each}
    found = {}
    for text in texts:
        match = re.fullmatch(rf"(?:([\w-]+)=)?{NUMBER}", text.strip())
        if not match:
            raise Error(f"--select takes NAME=NUMBER, not {text!r}")
        name = (match[1] or "selector").replace("-", "_")
        if name not in known:
            raise Error(
                describe_unknown("choice", name, known) if known else f"{form.id} has no {name}"
            )
        found[name] = int(match[2])
    return found


def _read_pasted_constants(text: str, form: Form, auditor: Auditor) -> dict[str, int]:
    """Return the immediates of a pasted PTX instruction, among which may be its selector."""
    found = next(find_statements(text, auditor.judge.heads, share_registers()), None)
    written = operands.split_operands(found.operands or "") if found else None
    constants = operands.read_constants(form, written or [])
    selector = form.find_operand(OperandRole.SELECTOR)
    if selector and selector.name in constants:
        constants["selector"] = constants[selector.name]
    return constants


def _parse_position(text: str) -> tuple[str | None, int, int]:
    """Return the operand, the row and the column of A[3][7], A[3,7] or 3,7."""
    pattern = rf"([A-Za-z_]+)?[\[(]?{NUMBER}(?:,|\]\[){NUMBER}[\])]?"
    match = re.fullmatch(pattern, "".join(text.split()))
    if not match:
        raise Error(f"--element takes a position such as 'A[3][7]' or 3,7, not {text!r}")
    return match[1], int(match[2]), int(match[3])


def _format_places(found: Mapping[str, Sequence[Place]], format: str) -> str:
    if format == "csv":
        rows = [[name, *map(str, place)] for name, places in found.items() for place in places]
        return tables.format_csv(["operand", *Place._fields], rows)
    return (
        json.dumps({name: [p._asdict() for p in places] for name, places in found.items()}) + "\n"
    )


def _explain_absence(verdict: Verdict) -> str:
    """Return why there is no layout to show."""
    if verdict.errors:
        return "; ".join(verdict.errors)
    if verdict.form:
        return verdict.form.layout_evidence or NO_MATRIX
    return verdict.unchecked


def _find_operand_name(word: str, form: Form) -> str:
    """Return the name of the operand that a user means: by its name, its role, or in any case."""
    names = [each.name for each in form.operands]
    matching = [name for name in names if name == word]
    matching += [name for name in names if name.lower() == word.lower()]
    matching += [each.name for each in form.operands if each.role.value == word.lower()]
    return matching[0] if matching else word.lower()


def _choose_operands(words: list[str], form: Form, catalog: Catalog) -> list[str]:
    """Return the operands that were asked for, or else all that have a layout."""
    asked = [_find_operand_name(word, form) for word in words]
    for name in asked:
        if name not in form.layouts:
            message = describe_unknown("operand with a layout", name, form.layouts)
            for other in catalog.find_by_any_name(form.opcode):
                if other.opcode == form.opcode and name in other.layouts:
                    raise Error(f"{message}; {other.id} has one")
            raise Error(message)
    return list(dict.fromkeys(asked or form.layouts))


def _select_places(view: View, lane: int | None, position: tuple[int, int] | None) -> list[Place]:
    return [
        place
        for place in view.layout.places
        if lane in (None, place.lane) and position in (None, (place.row, place.col))
    ]


def _note_assumptions(
    verdict: Verdict, form: Form, names: list[str], chosen: dict[str, int]
) -> None:
    """Say which form and which choices an answer is for, where the user left them open."""
    assumed = {
        key: legal[0]
        for name in names
        for key, legal in form.layouts[name].items()
        if len(legal) > 1 and key not in chosen
    }
    if verdict.others or assumed:
        settings = [f"{key} = {value}" for key, value in assumed.items()]
        print(f"note: this is for {', with '.join([form.id, *settings])}", file=sys.stderr)


def run(arguments: Namespace) -> int:
    text, auditor = read_question(arguments), build_auditor(arguments)
    verdict, *others = answer_question(text, auditor)
    if others:
        raise Error("give one instruction")
    form, catalog = verdict.form, auditor.judge.catalog
    if verdict.errors or not form or not form.layouts:
        print(make_printable(f"no layout: {_explain_absence(verdict)}"), file=sys.stderr)
        return 1
    asked = [name.strip() for each in arguments.operand for name in each.split(",")]
    position = None
    if arguments.element:
        operand, row, col = _parse_position(arguments.element)
        position, asked = (row, col), [operand] if operand else asked
    names = _choose_operands(asked, form, catalog)
    chosen = _read_pasted_constants(text, form, auditor) | _parse_choices(arguments.select, form)
    views = [layout_view.build_view(form, name, chosen) for name in names]
    found = {view.name: _select_places(view, arguments.lane, position) for view in views}
    if not any(found.values()):
        sizes = "; ".join(each.title for each in views)
        print(f"nothing is there; {views[0].layout.lanes} lanes hold {sizes}", file=sys.stderr)
        return 1
    is_question = arguments.lane is not None or position is not None
    if arguments.format == "svg":
        output = layout_view.format_svg(form, views, found if is_question else {}, arguments.all)
    elif arguments.format != "text":
        output = _format_places(found, arguments.format)
    elif is_question:
        output = layout_view.format_places(found, views)
    else:
        output = make_printable(layout_view.format_text(catalog, form, views, arguments.all))
    # A grid's title tells what it is for. Other answers would hide what was assumed.
    if is_question or arguments.format in ("json", "csv"):
        _note_assumptions(verdict, form, names, chosen)
    evidence = form.find_layout_evidence(auditor.selection.pairs)
    if evidence != form.layout_evidence:
        print(f"note: on {auditor.selection.target}, the layouts are {evidence}", file=sys.stderr)
    print(output, end="")
    return 0
