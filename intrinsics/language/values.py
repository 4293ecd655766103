"""Values, their static kinds, and checked expressions over them."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from operator import itemgetter
from typing import Any, TypeVar, cast

Value = bool | int | str | None
Values = Mapping[str, Value]
Result = TypeVar("Result")


class Candidate(dict[str, Value]):
    """The values of one candidate. A variable that its family lacks is none."""

    def __missing__(self, name: str) -> None:
        return None


class Base(Enum):
    BOOLEAN = "boolean"
    INTEGER = "integer"
    WORD = "word"
    LIST = "list"
    NONE = "none"


@dataclass(frozen=True)
class Kind:
    """The static type of an expression."""

    base: Base
    noun: str  # what errors call it
    words: frozenset[str] | None = None  # that a word may be; None if any text will do
    optional: bool = False  # it may also be none
    item: Kind | None = None  # of a list

    def __str__(self) -> str:
        if self.base is Base.NONE:
            return "none"
        return ("an " if self.noun[0] in "aeiou" else "a ") + self.noun

    def union(self, other: Kind) -> Kind | None:
        """Return the kind that holds both, or None if there is none."""
        if self.base is Base.NONE:
            return replace(other, optional=True)
        if other.base is Base.NONE:
            return replace(self, optional=True)
        if self.base is not other.base:
            return None
        item = self.item.union(other.item) if self.item and other.item else None
        if self.item and not item:
            return None
        words = None if self.words is None or other.words is None else self.words | other.words
        noun = self.noun if self.noun == other.noun else self.base.value
        return Kind(self.base, noun, words, self.optional or other.optional, item)


BOOLEAN = Kind(Base.BOOLEAN, "boolean")
INTEGER = Kind(Base.INTEGER, "integer")
TEXT = Kind(Base.WORD, "word")
NONE = Kind(Base.NONE, "none", optional=True)
ELEMENT_TYPE = "element type"


def one_of(noun: str, words: Iterable[str]) -> Kind:
    return Kind(Base.WORD, noun, frozenset(words))


def list_of(item: Kind) -> Kind:
    return Kind(Base.LIST, "list", item=item)


def kind_of(value: Value) -> Kind:
    if isinstance(value, str):
        return one_of("word", [value])
    if value is None:
        return NONE
    return BOOLEAN if isinstance(value, bool) else INTEGER


def memoise(
    reads: Iterable[str], compute: Callable[[Values], Result]
) -> Callable[[Values], Result]:
    """Return `compute`, but run only once for each combination of the variables that it reads."""
    names = sorted(reads)
    key_of: Callable[[Values], object] = itemgetter(*names) if names else lambda values: None
    results: dict[object, Result] = {}

    def lookup(values: Values) -> Result:
        key = key_of(values)
        try:
            return results[key]
        except KeyError:
            result = results[key] = compute(values)
            return result

    return lookup


@dataclass(frozen=True, eq=False)
class Expression:
    kind: Kind
    reads: frozenset[str]  # the variables it depends on
    evaluate: Callable[[Values], Any]  # `kind` says what comes back
    depth: int = 0
    # What it was compiled from, for the emitters that write it in another language.
    operation: str = ""
    parts: tuple[Expression, ...] = ()


def constant(value: object, kind: Kind) -> Expression:
    return Expression(kind, frozenset(), lambda values: value)


def variable(name: str, kind: Kind) -> Expression:
    return Expression(kind, frozenset([name]), itemgetter(name), operation="variable")


ALWAYS = constant(True, BOOLEAN)
NEVER = constant(False, BOOLEAN)


class Encoding(Enum):
    FLOAT = "float"
    SIGNED = "signed"
    UNSIGNED = "unsigned"
    RAW = "raw"


@dataclass(frozen=True)
class ElementType:
    name: str
    bits: int
    encoding: Encoding
    packed_bits: int | None = None  # in memory, where a load widens it
    names: Mapping[str, str] = field(default_factory=dict, compare=False)  # by vocabulary
    ignored_bits: int = 0  # the lowest ones, which a multiply does not read

    @property
    def attributes(self) -> dict[str, Value]:
        return {
            "bits": self.bits,
            "float": self.encoding is Encoding.FLOAT,
            "integer": self.encoding in (Encoding.SIGNED, Encoding.UNSIGNED),
            "signed": self.encoding is Encoding.SIGNED,
            **self.names,
        }


@dataclass(frozen=True)
class Scope:
    """The names that an expression may use."""

    types: Mapping[str, ElementType]
    sets: Mapping[str, tuple[str, ...]]
    names: Mapping[str, Expression] = field(default_factory=dict)

    def with_names(self, names: Mapping[str, Expression]) -> Scope:
        return replace(self, names={**self.names, **names})

    def with_names_in_front(self, names: dict[str, Expression]) -> Scope:
        """Like `with_names`, but nothing is copied: `names` may grow, and lazy ones stay lazy."""
        return replace(self, names=ChainMap(names, cast("dict[str, Expression]", self.names)))

    @property
    def element(self) -> Kind:
        return one_of(ELEMENT_TYPE, self.types)
