"""The grammar of expressions."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from intrinsics.errors import Problem, Text

if TYPE_CHECKING:
    from lark import Lark, Token, Tree

MAX_LENGTH = 2000
MAX_DEPTH = 50
KEYWORDS = ("if", "else", "or", "and", "not", "in")

GRAMMAR = r"""
?start: choice
?choice: either | either "if" either ["else" choice] -> conditional
?either: both | both ("or" both)+ -> any
?both: negation | negation ("and" negation)+ -> all
?negation: relation | "not" negation -> inverse
?relation: sum
    | sum COMPARE sum -> compare
    | sum "in" sum -> member
    | sum "not" "in" sum -> stranger
?sum: product | sum (PLUS | MINUS) product -> arithmetic
?product: atom | product MULTIPLY atom -> arithmetic
?atom: NAME -> name
    | INTEGER -> integer
    | STRING -> string
    | MINUS atom -> minus
    | NAME "(" choice ("," choice)* ")" -> call
    | "[" choice ("," choice)* "]" -> list
    | "(" choice ")"

COMPARE: "==" | "!=" | "<=" | ">=" | "<" | ">"
PLUS: "+"
MINUS: "-"
MULTIPLY: "*" | "//" | "/" | "%"
NAME: /[A-Za-z_][A-Za-z0-9_.]*/
INTEGER: /[0-9]{1,18}/
STRING: /'[^']*'/ | /"[^"]*"/
%ignore /\s+/
"""


class Node(NamedTuple):
    """A syntax tree. `word` is a leaf's text, an operator or a function's name."""

    kind: str
    word: str
    children: tuple[Node, ...]
    start: int
    end: int


@cache
def _parser() -> Lark:
    from lark import Lark

    return Lark(GRAMMAR, parser="lalr", lexer="basic", propagate_positions=True)


class _TooDeep(Exception):
    pass


def _node(tree: Tree[Token], depth: int) -> Node:
    if depth > MAX_DEPTH:
        raise _TooDeep
    word = "".join(child for child in tree.children if isinstance(child, str))
    children = tuple(
        _node(child, depth + 1) for child in tree.children if child and not isinstance(child, str)
    )
    return Node(str(tree.data), word, children, tree.meta.start_pos, tree.meta.end_pos)


@cache
def _parse(source: str) -> Node:
    if source.isascii() and source.isidentifier() and source not in KEYWORDS:  # as most are
        return Node("name", source, (), 0, len(source))
    return _node(_parser().parse(source), 0)


def parse(text: Text, start: int, end: int) -> Node:
    """Parse `text[start:end]`. Positions in the tree count from `start`."""
    from lark import UnexpectedInput

    source = text[start:end]
    if len(source) > MAX_LENGTH:
        raise Problem(text.at, f"an expression may have at most {MAX_LENGTH} characters")
    try:
        return _parse(source)
    except _TooDeep:
        raise Problem(text.at, f"an expression may nest at most {MAX_DEPTH} deep") from None
    except UnexpectedInput as error:
        token = getattr(error, "token", None)
        if token is not None and token.type == "$END":
            raise Problem(text.locate(end - 1), "the expression ends too early") from None
        offset = error.pos_in_stream or 0
        found = str(token or source[offset])
        advice = {"=": "==", "&": "and", "|": "or", "!": "not"}.get(found)
        message = f"unexpected {found!r}" + (f"; did you mean {advice!r}?" if advice else "")
        raise Problem(text.locate(start + offset, len(found)), message) from None
