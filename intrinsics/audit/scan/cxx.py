"""Finds inline asm in C, C++ and CUDA source, without preprocessing it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from intrinsics.audit.scan.ptx import CONSTANT, GAP

TOKEN = re.compile(
    r"""(?P<skip> //(?:\\\n|[^\n])* | /\*.*?(?:\*/|\Z) | \\\n )
      | ^[ \t]*\#[ \t]*(?P<directive>if\w*|el\w+|endif|include)\b(?P<condition>(?:\\\n|[^\n])*)
      | R"(?P<mark>[^()\s\\]{0,16})\((?P<raw>.*?)\)(?P=mark)"
      | "(?P<string>(?:\\.|[^"\\\n])*)"
      | '(?:\\.[^'\n]{0,8}|[^'\\\n])'
      | \w+ | \S""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
ASM = ("asm", "__asm", "__asm__")
MODIFIERS = ("volatile", "__volatile__", "__volatile", "inline", "goto")
CONSTRAINTS = {
    "h": "b16",
    "r": "b32",
    "f": "f32",
    "l": "b64",
    "d": "f64",
    "n": CONSTANT,
    "i": CONSTANT,
}


@dataclass
class Snippet:
    """A run of string literals as one text, with GAP for whatever else stands between them."""

    is_asm: bool
    guarded: bool  # under a preprocessor condition
    function: int = 0  # equal for statements that are sure to be compiled into one function
    text: str = ""
    origins: list[tuple[int, int]] = field(default_factory=list)  # offsets in text, and in the file
    constraints: list[str] = field(default_factory=list)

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

    def origin(self, offset: int) -> int:
        start, place = max(each for each in self.origins if each[0] <= offset)
        return place + offset - start

    @property
    def types(self) -> frozenset[tuple[str, str | None]]:
        return frozenset(
            (f"%{index}", CONSTRAINTS.get(text.lstrip("=+&")))
            for index, text in enumerate(self.constraints)
        )


def _is_literal(token: re.Match[str]) -> bool:
    return token["string"] is not None or token["raw"] is not None


def _live_tokens(text: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Each token outside `#if 0`, and whether a condition other than an include guard holds it."""
    states: list[str] = []
    for token in TOKEN.finditer(text):
        directive = token["directive"]
        if directive and directive.startswith("if"):
            words = re.findall(r"\w+", token["condition"].partition("/")[0])
            guard = re.compile(rf"\s*#\s*define\s+{words[-1] if words else ''}\b")
            if (directive, words) == ("if", ["0"]):
                states.append("dead")
            else:
                is_guard = directive == "ifndef" and guard.match(text, token.end())
                states.append("open" if is_guard else "guarded")
        elif directive and directive != "include" and states:
            states[-1:] = [] if directive == "endif" else ["guarded"]
        if not token["skip"] and "dead" not in states:
            yield token, "guarded" in states


def _asm(tokens: Iterator[tuple[re.Match[str], bool]], snippet: Snippet) -> None:
    """Read on from the opening parenthesis of an asm statement to the closing one."""
    depth, colons, certain, previous = 1, 0, True, ""
    for token, _ in tokens:
        word = token[0]
        depth += (word == "(") - (word == ")")
        if depth == 0 or word == ";":
            break
        if depth == 1 and word == ":":
            colons += 1
        elif colons == 0:
            snippet.add(token)
        elif depth == 1 and colons < 3 and _is_literal(token):
            snippet.constraints.append(token["string"] or "")
        elif depth == 1 and word not in ",)" and previous != "[" and word not in "[]":
            certain = certain and colons > 2  # a macro may stand for any number of operands
        previous = word
    if not certain:
        snippet.constraints.clear()


def snippets(text: str) -> Iterator[Snippet]:
    tokens = _live_tokens(text)
    after_asm, function = False, 0
    for token, guarded in tokens:
        word = token[0]
        # Any of these may end a function, or start code that the compiler leaves out.
        if word in ("}", "if", "else", "case", "default") or token["directive"]:
            function = token.start()
        if after_asm and word == "(":
            snippet = Snippet(True, guarded, function)
            _asm(tokens, snippet)
            yield snippet
        elif _is_literal(token):
            snippet = Snippet(False, guarded)
            snippet.add(token)
            yield snippet
        after_asm = word in ASM or (after_asm and word in MODIFIERS)
