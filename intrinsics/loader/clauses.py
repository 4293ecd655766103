"""Compiles the conditions and templates of a record, and carries on after an error.

After an error, each of these returns a stand-in, so that the rest of the record is still checked.
"""

from __future__ import annotations

from intrinsics.base.errors import Problems, Text
from intrinsics.language.compiler import compile_expression
from intrinsics.language.template import Template, compile_template
from intrinsics.language.values import ALWAYS, BOOLEAN, Expression, Scope


def check_condition(text: Text | None, scope: Scope, problems: Problems) -> Expression:
    """Return the compiled condition. One that is left out always holds."""
    if text:
        with problems:
            return compile_expression(text, scope, BOOLEAN)
    return ALWAYS


def check_template(text: Text, scope: Scope, problems: Problems) -> Template:
    with problems:
        return compile_template(text, scope)
    return Template(text, ())


def check_optional_template(text: Text | None, scope: Scope, problems: Problems) -> Template | None:
    return check_template(text, scope, problems) if text else None


def unfold(text: str | None) -> str:
    """Return a sentence from the YAML on one line."""
    return " ".join((text or "").split())
