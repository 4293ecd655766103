"""Finds the matrix instructions, directives and register declarations in PTX text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from intrinsics.audit.scan.assignments import Assignments
from intrinsics.base.comments import C_COMMENT, blank_out

MAX_STATEMENT = 20_000
GAP = "\x01"  # stands for text that a macro or a variable supplies
CONSTANT = "constant"  # the type of an inline asm operand whose value the compiler fills in
COMMENT_OR_STRING = rf'{C_COMMENT}|"[^"\n]*"'
DIGITS = str.maketrans("", "", "0123456789")
DECLARATION = re.compile(r"((?:\s*\.\w+)+)(.*)", re.DOTALL)


class Registers:
    """The types that a function declares. A name declared with two types has none."""

    def __init__(self, types: dict[str, str | None]) -> None:
        self.types = types  # `%r<>` stands for %r0, %r1, ...
        stems: dict[str, set[str | None]] = {}
        for name, found in types.items():
            stems.setdefault(name.removesuffix("<>").translate(DIGITS), set()).add(found)
        self.digits_matter = any(len(each) > 1 for each in stems.values())

    def __call__(self, name: str) -> str | None:
        base, _, component = name.partition(".")
        names = (base, base.rstrip("0123456789") + "<>")
        declared = {self.types[each] for each in names if each in self.types}
        found = declared.pop() if len(declared) == 1 else None
        return found.rpartition(".")[2] if found and component else found


def _add_declaration(text: str, types: dict[str, str | None]) -> None:
    if match := DECLARATION.match(text):
        found = "".join(match[1].split())[1:]
        for name in re.sub(r"<[^>]*>", "<>", match[2]).replace(",", " ").split():
            types[name] = found if types.get(name, found) == found else None


@lru_cache(maxsize=1024)
def share_registers(types: frozenset[tuple[str, str | None]] = frozenset()) -> Registers:
    """Return one object for equal declarations, so that functions can share their verdicts."""
    return Registers(dict(types))


class Statement(NamedTuple):
    offset: int
    opcode: str
    operands: str | None  # None to judge the opcode alone
    registers: Registers
    target: str | None
    version: str | None
    function: int  # where it starts
    assignments: Assignments


@lru_cache(maxsize=1024)
def _compile_pattern(heads: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(
        rf"""(?<![\w.$%])(?P<opcode>(?:{"|".join(map(re.escape, heads))})
               (?:\s*\.[\w:{GAP}]+|(?:{GAP}|[%$]\d+(?![\d\s]*[,;]))[\w:]*){{1,64}})
               (?P<operands>[^;]{{0,{MAX_STATEMENT}}})
          | \.(?: reg\b(?P<declared>[^;()]{{0,{MAX_STATEMENT}}})(?P<ended>;?)
                | (?P<directive>version|target)[ \t]+(?P<value>[\w.]+)
                | (?P<function>entry|func)\b)""",
        re.VERBOSE | re.ASCII,
    )


def find_statements(text: str, heads: Sequence[str], outer: Registers) -> Iterator[Statement]:
    """Yield each instruction whose first word is among `heads`.

    `outer` are the names that are known before any declaration, such as inline asm's operands.
    """
    known: Registers | None = outer
    types = dict(outer.types)
    directives: dict[str, str] = {}
    function = 0
    text = blank_out(text, COMMENT_OR_STRING)
    assignments = Assignments(text, 0)
    for match in _compile_pattern(tuple(heads)).finditer(text):
        if opcode := match["opcode"]:
            known = known or share_registers(frozenset(types.items()))
            yield Statement(
                match.start(),
                "".join(opcode.split()),
                match["operands"],
                known,
                directives.get("target"),
                directives.get("version"),
                function,
                assignments,
            )
        elif match["directive"]:
            directives[match["directive"]] = match["value"]
        elif match["function"]:
            known, types, function = outer, dict(outer.types), match.start()
            assignments = Assignments(text, function)
        elif match["ended"]:  # otherwise it is a parameter
            _add_declaration(match["declared"], types)
            known = None
