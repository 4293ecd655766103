"""The verdict on one instruction or intrinsic call, for some targets and versions."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cache

from intrinsics.audit import operands
from intrinsics.audit.opcodes import Match, Opcodes
from intrinsics.catalog import Catalog
from intrinsics.errors import unknown_message
from intrinsics.isa import Availability, version_key
from intrinsics.llvm import signature
from intrinsics.model import Form, Requirement, Spelling
from intrinsics.prose import counted, listed, targets_in_words, version_in_words
from intrinsics.release import Release

OVERLOAD = re.compile(r"\.p(\d{1,8})(?:[if]\d+|v\d+[if]\d+)?$")


@dataclass(frozen=True, eq=False)
class Verdict:
    opcode: str = ""
    form: Form | None = None
    availability: Availability | None = None  # of the form, as it is spelt here
    errors: tuple[str, ...] = ()
    unchecked: str = ""  # why no verdict can be given
    warnings: tuple[str, ...] = ()
    pairs: Availability | None = None  # that it was judged on

    @property
    def ok(self) -> bool | None:
        return False if self.errors else None if self.unchecked else True


@cache
def _shortfalls(
    availability: Availability, requirements: tuple[Requirement, ...], pairs: Availability
) -> tuple[str, ...]:
    """Why `availability` has none of `pairs`, and the least change that would do."""
    if availability & pairs:
        return ()
    isa = pairs.isa
    targets, versions = (list(dict.fromkeys(column)) for column in zip(*pairs, strict=True))
    broken = [each.id for each in requirements if not each.availability & pairs]
    cited = f" [{', '.join(broken)}]" if broken else ""
    if not availability:
        return (f"exists on no target{cited}",)
    on_target = [version for _, version in availability & isa.pairs(targets)]
    if not on_target:
        later = availability & isa.pairs(isa.heirs[targets[0]])
        least = min(later or availability, key=lambda pair: list(isa.targets).index(pair[0]))
        return (
            f"needs {targets_in_words(availability)}, not {listed(targets, 'or')}{cited}; "
            f"the least that works is {least[0]} with {version_in_words(isa, least[1])}",
        )
    asked = f"{isa.name.upper()} {versions[-1]}"
    if version_key(on_target[-1]) < version_key(versions[0]):
        return (
            f"was removed after {version_in_words(isa, on_target[-1])}, and this is {asked}{cited}",
        )
    first = next(v for v in on_target if version_key(v) > version_key(versions[0]))
    return (f"needs {version_in_words(isa, first)} or later, not {asked}{cited}",)


def _misspelt(
    spelling: Spelling, used: bool, availability: Availability, pairs: Availability
) -> str:
    if used and not spelling.alternative:
        last = (spelling.requirement.versions or pairs.isa.versions)[-1]
        return f"{spelling.qualifier} cannot be left out after {version_in_words(pairs.isa, last)}"
    word = spelling.alternative if used else spelling.qualifier
    return f"{word} {_shortfalls(availability, (), pairs)[0]}"


class Judge:
    def __init__(self, catalog: Catalog, release: Release) -> None:
        self.catalog, self.release = catalog, release
        self.opcodes = Opcodes(catalog)
        self.heads = sorted({*self.opcodes.heads, *catalog.isa.syntax.uncatalogued})
        self.objections = cache(self.opcodes.objections)
        self.matches = cache(self.opcodes.matches)

    def form(self, form: Form, pairs: Availability) -> Verdict:
        errors = _shortfalls(form.availability, form.requirements, pairs)
        return Verdict(form.opcode, form, form.availability, errors, pairs=pairs)

    def _spelt(self, match: Match, pairs: Availability) -> Verdict:
        verdict, availability = self.form(match.form, pairs), match.form.availability
        errors = verdict.errors
        for spelling in match.form.spellings:
            limit, used = spelling.requirement, spelling in match.spellings
            if not (used or spelling.mandatory):
                continue
            availability = (
                availability & limit.availability if used else availability - limit.availability
            )
            if not errors and not availability & pairs:
                errors = (_misspelt(spelling, used, availability, pairs),)
        return replace(verdict, availability=availability, errors=errors)

    def instruction(
        self, opcode: str, text: str | None, declared: operands.Declared, pairs: Availability
    ) -> Verdict:
        """`text` is the operands, or None to judge the opcode alone."""
        head = opcode.partition(".")[0]
        if head in self.heads and head not in self.opcodes.heads:
            return Verdict(opcode, unchecked=f"the definitions do not cover {head}")
        matches = self.matches(opcode)
        if not matches:
            return Verdict(opcode, errors=tuple(self.objections(opcode)), pairs=pairs)
        written = None if text is None else operands.split(text)
        match = min(matches, key=lambda each: abs(len(each.form.operands) - len(written or ())))
        verdict = self._spelt(match, pairs)
        if text is None:
            return verdict
        try:
            if written is None:
                faults = [
                    "the operands are malformed: look at their commas, brackets and semicolon"
                ]
            else:
                faults = operands.faults(match.form, written, declared)
        except operands.Unreadable as reason:
            return replace(verdict, unchecked=str(reason))
        return replace(verdict, errors=(*verdict.errors, *faults)) if faults else verdict

    def intrinsic(self, name: str, pairs: Availability, space: int | None = None) -> Verdict:
        """A name, with or without its overload suffix, whichever release ships it."""
        if overload := OVERLOAD.search(name):
            name, space = name[: overload.start()], int(overload[1]) if space is None else space
        forms = self.catalog.by_intrinsic.get(name, ())
        if not forms:
            return self._stranger(name, pairs)
        spaces = {p.address_space: form for form in forms for p in signature(form).pointers}
        if spaces and space is not None and space not in spaces:
            known = listed(map(str, spaces), "or")
            return Verdict(errors=(f"{name} takes address space {known}, not {space}",))
        return self.form(spaces.get(space, forms[0]), pairs)

    def _stranger(self, name: str, pairs: Availability) -> Verdict:
        for release in self.catalog.releases.values():
            for form in release.phantoms:
                if any(binding.name == name for binding in form.intrinsics):
                    reasons = self.objections(form.opcode)
                    message = f"only LLVM {release.number} has {name}, and ptxas refuses it"
                    return Verdict(form.opcode, errors=(message, *reasons), pairs=pairs)
        head = [*name.split("."), "", ""][2]
        if head in self.heads and head not in self.opcodes.heads:
            return Verdict(unchecked=f"the definitions do not cover {head}")
        return Verdict(errors=(unknown_message("intrinsic", name, self.catalog.by_intrinsic),))

    def call(
        self, name: str, returns: str, arguments: list[str] | None, pairs: Availability
    ) -> Verdict:
        """A call in LLVM IR, for the chosen release's llc. Each argument is a type and a value."""
        pointers = [each for each in arguments or () if re.match(r"ptr\b|.*\*", each)]
        space = re.search(r"addrspace\((\d{1,8})\)|$", pointers[0]) if pointers else None
        verdict = self.intrinsic(name, pairs, int(space[1] or 0) if space else None)
        form, errors = verdict.form, list(verdict.errors)
        if not form:
            return verdict
        if not self.release.ships(form):
            errors += self.release.warnings(form)
        if arguments is None:
            verdict = replace(verdict, unchecked="its arguments cannot be read")
        else:
            errors += _argument_faults(form, arguments)
        wanted = signature(form).return_type
        # Flags may stand before the type and a parameter list after it. A named type is opaque.
        written = "".join(re.sub(r"\s\([^{}]*\)\s*$", "", returns).split())
        if written and "%" not in written and not written.endswith(wanted.replace(" ", "")):
            errors.append(f"the result must be {wanted}")
        selected = self.release.selects(form)
        refused = not errors and pairs & self.release.known and not pairs & selected
        return replace(
            verdict, errors=tuple(errors), warnings=self.release.warnings(form) if refused else ()
        )

    def nearest(self, verdict: Verdict, count: int) -> list[Form]:
        """None where the form is available, and only its operands or its spelling are wrong."""
        pairs = verdict.pairs
        if (
            verdict.ok is not False
            or not pairs
            or (verdict.form and verdict.form.availability & pairs)
        ):
            return []
        return self.opcodes.nearest(verdict.opcode, pairs, count)


def _argument_faults(form: Form, arguments: list[str]) -> list[str]:
    slots = signature(form).arguments
    if len(slots) != len(arguments):
        return [f"expected {counted(len(slots), 'argument')}, not {len(arguments)}"]
    faults = []
    for number, (slot, argument) in enumerate(zip(slots, arguments, strict=True), 1):
        what, value = f"argument {number} ({slot.name})", argument.rpartition(" ")[2]
        legal = [str(each) for each in slot.operand.values]
        if slot.address_space is None and not argument.startswith(f"{slot.ir_type} "):
            faults.append(f"{what} must be {slot.ir_type}, not '{argument[:40]}'")
        elif legal and value not in legal:
            faults.append(f"{what} must be {listed(legal, 'or')}, not {value[:40]}")
    return faults[:3]
