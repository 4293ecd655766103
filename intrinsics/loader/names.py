"""Resolves the names in a record, with an error at the name if it is unknown or defined twice."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from intrinsics.base.errors import Problem, Problems, Text, report_unknown
from intrinsics.schema.family import Clause

Found = TypeVar("Found")
AnyClause = TypeVar("AnyClause", bound=Clause)


def look_up(noun: str, name: Text, table: Mapping[Any, Found]) -> Found:
    """Return the entry for `name`, or raise a Problem that suggests the closest one."""
    if name not in table:
        raise report_unknown(noun, name, table, name.at)
    return table[name]


def require_distinct(names: Iterable[Text], problems: Problems) -> None:
    first: dict[str, Text] = {}
    for name in names:
        if name in first:
            problems.add(Problem(name.at, f"'{name}' is already defined at {first[name].at}"))
        else:
            first[name] = name


def drop_duplicates(clauses: Sequence[AnyClause], problems: Problems) -> list[AnyClause]:
    """Return the first clause with each id, and report the others."""
    require_distinct((each.id for each in clauses), problems)
    first: dict[str, AnyClause] = {}
    for clause in clauses:
        first.setdefault(clause.id, clause)
    return list(first.values())
