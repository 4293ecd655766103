"""Finds the code that a compiler may leave out although no `#if` does."""

from __future__ import annotations

import re
from bisect import bisect_right

from intrinsics.audit.cxx.lexer import CHARACTER, QUOTED, RAW_LITERAL

MARK = re.compile(
    rf"""{QUOTED}|{RAW_LITERAL}|{CHARACTER}|^[ \t]*\#[^\n]*
       |(?P<opening>(?<![.>:])\btemplate\s*<|\bif\s+constexpr\b)|(?P<sign>[{{}}();])""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
GOES_ON = re.compile(r"\s*(?:else\b|[>,{)])")  # after a brace that does not end the construct


class Templates:
    """The stretches of `code` that are a template or an `if constexpr`."""

    def __init__(self, code: str) -> None:
        self._edges: list[int] = []  # starts and ends in turn
        depth, opened_at = 0, None
        for match in MARK.finditer(code):
            if match["opening"] and opened_at is None:
                opened_at = depth
                self._edges.append(match.start())
            if not match["sign"]:
                continue
            depth += (match[0] in "{(") - (match[0] in "})")
            ends = opened_at is not None and depth <= opened_at and match[0] in "};"
            if ends and not GOES_ON.match(code, match.end()):
                opened_at = None
                self._edges.append(match.end())

    def __contains__(self, offset: int) -> bool:
        return bisect_right(self._edges, offset) % 2 == 1
