"""Compiles the conditions and templates of a record, and carries on after an error."""

from __future__ import annotations

from intrinsics.base.errors import Problems, Text
from intrinsics.base.nodes import Record
from intrinsics.language.compiler import compile_expression
from intrinsics.language.template import Template, compile_template
from intrinsics.language.values import ALWAYS, BOOLEAN, Expression, Scope
from intrinsics.loader.documents import need


def condition(record: Record, key: str, scope: Scope, problems: Problems) -> Expression:
    """After an error this gives a stand-in, so that the rest of the record is still checked."""
    if key in record:
        with problems:
            return compile_expression(record[key], scope, BOOLEAN)
    return ALWAYS


def template(record: Record, key: str, scope: Scope, problems: Problems) -> Template:
    with problems:
        return compile_template(need(record, key), scope)
    return Template(Text("", record.at), ())


def optional_template(
    record: Record, key: str, scope: Scope, problems: Problems
) -> Template | None:
    return template(record, key, scope, problems) if key in record else None
