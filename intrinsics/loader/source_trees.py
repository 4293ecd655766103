"""Checks what a release's record says about its source tree."""

from __future__ import annotations

import re
from collections.abc import Mapping

from intrinsics.base.errors import Problem, Problems, Text
from intrinsics.language.template import Template
from intrinsics.language.values import INTEGER, Scope, variable
from intrinsics.loader.clauses import check_template
from intrinsics.model.intrinsic import Tables
from intrinsics.model.source_tree import Region, SourceTree
from intrinsics.schema.documents import ReleaseRecord

PREDICATE_SCOPE = Scope({}, {}, {n: variable(n, INTEGER) for n in ("sm", "sms", "full", "ptx")})


def _refuse_stray(text: Text, pattern: str, noun: str, problems: Problems) -> None:
    if stray := re.search(pattern, text, re.ASCII):
        problems.add(Problem(text.locate(stray.start()), f"{stray[0]!r} is not allowed in {noun}"))


def _check_predicates(texts: Mapping[str, Text], problems: Problems) -> dict[str, Template]:
    """Return templates that each stay one expression, also inside a TableGen string."""
    for text in texts.values():
        _refuse_stray(text, r"[^\w {}().:<>=!&|,+*/-]|/[/*]", "a predicate", problems)
    return {str(k): check_template(text, PREDICATE_SCOPE, problems) for k, text in texts.items()}


def build_source_tree(record: ReleaseRecord, problems: Problems) -> SourceTree:
    if record.case_ending:
        _refuse_stray(record.case_ending, r"[^\w ().:,;]", "the end of a case", problems)
    statements = filter(None, map(str.strip, (record.case_ending or "return true").split(";")))
    return SourceTree(
        predicates=_check_predicates(record.predicates, problems),
        helpers=_check_predicates(record.helpers or {}, problems),
        attributes={str(name): str(own) for name, own in record.attributes.items()},
        case_ending=tuple(f"{statement};" for statement in statements),
        regions={
            Tables(name): Region(
                markers=tuple(map(str, each.markers)),
                intrinsics_at=str(each.intrinsics_at),
                instructions_at=str(each.instructions_at),
                cases=tuple(map(str, each.cases)),
            )
            for name, each in record.regions.items()
        },
        hand_written=frozenset(map(str, record.hand_written)),
    )
