"""The words and numbers that definitions are made of."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum

from intrinsics.schema.validators import Choice, Scalar

# Names end up in TableGen, C++, IR and shell lines, so their alphabet is small.
VARIABLE = Scalar("a name of letters, digits and '_'", r"[A-Za-z_]\w*")
NAME_OR_NOTHING = Scalar('a name, or ""', r"([A-Za-z_]\w*)?")
WORD = Scalar("a word of letters, digits, '_', '.' and ':'", r"[\w.:]+")
ID = Scalar("a name of letters, digits, '_', '.' and '-'", r"\w[\w.-]*")
CAPITAL = Scalar("a capital letter", "[A-Z]")
NUMBER = Scalar("a whole number", r"[0-9]{1,6}")
POSITIVE = Scalar("a positive number", r"[1-9][0-9]{0,5}")
VERSION = Scalar("a version such as 8.7", r"[0-9]{1,3}\.[0-9]{1,3}")
_BOUND = r"(>=|<=|>|<|==) *[0-9]{1,3}\.[0-9]{1,3}"
VERSION_RANGE = Scalar('a range such as ">=7.1" or ">=6.3, <6.5"', rf"{_BOUND}( *, *{_BOUND})*")
TARGET = Scalar("a target such as sm_90a or gfx1100/w32", r"[A-Za-z_][\w-]*(/\w+)?")
TARGET_TERM = Scalar("a target, a target with '+' or a group", r"\w[\w-]*(/\w+)?\+?")
EXPRESSION = Scalar("an expression (quote one that starts with '[')", r"\s*\S[\s\S]*")
TEXT = Scalar("text (quote text that starts with '{' or '[')", r"\s*\S[\s\S]*")
QUALIFIER = Scalar("a qualifier such as .shared", r"(\.[\w:]+)*")
WHITE_SPACE = Scalar("white space", r"[ \t\n]*")
VALUE_TYPE = Scalar(
    "a value type such as i32 or v2f16", r"(v[1-9][0-9]?)?(i[1-9][0-9]{0,2}|bf16|f(16|32|64))"
)


def choose_among(noun: str, members: Iterable[Enum]) -> Choice:
    """Return a validator for the words of an enumeration."""
    return Choice(noun, [each.value for each in members])
