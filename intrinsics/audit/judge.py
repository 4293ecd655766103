"""The verdict on one instruction or intrinsic call, for some targets and versions."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial, reduce
from math import log2
from operator import or_

from intrinsics.analysis.combinations import within_maxima
from intrinsics.analysis.describe import targets_in_words, version_in_words
from intrinsics.audit import operands
from intrinsics.audit.resolve import calls
from intrinsics.audit.resolve.opcodes import Match, Opcodes
from intrinsics.base.errors import unknown_message
from intrinsics.base.wording import listed, numbers
from intrinsics.catalog import Catalog
from intrinsics.dialects import Reader
from intrinsics.model.form import Form
from intrinsics.model.intrinsic import Binding
from intrinsics.model.isa import Availability, version_key
from intrinsics.model.release import Release
from intrinsics.model.requirement import Requirement, Spelling


@dataclass(frozen=True, eq=False)
class Verdict:
    opcode: str = ""
    form: Form | None = None
    availability: Availability | None = None  # of the form, as it is spelt here
    errors: tuple[str, ...] = ()
    unchecked: str = ""  # why no verdict can be given
    warnings: tuple[str, ...] = ()
    pairs: Availability | None = None  # that it was judged on
    others: tuple[Form, ...] = ()  # that the same text may mean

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
    if not on_target and not (versions[0] and availability.isa is isa):
        here = f"{isa.name.upper()} {versions[0]}" if targets[1:] else targets[0]
        return (f"needs {targets_in_words(availability)}, not {here}{cited}",)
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


def _meant(form: Form, pairs: Availability) -> Availability:
    """All the pairs of one vendor mean that nothing was chosen."""
    return form.isa.pairs() if pairs.isa is not form.isa and pairs == pairs.isa.pairs() else pairs


def _available(pairs: Availability, form: Form) -> bool:
    return bool(form.availability & _meant(form, pairs))


def _misspelt(
    spelling: Spelling, used: bool, availability: Availability, pairs: Availability
) -> str:
    if used and not spelling.alternative:
        last = (spelling.requirement.versions or pairs.isa.versions)[-1]
        return f"{spelling.qualifier} cannot be left out after {version_in_words(pairs.isa, last)}"
    word = spelling.alternative if used else spelling.qualifier
    return f"{word} {_shortfalls(availability, (), pairs)[0]}"


def _apply_constant_rules(verdict: Verdict, constants: Mapping[str, int]) -> Verdict:
    """Return `verdict` with an error for each broken rule, or with the targets that allow it."""
    form = verdict.form
    if not form or verdict.errors:
        return verdict
    for rule in form.constant_rules:
        if not rule.is_broken(form.attributes, constants):
            continue
        allowed = (verdict.availability or form.availability) & rule.exempt
        if allowed:
            verdict = replace(verdict, availability=allowed)
        if not allowed & (verdict.pairs or allowed):
            given = listed((f"{name} is {constants[name]}" for name in rule.operands), "and")
            error = f"{given}, but {rule.because} [{rule.id}]"
            verdict = replace(verdict, errors=(*verdict.errors, error))
    return verdict


def _range_faults(form: Form, constants: Mapping[str, int]) -> list[str]:
    return [
        f"{each.name} must be {numbers(each.values)}, not {constants[each.name]}"
        for each in form.operands
        if each.values and constants.get(each.name, each.sample) not in each.values
    ]


class Judge:
    def __init__(self, catalog: Catalog, release: Release) -> None:
        self.catalog, self.release = catalog, release
        self.opcodes = Opcodes(catalog.only(catalog.isa))
        self.heads = sorted(self.opcodes.heads)
        self.prefixes = sorted({".".join(name.split(".")[:3]) for name in catalog.by_intrinsic})
        self.prefixes += [f"llvm.nvvm.{head}" for head in self.heads]
        self.objections = cache(self.opcodes.objections)
        self.matches = cache(self.opcodes.matches)
        self.twins = cache(catalog.twins)
        self.forms_on = cache(lambda pairs: [f for f in catalog if f.availability & pairs])

    def form(self, form: Form, pairs: Availability) -> Verdict:
        pairs = _meant(form, pairs)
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
        matches = self.matches(opcode)
        if not matches:
            return Verdict(opcode, errors=tuple(self.objections(opcode)), pairs=pairs)
        written = None if text is None else operands.split(text)
        match = min(matches, key=lambda each: operands.misfit(each.form, written))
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
        if faults:
            return replace(verdict, errors=(*verdict.errors, *faults))
        return _apply_constant_rules(verdict, operands.known_constants(match.form, written or []))

    def _reached(
        self, written: str, pairs: Availability, arguments: list[str] | None
    ) -> tuple[Verdict, Binding | None]:
        """The form that a name stands for, given its overload suffix or its arguments."""
        name, overload = calls.split_overload(written, self.catalog.by_intrinsic)
        forms = self.catalog.by_intrinsic.get(name, ())
        ways = [(form, each) for form in forms for each in form.intrinsics if each.name == name]
        if not ways or (overload and not ways[0][1].signature.overload):
            return self._stranger(written, pairs), None
        if fault := calls.overload_fault(ways, overload, arguments):
            return Verdict(errors=(f"{name} {fault}",)), None
        form, binding = calls.best_way(ways, overload, arguments, partial(_available, pairs))
        twins = self.twins(binding)
        if arguments:
            # Twins may differ in the constants that they take, and the target's own form decides.
            alike = [way for way in ways if way[1].key == binding.key]
            if not _available(pairs, form):
                form, binding = next((w for w in alike if _available(pairs, w[0])), (form, binding))
            twins = [f for f, b in alike if not calls.argument_faults(b, arguments)] or twins
            twins = list(dict.fromkeys([*twins, form]))
        others = (
            twins if arguments else [f for f, b in ways if overload in ("", b.signature.overload)]
        )
        return self._among(form, others, twins, pairs), binding

    def _among(
        self, form: Form, meant: list[Form], twins: list[Form], pairs: Availability
    ) -> Verdict:
        """`form` is the best of those `meant`. What names it also works where its `twins` exist."""
        verdict = self.form(form, pairs)
        reach = reduce(or_, (each.availability for each in twins), form.availability)
        if reach != form.availability:
            errors = _shortfalls(reach, (), _meant(form, pairs))
            verdict = replace(verdict, availability=reach, errors=errors)
        return replace(verdict, others=tuple(f for f in dict.fromkeys(meant) if f is not form))

    def intrinsic(self, name: str, pairs: Availability) -> Verdict:
        """A name, with or without its overload suffix, whichever release ships it."""
        return self._reached(name, pairs, None)[0]

    def _stranger(self, name: str, pairs: Availability) -> Verdict:
        for release in self.catalog.releases.values():
            for form in release.phantoms:
                if any(binding.name == name for binding in form.intrinsics):
                    reasons = self.objections(form.opcode)
                    message = f"only LLVM {release.number} has {name}, and ptxas refuses it"
                    return Verdict(form.opcode, errors=(message, *reasons), pairs=pairs)
        return Verdict(errors=(unknown_message("intrinsic", name, self.catalog.by_intrinsic),))

    def call(
        self, name: str, returns: str, arguments: list[str] | None, pairs: Availability
    ) -> Verdict:
        """A call in LLVM IR, for the chosen release's llc. Each argument is a type and a value."""
        verdict, binding = self._reached(name, pairs, arguments)
        form, errors = verdict.form, list(verdict.errors)
        if not (form and binding):
            return verdict
        if not self.release.ships(form):
            errors += self.release.warnings(form)
        if arguments is None:
            verdict = replace(verdict, unchecked="its arguments cannot be read")
        else:
            errors += calls.argument_faults(binding, arguments)[:3]
        wanted = binding.signature.return_type
        # Flags may stand before the type and a parameter list after it. A named type is opaque.
        written = "".join(re.sub(r"\s\([^{}]*\)\s*$", "", returns).split())
        if written and "%" not in written and not written.endswith(wanted.replace(" ", "")):
            errors.append(f"the result must be {wanted}")
        selected = self.release.selects(form)
        pairs = _meant(form, pairs)
        warnings: tuple[str, ...] = ()
        if not errors and pairs & self.release.known_in(form.isa) and not pairs & selected:
            warnings = self.release.describe(f for f in self.release.faults_in(form) if f.adds)
        verdict = replace(verdict, errors=tuple(errors), warnings=warnings)
        return _apply_constant_rules(verdict, calls.known_constants(binding, arguments or []))

    def nearest(self, verdict: Verdict, count: int) -> list[Form]:
        """None where the form is available, and only its operands or its spelling are wrong."""
        pairs = verdict.pairs
        if (
            verdict.ok is not False
            or not pairs
            or (verdict.form and verdict.form.availability & pairs)
        ):
            return []
        form = verdict.form
        if form and (form.isa is not pairs.isa or form.isa is not self.catalog.isa):
            return _alike(form, self.forms_on(pairs))[:count]
        return self.opcodes.nearest(verdict.opcode, pairs, count)

    @cached_property
    def aliases(self) -> dict[str, list[Form]]:
        """The forms outside PTX, by opcode and by builtin."""
        found: dict[str, list[Form]] = {}
        for form in (each for each in self.catalog if each.isa is not self.catalog.isa):
            for name in form.aliases:
                found.setdefault(name, []).append(form)
        return found

    def named(self, name: str, text: str, pairs: Availability) -> Verdict | None:
        """A builtin, or an opcode outside PTX with the text of its operands, which may be empty."""
        forms = self.aliases.get(name) or [
            form for each in self.aliases.values() for form in each if within_maxima(name, form)
        ]
        if not forms:
            return None
        # Where a later chip renamed an instruction, its assembler still takes the old name.
        later = {
            form: [
                twin
                for binding in form.intrinsics
                for twin in self.twins(binding)
                if twin.availability.mask > form.availability.mask
            ]
            for form in forms
        }
        misfits: dict[Form, tuple[list[str], list[str]]] = dict.fromkeys(forms, ([], []))
        reader = forms[0].dialect
        if text and isinstance(reader, Reader) and name == forms[0].opcode:
            misfits = {
                form: (
                    reader.modifier_misfits(form, text, forms),
                    reader.operand_faults(form, text),
                )
                for form in forms
            }
        ranks = {form: tuple(map(len, each)) for form, each in misfits.items()}
        least = min(ranks.values())
        ways = [(f, twin) for f in forms if ranks[f] == least for twin in (f, *later[f])]
        named, form = next((way for way in ways if _available(pairs, way[1])), ways[0])
        verdict = self._among(form, [twin for _, twin in ways], [named, *later[named]], pairs)
        modifiers, faults = misfits[named]
        if modifiers:  # so the types are unknown, and with them the numbers of registers
            reason = f"no form has this value of {listed(modifiers, 'and')}"
            return replace(verdict, unchecked=reason)
        constants = reader.constants(form, text) if isinstance(reader, Reader) else {}
        errors = (*verdict.errors, *faults, *_range_faults(form, constants))
        return _apply_constant_rules(replace(verdict, errors=errors), constants)


def _alike(form: Form, others: list[Form]) -> list[Form]:
    """The multiplies with the same inputs, from the nearest in result type and shape on."""
    values = form.attributes

    def distance(other: Form) -> tuple[bool, bool, float]:
        ratios = (int(other.attributes[each] or 1) / int(values[each] or 1) for each in "mnk")
        apart = (other.attributes["blocks"] or 1) != (values["blocks"] or 1)
        return apart, other.attributes["d"] != values["d"], sum(abs(log2(each)) for each in ratios)

    same = [o for o in others if values["a"] and all(o.attributes[x] == values[x] for x in "ab")]
    return sorted({each.opcode: each for each in reversed(same)}.values(), key=distance)
