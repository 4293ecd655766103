"""Warns of multiplies that the assembler emulates, and finds what to use in their place."""

from __future__ import annotations

from dataclasses import replace

from intrinsics.analysis.describe import describe_targets
from intrinsics.audit.verdict import Verdict
from intrinsics.base.wording import format_count, join_words
from intrinsics.catalog import Catalog
from intrinsics.model.execution import MachineCode
from intrinsics.model.form import Form
from intrinsics.model.isa import Availability
from intrinsics.model.roles import FamilyRole


def describe_machine_code(code: MachineCode) -> str:
    """Return text such as `2 IMMA instructions; a subroutine widens the inputs to 8 bits`."""
    name = code.instruction.partition(".")[0] or "matrix"
    count = format_count(code.count, f"{name} instruction")
    return "; ".join(filter(None, [count if code.count else "no matrix instruction", code.remark]))


def list_replacements(code: MachineCode, catalog: Catalog, pairs: Availability) -> list[Form]:
    """Return those of the rule's better forms that all of `pairs` have, and none emulates."""
    forms = (catalog[id] for id in code.instead if id in catalog)
    return [form for form in forms if not pairs - (form.availability - form.emulated)]


def _describe_emulation(form: Form, emulating: Availability, catalog: Catalog) -> str:
    where = describe_targets(emulating)
    if emulating.targets[1:] and not where.endswith(" or later"):
        where = join_words(
            dict.fromkeys(form.isa.targets[t].chip for t in emulating.targets), "and"
        )
    text = f"it is emulated on {where}"
    codes = {form.facts.find_machine_code(form, target) for target in emulating.targets}
    if len(codes) == 1 and (code := codes.pop()):
        text += f", with {describe_machine_code(code)}"
        if better := list_replacements(code, catalog, emulating):
            text += f"; consider {better[0].id}"
    return text


def judge_emulation(verdict: Verdict, catalog: Catalog, *, deny: bool) -> Verdict:
    """Return `verdict` with a warning if a target emulates its form. `deny` makes it an error."""
    form = verdict.form
    if not form or verdict.errors or verdict.inactive or form.role is not FamilyRole.MULTIPLY:
        return verdict
    pairs = verdict.availability or form.availability
    pairs = pairs & verdict.pairs if verdict.pairs else pairs
    emulating = pairs & form.emulated
    if not emulating:
        unknown = (t for t in pairs.targets if not form.facts.find_machine_code(form, t))
        if deny and (target := next(unknown, None)):
            reason = f"it is not known whether {target} emulates it"
            return replace(verdict, unchecked=verdict.unchecked or reason)
        return verdict
    text = _describe_emulation(form, emulating, catalog)
    if deny and verdict.doubt:
        return replace(verdict, unchecked=verdict.unchecked or f"{text}; {verdict.doubt}")
    if deny and not verdict.unchecked:
        return replace(verdict, errors=(f"{text} [--deny emulated]",))
    # With no target, an #if most likely keeps it from just those targets.
    if verdict.doubt and verdict.pairs and verdict.pairs.targets[1:]:
        return verdict
    return replace(verdict, warnings=(*verdict.warnings, text))
