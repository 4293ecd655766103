"""Finds the calls of matrix intrinsics and the inline asm in textual LLVM IR."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from intrinsics.audit.scan.ptx import CONSTANT

MAX_ARGUMENTS = 20_000  # characters
COMMENT = re.compile(r'"[^"]*"|;[^\n]*')
ITEM = re.compile(
    r"""^[ \t]*(?:declare\b[^@]{0,4000}@"?[\w.]*|(?P<define>define\b[^\n]*))
      | @"?(?P<callee>llvm\.\w+\.[\w.]+)"?\s*\(
      | \basm\s+(?:[a-z]+\s+){0,4}"(?P<asm>[^"]*)"\s*,\s*"(?P<constraints>[^"]*)"
      | "[^"]*" """,
    re.VERBOSE | re.MULTILINE,
)
GROUP = re.compile(r"^attributes\s+(#\d+)\s*=(.*)", re.MULTILINE)
# Since LLVM 21, "f" and "d" give untyped registers too.
CONSTRAINTS = {
    "b": "pred",
    "h": "b16",
    "r": "b32",
    "f": "b32",
    "l": "b64",
    "d": "b64",
    "n": CONSTANT,
    "i": CONSTANT,
}


class Place(NamedTuple):
    offset: int
    target: str | None  # from the attributes of the function around it
    version: str | None
    function: int  # where it starts


class Call(NamedTuple):
    place: Place
    name: str
    returns: str  # the text between `call` and the name
    arguments: list[str] | None


class InlineAsm(NamedTuple):
    place: Place
    text: str
    types: frozenset[tuple[str, str | None]]


def _arguments(text: str, start: int) -> list[str] | None:
    arguments, depth = [], 0
    for mark in re.compile(r"[()\[\]{}<>,]").finditer(text, start, start + MAX_ARGUMENTS):
        depth += (mark[0] in "([{<") - (mark[0] in ")]}>")
        if depth < 0 or (depth == 0 and mark[0] == ","):
            arguments.append(" ".join(text[start : mark.start()].split()))
            start = mark.end()
        if depth < 0:
            return [] if arguments == [""] else arguments
    return None


def _asm_text(text: str) -> str:
    """With escapes and `${0:r}` made plain, and as long as before."""

    def plain(match: re.Match[str]) -> str:
        if match[1]:
            return (chr(int(match[1], 16)) if match[1].upper() != "01" else " ").rjust(3)
        return f"${match[2]}".ljust(len(match[0]))

    return re.sub(r"\\([0-9A-Fa-f]{2})|\$\{(\d+)(?::\w+)?\}", plain, text)


def items(text: str, prefixes: Collection[str]) -> Iterator[Call | InlineAsm]:
    text = COMMENT.sub(lambda match: match[0] if match[0][0] == '"' else " " * len(match[0]), text)
    groups = dict(GROUP.findall(text))
    target = version = None
    function = 0
    for match in ITEM.finditer(text):
        if line := match["define"]:
            line += "".join(groups.get(name, "") for name in re.findall(r"#\d+", line))
            cpu, features = (
                re.search(r'"target-cpu"="([\w-]+)"', line),
                re.findall(r"\+ptx(\d+)(\d)", line),
            )
            function = match.start()
            target, version = cpu and cpu[1], ".".join(features[-1]) if features else None
            if target and (waves := re.findall(r"\+wavefrontsize(\d+)", line)):
                target += f"/w{waves[-1]}"
        elif match["callee"] and ".".join(match["callee"].split(".")[:3]) in prefixes:
            place = Place(match.start(), target, version, function)
            before = text[max(0, match.start() - MAX_ARGUMENTS) : match.start()].rpartition("\n")[2]
            returns = re.split(r"\b(?:call|invoke)\b", before)[1:]
            yield Call(place, match["callee"], "".join(returns[-1:]), _arguments(text, match.end()))
        elif match["asm"]:
            codes = [each.lstrip("=&") for each in match["constraints"].split(",")]
            types = frozenset((f"${i}", CONSTRAINTS.get(code)) for i, code in enumerate(codes))
            yield InlineAsm(
                Place(match.start("asm"), target, version, function), _asm_text(match["asm"]), types
            )
