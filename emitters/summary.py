"""Many forms as a few rows of types and shapes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import NamedTuple

from intrinsics.family import dimensions
from intrinsics.language.values import Scope, Value

SHOWN_TYPES = 3  # A, B and C tell a multiply apart; D and the scales follow from them

Attributes = Mapping[str, Value]
Product = tuple[tuple[Value, ...], ...]


class Row(NamedTuple):
    types: str
    shapes: str
    members: list[Attributes]


def _merged(
    groups: dict[Product, list[Attributes]], column: int
) -> dict[Product, list[Attributes]]:
    """Join the products that differ in this column alone."""
    alike: dict[Product, list[Product]] = {}
    for key in groups:
        alike.setdefault(key[:column] + key[column + 1 :], []).append(key)
    return {
        (*rest[:column], tuple(v for key in keys for v in key[column]), *rest[column:]): [
            member for key in keys for member in groups[key]
        ]
        for rest, keys in alike.items()
    }


def _named(types: tuple[Value, ...], sets: Mapping[str, tuple[str, ...]]) -> str:
    """A set's name, where the types are many and just those."""
    fitting = (name for name, members in sets.items() if set(members) == set(types))
    text = ",".join(map(str, types))
    return next(fitting, text) if len(types) > SHOWN_TYPES else text


def _types(columns: list[str]) -> str:
    if len(columns) < SHOWN_TYPES:
        return " ".join(columns)
    a, b, c = columns
    return f"{a if a == b else f'{a} x {b}'} -> {c}"


def rows(forms: Iterable[Attributes], scope: Scope) -> list[Row]:
    """Forms of one family. A row stands for every combination of its types and shapes."""
    singles: dict[Product, list[Attributes]] = {}
    for attributes in forms:
        types = [value for value in attributes.values() if value in scope.types][:SHOWN_TYPES]
        key = tuple((value,) for value in [*types, attributes.get("shape") or ""])
        singles.setdefault(key, []).append(attributes)
    # Joining the shapes first suits some families, and joining them last others.
    *others, shape = range(min(map(len, singles)))
    orders = ([shape, *reversed(others)], [*reversed(others), shape])
    groups = min((reduce(_merged, order, singles) for order in orders), key=len)
    return [
        Row(
            _types([_named(each, scope.sets) for each in columns]),
            " ".join(sorted(map(str, shapes), key=lambda each: list(dimensions(each).values()))),
            members,
        )
        for (*columns, shapes), members in groups.items()
    ]
