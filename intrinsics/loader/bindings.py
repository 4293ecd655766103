"""Builds a family's `llvm` record: the names of its intrinsics, and how they are called."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import product
from math import prod
from types import MappingProxyType

from intrinsics.base.errors import Problem, Problems, unknown
from intrinsics.base.nodes import Record
from intrinsics.language.compiler import compile_expression
from intrinsics.language.values import Expression, Scope, Values, memoised, variable
from intrinsics.loader.clauses import condition, optional_template, template
from intrinsics.loader.documents import flag
from intrinsics.loader.operands import build_operands
from intrinsics.loader.variables import axis
from intrinsics.model.family import IntrinsicPattern
from intrinsics.model.intrinsic import CONVERGENT, Signature, Slot, access
from intrinsics.model.isa import Isa
from intrinsics.model.operand import Operand

MAX_VARIANTS = 16
USUAL_POINTERS = {"read": ("ReadOnly", "NoCapture"), "write": ("WriteOnly", "NoCapture")}


class _Calls:
    """The instruction's operands, and those that only LLVM has, as arguments and results."""

    def __init__(self, record: Record, isa: Isa, properties: tuple[str, ...]) -> None:
        self.record, self.isa = record, isa
        self.usual = USUAL_POINTERS.get(access(properties), ("NoCapture",))
        self.signature = cache(self._signature)
        self.slots = cache(lambda operand: tuple(self._slots(operand)))

    def _slots(self, operand: Operand) -> Iterator[Slot]:
        record, name = self.record, operand.name
        if operand.space:
            marks = record["pointers"].get(name, ()) if "pointers" in record else self.usual
            overloaded = not flag(record, "upstream")
            space = self.isa.spaces[operand.space]
            yield Slot(name, operand, space, tuple(map(str, marks)), overloaded=overloaded)
        elif operand.kind == "immediate":
            bounded = bool(operand.values) and operand.llvm != "i1"
            yield Slot(name, operand, ranged=bounded and not flag(record, "unchecked_immediates"))
        elif flag(record, "vectors"):
            yield Slot(name, operand, registers=operand.count, overloaded=operand.overloaded)
        else:
            yield from (Slot(each, operand) for each in operand.slots)

    def _signature(self, operands: tuple[Operand, ...], own: tuple[Operand, ...]) -> Signature:
        named = {each.name: each for each in (*operands, *own)}
        order = [name for name in self.record.get("order", ()) if name in named]
        ordered = [named[name] for name in dict.fromkeys([*order, *named])]
        results = [slot for each in named.values() if each.result for slot in self.slots(each)]
        arguments = [
            replace(slot, overloaded=False) if each.updated else slot
            for each in ordered
            if each.updated or not each.result
            for slot in self.slots(each)
        ]
        return Signature(tuple(results), tuple(arguments))


def _flags(
    records: list[Record], scope: Scope, problems: Problems
) -> Callable[[Values], Mapping[str, int]]:
    """Gives the values of the immediates that select a form."""
    clauses = []
    for record in records:
        if "value" in record:
            with problems:
                value = compile_expression(record["value"], scope)
                if value.kind.base not in ("integer", "boolean"):
                    raise Problem(record["value"].at, f"a flag cannot be {value.kind}")
                clauses.append((record, condition(record, "when", scope, problems), value))

    def flags(values: Values) -> Mapping[str, int]:
        found = {}
        for record, when, value in clauses:
            if when.evaluate(values):
                if (number := value.evaluate(values)) is None:
                    raise Problem(record["value"].at, "a flag cannot be none")
                found[str(record["name"])] = int(number)
        return MappingProxyType(found)

    reads = frozenset(name for _, when, value in clauses for name in when.reads | value.reads)
    return memoised(reads, flags)


def build_pattern(
    record: Record,
    operands: Expression,
    names: list[str],
    isa: Isa,
    scope: Scope,
    problems: Problems,
) -> IntrinsicPattern:
    """`operands` and `names` are the instruction's."""
    scope = replace(scope, names=dict(scope.names))
    axes = {}
    for name, words in record.get("axes", {}).items():
        axes[str(name)], kind = axis(name, words)
        scope.names[str(name)] = variable(str(name), kind)
    if prod(map(len, axes.values())) > MAX_VARIANTS:
        raise Problem(record["axes"].at, f"a form may have at most {MAX_VARIANTS} intrinsics")
    extras, spacing = record.get("operands", []), record.get("spacing", {})
    known = ["each", *names, *(each["name"] for each in extras)]
    # A part's `order` may also name operands that only some of its families have.
    omitted = record.get("builtin_omits", {})
    for name in (*spacing, *record.get("order", ())[-1:], *record.get("pointers", ()), *omitted):
        if name not in known:
            problems.add(unknown("operand", name, known, name.at))
    for key in ("operands", "order", "axes", "vectors"):
        if key in record and not flag(record, "upstream"):
            message = f"'{key}' needs 'upstream: true', as no TableGen is written for it"
            problems.add(Problem(record.key(key).at, message))
    properties = tuple(dict.fromkeys(map(str, record.get("properties", ()))))
    if flag(record, "convergent_instruction") and CONVERGENT not in properties:
        # The instruction alone is too late: by then opt may have moved the call into a branch.
        properties += (CONVERGENT,)
    optional = record.get("properties_when", {})
    own, calls = build_operands(extras, isa, scope, problems), _Calls(record, isa, properties)
    return IntrinsicPattern(
        variants=tuple(dict(zip(axes, each, strict=True)) for each in product(*axes.values())),
        when=condition(record, "when", scope, problems),
        name=template(record, "name", scope, problems),
        record=optional_template(record, "record", scope, problems),
        builtin_suffix=optional_template(record, "builtin_suffix", scope, problems),
        builtin_omits={str(name): condition(omitted, name, scope, problems) for name in omitted},
        prints=optional_template(record, "prints", scope, problems),
        properties=properties,
        properties_when={
            str(name): condition(optional, name, scope, problems) for name in optional
        },
        signature=lambda values: calls.signature(operands.evaluate(values), own.evaluate(values)),
        flags=_flags(extras, scope, problems),
        upstream=flag(record, "upstream"),
        spacing={name: str(spacing.get(name, spacing.get("each", " "))) for name in names},
    )
