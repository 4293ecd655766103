"""The grammar of expressions."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from intrinsics.base.errors import Problem, Text

if TYPE_CHECKING:
    from lark import Lark, Token

MAX_LENGTH = 2000
MAX_DEPTH = 50
WORDS = {"COMPARE", "PLUS", "MINUS", "MULTIPLY", "NAME", "INTEGER", "STRING"}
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
    | sum "not" "in" sum -> non_member
?sum: product | sum (PLUS | MINUS) product -> arithmetic
?product: atom | product MULTIPLY atom -> arithmetic
?atom: NAME -> name
    | INTEGER -> integer
    | STRING -> string
    | MINUS atom -> minus
    | NAME "(" choice ("," choice)* ")" -> call
    | "[" choice ("," choice)* "]" -> list
    | "(" choice ")" -> group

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
    depth: int = 0


class _TooDeep(Exception):
    pass


def _build_node(kind: str, parts: list[Node | Token]) -> Node:
    """Return a node. The parser calls this, which is much faster than a tree with positions."""
    children = tuple(part for part in parts if isinstance(part, Node))
    spans = [(p.start, p.end) if isinstance(p, Node) else (p.start_pos, p.end_pos) for p in parts]
    start, end = spans[0][0] or 0, spans[-1][1] or 0
    if kind == "group":
        return children[0]._replace(start=start, end=end)
    word = "".join(p for p in parts if not isinstance(p, Node) and p.type in WORDS)
    depth = 1 + max((child.depth for child in children), default=-1)
    if depth > MAX_DEPTH:
        raise _TooDeep
    return Node(str(kind), word, children, start, end, depth)


@cache
def _build_parser() -> Lark:
    from lark import Lark, Tree

    def build(kind: str, parts: list[Any]) -> object:
        # lark splices its helper rules for repetition into their parents, and needs trees for that.
        return Tree(kind, parts) if kind.startswith("_") else _build_node(kind, parts)

    options = {"keep_all_tokens": True, "maybe_placeholders": False, "tree_class": build}
    return Lark(GRAMMAR, parser="lalr", lexer="basic", **options)


@lru_cache(maxsize=4096)  # a part's expressions are compiled again for each of its families
def _parse(source: str) -> Node:
    if source.isascii() and source.isidentifier() and source not in KEYWORDS:  # as most are
        return Node("name", source, (), 0, len(source))
    return cast(Node, _build_parser().parse(source))


def parse(text: Text, start: int, end: int) -> Node:
    """Return the tree of `text[start:end]`. Positions in it count from `start`."""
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
