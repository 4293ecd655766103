"""Finds inline asm in C, C++ and CUDA source, without preprocessing it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from intrinsics.audit.scan.ptx import CONSTANT, GAP
from intrinsics.dialects.constraints import BY_CODE, IMMEDIATE_CODES

TOKEN = re.compile(
    r"""(?P<skip> //(?:\\\n|[^\n])* | /\*.*?(?:\*/|\Z) | \\\n )
      | ^[ \t]*\#[ \t]*(?P<directive>if\w*|el\w+|endif|include)\b(?P<condition>(?:\\\n|[^\n])*)
      | R"(?P<mark>[^()\s\\]{0,16})\((?P<raw>.*?)\)(?P=mark)"
      | "(?P<string>(?:\\.|[^"\\\n])*)"
      | '(?:\\.[^'\n]{0,8}|[^'\\\n])'
      | \w+ | \S""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
NESTING = {"(": 1, ")": -1}
ASM = ("asm", "__asm", "__asm__")
MODIFIERS = ("volatile", "__volatile__", "__volatile", "inline", "goto")
REGISTER_TYPES = {
    **{code: each.ptx_type for code, each in BY_CODE.items()},
    **dict.fromkeys(IMMEDIATE_CODES, CONSTANT),
}


class _Branch(Enum):
    """What an `#if` means for the lines under it."""

    DEAD = auto()  # `#if 0`
    INCLUDE_GUARD = auto()
    CONDITIONAL = auto()


@dataclass
class Snippet:
    """A run of string literals as one text, with GAP for whatever else stands between them."""

    is_asm: bool
    guarded: bool  # under a preprocessor condition
    function: int = 0  # equal for statements that are sure to be compiled into one function
    text: str = ""
    origins: list[tuple[int, int]] = field(default_factory=list)  # offsets in text, and in the file
    constraints: list[str] = field(default_factory=list)
    arguments: list[list[str]] = field(default_factory=list)  # the words after each constraint

    def add(self, token: re.Match[str]) -> None:
        group = "raw" if token["raw"] is not None else "string"
        if token[group] is None:
            self.text += "" if self.text.endswith(GAP) else GAP
            return
        self.origins.append((len(self.text), token.start(group)))
        # An escape becomes as many characters as it had, so that offsets stay true.
        escapes = {"\\n": " \n", "%%": " %"}
        pattern = "%%" if group == "raw" else r"\\.|%%"
        text = re.sub(pattern, lambda m: escapes.get(m[0], "  "), token[group], flags=re.S)
        self.text += re.sub(r"%\[(\w+)\]", r"%_\1 ", text)  # a named operand

    def find_origin(self, offset: int) -> int:
        """Return the offset in the file for an offset in `text`."""
        start, place = max(each for each in self.origins if each[0] <= offset)
        return place + offset - start

    @property
    def passed(self) -> dict[str, str]:
        """The operands that are given as one integer, without its suffix."""
        given = zip(self.constraints, self.arguments, strict=False)
        return {
            f"%{index}": words[0].rstrip("uUlL")
            for index, (_, words) in enumerate(given)
            if len(words) == 1 and words[0][0].isdigit()
        }

    @property
    def types(self) -> frozenset[tuple[str, str | None]]:
        return frozenset(
            (f"%{index}", REGISTER_TYPES.get(text.lstrip("=+&")))
            for index, text in enumerate(self.constraints)
        )


def _is_literal(token: re.Match[str]) -> bool:
    return token["string"] is not None or token["raw"] is not None


def _classify_branch(directive: re.Match[str], text: str) -> _Branch:
    words = re.findall(r"\w+", directive["condition"].partition("/")[0])
    if directive["directive"] == "if" and words == ["0"]:
        return _Branch.DEAD
    definition = re.compile(rf"\s*#\s*define\s+{words[-1] if words else ''}\b")
    if directive["directive"] == "ifndef" and definition.match(text, directive.end()):
        return _Branch.INCLUDE_GUARD
    return _Branch.CONDITIONAL


def _list_live_tokens(text: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Yield each token outside `#if 0`, and whether some other condition holds it."""
    branches: list[_Branch] = []
    for token in TOKEN.finditer(text):
        directive = token["directive"] or ""
        if directive.startswith("if"):
            branches.append(_classify_branch(token, text))
        elif directive == "endif" and branches:
            branches.pop()
        elif directive.startswith("el") and branches:
            branches[-1] = _Branch.CONDITIONAL
        if not token["skip"] and _Branch.DEAD not in branches:
            yield token, _Branch.CONDITIONAL in branches


def _read_asm(tokens: Iterator[tuple[re.Match[str], bool]], snippet: Snippet) -> None:
    """Read on from the opening parenthesis of an asm statement to the closing one."""
    depth, colons, certain, previous = 1, 0, True, ""
    for token, _ in tokens:
        word = token[0]
        depth += NESTING.get(word, 0)
        if depth == 0 or word == ";":
            break
        if depth == 1 and word == ":":
            colons += 1
        elif colons == 0:
            snippet.add(token)
        elif depth == 1 and colons < 3 and _is_literal(token):
            snippet.constraints.append(token["string"] or "")
            snippet.arguments.append([])
        elif depth > 1 and snippet.arguments and word not in "()":
            snippet.arguments[-1].append(word)
        elif depth == 1 and word not in ",)" and previous != "[" and word not in "[]":
            certain = certain and colons > 2  # a macro may stand for any number of operands
        previous = word
    if not certain:
        snippet.constraints.clear()


def find_snippets(text: str) -> Iterator[Snippet]:
    """Yield each asm statement, and each string literal outside one."""
    tokens = _list_live_tokens(text)
    after_asm, function = False, 0
    for token, guarded in tokens:
        word = token[0]
        # Any of these may end a function, or start code that the compiler leaves out.
        if word in ("}", "if", "else", "case", "default") or token["directive"]:
            function = token.start()
        if after_asm and word == "(":
            snippet = Snippet(True, guarded, function)
            _read_asm(tokens, snippet)
            yield snippet
        elif _is_literal(token):
            snippet = Snippet(False, guarded)
            snippet.add(token)
            yield snippet
        after_asm = word in ASM or (after_asm and word in MODIFIERS)
