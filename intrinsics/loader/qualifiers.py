"""Adds a family's `qualifiers` to the templates of its opcode and of its intrinsics' names."""

from __future__ import annotations

from collections.abc import Sequence

from intrinsics.base.errors import Problem, Problems, Text
from intrinsics.base.wording import join_words
from intrinsics.language.template import Template
from intrinsics.language.values import Scope
from intrinsics.loader.clauses import check_template
from intrinsics.schema.family import QualifierRecord


def _find_text(qualifier: QualifierRecord) -> Text:
    return qualifier.text or Text(f"[.{{{qualifier.id}}}]", qualifier.id.at)


def add_to_opcode(
    template: Template, qualifiers: Sequence[QualifierRecord], scope: Scope, problems: Problems
) -> Template:
    for qualifier in qualifiers:
        after = qualifier.after
        if after and after not in template.shown_names:
            choices = join_words([n for n in template.shown_names if n in scope.names], "or")
            message = f"the opcode does not show '{after}'; put the qualifier after {choices}"
            problems.add(Problem(after.at, message))
        template = template.insert(check_template(_find_text(qualifier), scope, problems), after)
    return template


def add_to_name(
    template: Template,
    qualifiers: Sequence[QualifierRecord],
    separator: str,
    scope: Scope,
    problems: Problems,
) -> Template:
    """Return it with each qualifier as LLVM names them: `.kind::f16` becomes `.kind.f16`."""
    for qualifier in qualifiers:
        added = check_template(_find_text(qualifier), scope, problems)
        template = template.insert(added.respell(r"[.:]+", separator), qualifier.after)
    return template
