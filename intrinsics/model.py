"""A form: one concrete instruction, and what belongs to it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Literal

from intrinsics.constant_rule import ConstantRule
from intrinsics.errors import Location, QueryError, unknown_message
from intrinsics.isa import Availability, Isa, Register
from intrinsics.language.values import Expression, Values
from intrinsics.overlap import OverlapRule

if TYPE_CHECKING:
    from intrinsics.family import Family, Quirk
    from intrinsics.layout import Layout, LayoutRule
    from intrinsics.llvm import Signature

NO_MATRIX = "it has no matrix in registers with a known one"


@dataclass(frozen=True)
class Fragment:
    """The matrices that a warp holds in one operand."""

    type: str
    rows: int
    cols: int
    bits: int  # of an element in its register, padding included
    matrices: int  # distinct ones, side by side
    copies: int  # how often the warp holds each element
    lanes: int


@dataclass(frozen=True, eq=False)
class Operand:
    name: str
    kind: Literal["fragment", "register", "address", "immediate"]
    result: bool = False
    count: int = 1
    register: Register | None = None
    fragment: Fragment | None = None
    space: str | None = None  # of an address
    values: tuple[int, ...] = ()  # that an immediate may take; empty means any
    braces: str = ""  # around a lone register: optional or always
    # What may stand for each register: these constants, or with None any constant.
    constants: tuple[tuple[int, ...] | None, ...] = ()
    updated: bool = False  # a result that is also read
    no_sink: bool = False  # a result of which no register may be discarded
    matrix: Fragment | None = None  # that the register refers to, without holding it
    llvm: str = ""  # the type of an immediate, or of the elements of its vector, if not the usual
    address_bits: int = 64
    overloaded: bool = False  # its type is part of the intrinsic's name

    @property
    def bits(self) -> int:
        """Of each register, or of the one that holds the address."""
        return self.register.bits if self.register else self.address_bits

    @property
    def sample(self) -> int:
        """A value that an immediate may take."""
        return self.values[0] if self.values else 0

    @property
    def is_vector(self) -> bool:
        return self.kind == "fragment" or self.count > 1 or self.braces == "always"

    @cached_property
    def slots(self) -> tuple[str, ...]:
        """A name for each register, or the operand's own name."""
        if self.is_vector:
            return tuple(f"{self.name}{index}" for index in range(self.count))
        return (self.name,)


@dataclass(frozen=True, eq=False)
class Requirement:
    """A named limit on targets and versions. None means no limit."""

    id: str
    owner: str  # the family, part or release that states it
    targets: frozenset[str] | None
    versions: tuple[str, ...] | None
    availability: Availability
    at: Location


@dataclass(frozen=True, eq=False)
class Spelling:
    """Another way to write an opcode. A mandatory one displaces the usual way."""

    when: Expression
    qualifier: str  # the one to replace; if empty, the alternative is appended
    alternative: str
    requirement: Requirement
    mandatory: bool
    llvm_modifier: str | None

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(re.escape(self.qualifier) + (r"(?=\.|$)" if self.qualifier else "$"))

    def apply(self, opcode: str, alternative: str | None = None) -> str:
        return self.pattern.sub(lambda _: alternative or self.alternative, opcode, count=1)


def spelt_in(opcode: str, spellings: tuple[Spelling, ...], pairs: Availability) -> str:
    for spelling in spellings:
        if spelling.mandatory and not pairs.mask & ~spelling.requirement.availability.mask:
            opcode = spelling.apply(opcode)
    return opcode


@dataclass(frozen=True, eq=False)
class Binding:
    """An LLVM intrinsic that reaches a form."""

    name: str  # without an overload suffix
    record: str
    properties: tuple[str, ...]
    in_llvm: tuple[int, ...]
    immediates: Mapping[str, int]  # that select this form
    signature: Signature
    builtin: str  # clang's, where it follows from the name
    instruction_properties: tuple[str, ...] = ()  # of its instruction's record, if that is ours

    @property
    def callee(self) -> str:
        return self.name + self.signature.overload

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for the forms that one call gives, each on its own targets."""
        return self.callee, *self.immediates.values()


@dataclass(frozen=True, eq=False, repr=False)
class Form:
    id: str
    opcode: str
    attributes: Values
    operands: tuple[Operand, ...]
    intrinsics: tuple[Binding, ...]
    requirements: tuple[Requirement, ...]
    availability: Availability
    spellings: tuple[Spelling, ...]
    definition: Family
    at: Location  # of its geometry

    def __repr__(self) -> str:
        return f"<Form {self.id}>"

    @property
    def family(self) -> str:
        return self.definition.name

    @property
    def isa(self) -> Isa:
        return self.definition.isa

    @property
    def builtins(self) -> list[str]:
        return [each.builtin for each in self.intrinsics if each.builtin]

    @property
    def aliases(self) -> tuple[str, ...]:
        """Its opcode and its builtins, which other forms may share."""
        return self.opcode, *self.builtins

    def operand(self, name: str) -> Operand:
        return next(each for each in self.operands if each.name == name)

    @property
    def undocumented(self) -> bool:
        return bool(self.attributes["undocumented"])

    @property
    def needs_records(self) -> bool:
        """Whether its intrinsic's TableGen records are ours to write."""
        llvm = self.definition.llvm
        return bool(self.intrinsics and llvm and not llvm.upstream)

    @property
    def asm(self) -> str:
        """The instruction with a `$name` for each register."""
        return self.isa.dialect.asm(self)

    @property
    def example(self) -> str:
        return self.example_in(self.availability)

    def opcode_in(self, pairs: Availability) -> str:
        """The opcode as it must be written on these pairs."""
        return spelt_in(self.opcode, self.spellings, pairs)

    def printed_in(self, pairs: Availability) -> str:
        """The opcode as llc prints it."""
        llvm = self.definition.llvm
        return (
            llvm.prints.render(self.attributes) if llvm and llvm.prints else self.opcode_in(pairs)
        )

    @cached_property
    def layouts(self) -> Mapping[str, Mapping[str, tuple[int, ...]]]:
        """The operands that have a layout, each with the choices that it depends on."""
        choices = {name: rule.choices(self) for name, rule in self.layout_rules.items()}
        return MappingProxyType(choices)

    @cached_property
    def layout_rules(self) -> dict[str, LayoutRule]:
        rules = [each for each in self.definition.layouts if each.when.evaluate(self.attributes)]
        return {o.name: rule for o in self.operands for rule in rules if rule.describes(o)}

    def layout(self, operand: str, **choices: int) -> Layout:
        """A choice that is left out takes its first value."""
        if not self.layout_rules:
            raise QueryError(f"{self.id} has no layout: {self.layout_evidence or NO_MATRIX}")
        if operand not in self.layout_rules:
            raise QueryError(unknown_message("operand with a layout", operand, self.layout_rules))
        return self.layout_rules[operand].layout(self, self.operand(operand), choices)

    @property
    def layout_evidence(self) -> str:
        """How the layouts are known, or why there are none. Empty if no matrix is in registers."""
        if not self.layout_rules:
            return self.definition.no_layout
        if self.definition.overlaid:
            return "not checked, as an overlay adds or changes this family"
        targets, evidence = {t for t, _ in self.availability}, self.isa.layout_evidence
        return next((says for says, where in evidence.items() if where & targets), "not checked")

    @property
    def quirks(self) -> list[Quirk]:
        return [each for each in self.definition.quirks if each.when.evaluate(self.attributes)]

    @cached_property
    def constant_rules(self) -> tuple[ConstantRule, ...]:
        rules = self.definition.constant_rules
        return tuple(rule for rule in rules if rule.when.evaluate(self.attributes))

    @cached_property
    def overlaps(self) -> tuple[OverlapRule, ...]:
        """The ways in which it goes wrong, on some target, if a result is also an input."""
        rules = self.definition.overlaps
        return tuple(rule for rule in rules if rule.applies(self.attributes, self.availability))

    @cached_property
    def clashes(self) -> Mapping[tuple[str, str], tuple[OverlapRule, ...]]:
        """For each result slot and input slot that must differ, the rules that say so."""
        slots = {operand.name: operand.slots for operand in self.operands}
        found: dict[tuple[str, str], tuple[OverlapRule, ...]] = {}
        for rule in self.overlaps:
            for pair in sorted(rule.find_clashes(self.attributes, slots)):
                found[pair] = (*found.get(pair, ()), rule)
        return MappingProxyType(found)

    def example_in(self, pairs: Availability) -> str:
        return self.isa.dialect.example(self, self.opcode_in(pairs))
