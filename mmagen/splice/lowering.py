"""Swaps the matrix cases of getTgtMemIntrinsic for an include."""

from __future__ import annotations

import re
from collections.abc import Collection

from intrinsics.base.comments import C_COMMENT, blank_out
from mmagen.splice.tablegen import Unrecognised

FUNCTION = re.compile(r"::getTgtMemIntrinsic\s*\(.*?^\}", re.DOTALL | re.MULTILINE)

LABEL = re.compile(r"case\s+Intrinsic::\s*(\w+)\s*:")
LABELS = re.compile(rf"^[ \t]*(?:{LABEL.pattern}\s*)+", re.MULTILINE)
_ASSIGNMENTS = r"(?:\s*Info\.[^;{}]*;)+\s*return true;"
BODY = re.compile(rf"(?:\{{{_ASSIGNMENTS}\s*\}}|{_ASSIGNMENTS})(?:[ \t\r]*\n)+")
MATRIX_NAME = re.compile(r"nvvm_(wmma|ldmatrix|stmatrix)_")


def splice_cases(text: str, covered: Collection[str], include: str, newline: str) -> str:
    """Return the text with the include. `covered` are the intrinsics that it has a case for."""
    code = blank_out(text, C_COMMENT)
    function = FUNCTION.search(code)
    if not function:
        raise Unrecognised(0, "found no function getTgtMemIntrinsic")
    spans = []
    for labels in LABELS.finditer(code, *function.span()):
        names = LABEL.findall(labels[0])
        if not any(MATRIX_NAME.match(name) for name in names):
            continue
        if strangers := [name for name in names if name not in covered]:
            raise Unrecognised(labels.start(), f"the generated cases do not cover {strangers[0]}")
        body = BODY.match(code, labels.end())
        if not body:
            raise Unrecognised(labels.end(), "this case does more than fill in Info and return")
        # Blank lines go with the case. A comment, which `code` shows as blank, stays.
        last = labels.end() + len(body[0].rstrip())
        blank = re.compile(r"(?:[ \t\r]*\n)*").match(text, last)
        spans.append((labels.start(), blank.end() if blank else last))
    line = f'#include "{include}"'
    if line in function[0]:
        if spans:
            raise Unrecognised(spans[0][0], f"hand-written matrix cases stand beside {line}")
        return text
    if not spans:
        raise Unrecognised(function.start(), f"found neither a matrix case nor {line}")
    for start, end in reversed(spans):
        text = text[:start] + (line + newline * 2 if start == spans[0][0] else "") + text[end:]
    return text
