"""Values, their static kinds, and checked expressions over them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import Any, TypeVar

Value = bool | int | str | None
Values = Mapping[str, Value]
Result = TypeVar("Result")


class Candidate(dict[str, Value]):
    """The values of one candidate. A variable that its family lacks is none."""

    def __missing__(self, name: str) -> None:
        return None


@dataclass(frozen=True)
class Kind:
    """What an expression can give. `words` is None where any text will do."""

    base: str  # boolean, integer, word, list or none
    noun: str
    words: frozenset[str] | None = None
    optional: bool = False
    item: Kind | None = None

    def __str__(self) -> str:
        if self.base == "none":
            return "none"
        return ("an " if self.noun[0] in "aeiou" else "a ") + self.noun

    def union(self, other: Kind) -> Kind | None:
        """The kind that holds both, if there is one."""
        if "none" in (self.base, other.base):
            return replace(other if self.base == "none" else self, optional=True)
        if self.base != other.base:
            return None
        item = self.item.union(other.item) if self.item and other.item else None
        if self.item and not item:
            return None
        words = None if self.words is None or other.words is None else self.words | other.words
        noun = self.noun if self.noun == other.noun else self.base
        return Kind(self.base, noun, words, self.optional or other.optional, item)


BOOLEAN = Kind("boolean", "boolean")
INTEGER = Kind("integer", "integer")
TEXT = Kind("word", "word")
NONE = Kind("none", "none", optional=True)
ELEMENT_TYPE = "element type"


def list_of(item: Kind) -> Kind:
    return Kind("list", "list", item=item)


def kind_of(value: Value) -> Kind:
    if isinstance(value, str):
        return Kind("word", "word", frozenset([value]))
    return NONE if value is None else BOOLEAN if isinstance(value, bool) else INTEGER


def memoised(
    reads: Iterable[str], compute: Callable[[Values], Result]
) -> Callable[[Values], Result]:
    """Run `compute` once for each combination of the variables it reads."""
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


def constant(value: object, kind: Kind) -> Expression:
    return Expression(kind, frozenset(), lambda values: value)


def variable(name: str, kind: Kind) -> Expression:
    return Expression(kind, frozenset([name]), itemgetter(name))


ALWAYS = constant(True, BOOLEAN)


@dataclass(frozen=True)
class ElementType:
    name: str
    bits: int
    encoding: str
    packed_bits: int | None = None  # in memory, where a load widens it
    names: Mapping[str, str] = field(default_factory=dict, compare=False)  # by vocabulary

    @property
    def attributes(self) -> dict[str, Value]:
        return {
            "bits": self.bits,
            "float": self.encoding == "float",
            "integer": self.encoding in ("signed", "unsigned"),
            "signed": self.encoding == "signed",
            **self.names,
        }


@dataclass(frozen=True)
class Scope:
    """The names that an expression may use."""

    types: Mapping[str, ElementType]
    sets: Mapping[str, tuple[str, ...]]
    names: dict[str, Expression] = field(default_factory=dict)

    @property
    def element(self) -> Kind:
        return Kind("word", ELEMENT_TYPE, frozenset(self.types))
