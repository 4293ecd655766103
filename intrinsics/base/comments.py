"""Blanks out the comments of a source text, so that offsets and line numbers stay true."""

from __future__ import annotations

import re

C_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"


def _blank(match: re.Match[str]) -> str:
    if match.lastgroup == "keep":
        return match[0]
    return "\n".join(" " * len(line) for line in match[0].split("\n"))


def blank_out(text: str, pattern: str, *, outside: str | None = None) -> str:
    """Return `text` with spaces in place of each match of `pattern`, and its line breaks kept.

    `outside` is a pattern, such as that of a string, within whose matches nothing is blanked.
    """
    if outside:
        pattern = f"(?P<keep>{outside})|{pattern}"
    return re.sub(pattern, _blank, text, flags=re.DOTALL | re.MULTILINE)
