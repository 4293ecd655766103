"""A form's operands as LLVM sees them: types, signatures and attributes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, cached_property

from intrinsics.isa import Isa
from intrinsics.model import Binding, Form, Operand

IMMEDIATE_TYPE = "i32"
FLOATS = {"f16": "half", "f32": "float", "f64": "double"}


def split_vector(value_type: str) -> tuple[int, str]:
    """v2f16 is 2 of f16, and i32 is 1 of i32."""
    match = re.fullmatch(r"v([0-9]+)(\w+)", value_type)
    return (int(match[1]), match[2]) if match else (1, value_type)


@dataclass(frozen=True, eq=False)
class Slot:
    """One argument or result of an intrinsic."""

    name: str
    operand: Operand
    address_space: int | None

    @cached_property
    def value_type(self) -> str:
        return self.operand.register.llvm if self.operand.register else IMMEDIATE_TYPE

    @cached_property
    def ir_type(self) -> str:
        if self.address_space is not None:
            return f"ptr addrspace({self.address_space})" if self.address_space else "ptr"
        count, scalar = split_vector(self.value_type)
        scalar = FLOATS.get(scalar, scalar)
        return scalar if count == 1 else f"<{count} x {scalar}>"

    @cached_property
    def tablegen_type(self) -> str:
        if self.address_space is not None:
            return "llvm_anyptr_ty"
        name = self.value_type
        return f"llvm_{name if name == 'f16' or name not in FLOATS else FLOATS[name]}_ty"

    @property
    def bounds(self) -> tuple[int, int]:
        """Of an immediate; the upper one is excluded."""
        return min(self.operand.values), max(self.operand.values) + 1


@dataclass(frozen=True, eq=False)
class Signature:
    operands: tuple[Operand, ...]
    results: tuple[Slot, ...]
    arguments: tuple[Slot, ...]

    @cached_property
    def pointers(self) -> list[Slot]:
        return [slot for slot in self.arguments if slot.address_space is not None]

    @cached_property
    def immediates(self) -> list[Slot]:
        return [slot for slot in self.arguments if slot.operand.kind == "immediate"]

    @cached_property
    def overload(self) -> str:
        return "".join(f".p{slot.address_space}" for slot in self.pointers)

    @cached_property
    def parameter_types(self) -> str:
        return ", ".join(slot.ir_type for slot in self.arguments)

    @cached_property
    def return_type(self) -> str:
        types = [slot.ir_type for slot in self.results]
        if len(types) > 1:
            return f"{{ {', '.join(types)} }}"
        return types[0] if types else "void"


@cache
def _signature(operands: tuple[Operand, ...], isa: Isa) -> Signature:
    slots = [
        Slot(name, operand, isa.spaces[operand.space] if operand.space else None)
        for operand in operands
        for name in operand.slots
    ]
    results = tuple(slot for slot in slots if slot.operand.result)
    return Signature(operands, results, tuple(slot for slot in slots if not slot.operand.result))


def signature(form: Form) -> Signature:
    return _signature(form.operands, form.definition.isa)


def access(properties: tuple[str, ...]) -> str:
    """How an intrinsic touches memory, in the words of the `memory` attribute."""
    for name, word in (("IntrNoMem", "none"), ("IntrReadMem", "read"), ("IntrWriteMem", "write")):
        if name in properties:
            return word
    return "readwrite"


def function_attributes(properties: tuple[str, ...]) -> str:
    words = ["convergent"] * ("IntrConvergent" in properties)
    words += ["nocallback"] * ("IntrNoCallback" in properties)
    words += ["nounwind"] + ["willreturn"] * ("IntrWillReturn" in properties)
    effect = access(properties)
    if "IntrArgMemOnly" in properties and effect != "none":
        effect = f"argmem: {effect}"
    return " ".join(words if effect == "readwrite" else [*words, f"memory({effect})"])


@cache
def _parameters(signature: Signature, effect: str) -> str:
    texts = []
    for slot in signature.arguments:
        words = [slot.ir_type]
        if slot.address_space is not None:
            words += [f"{effect}only"] * (effect in ("read", "write")) + ["captures(none)"]
        elif slot.operand.kind == "immediate":
            words.append("immarg range({} {}, {})".format(slot.ir_type, *slot.bounds))
        texts.append(" ".join(words))
    return ", ".join(texts)


def declaration(form: Form, binding: Binding) -> str:
    """The `declare` line, up to its function attributes."""
    found = signature(form)
    parameters = _parameters(found, access(binding.properties))
    return f"declare {found.return_type} @{binding.name}{found.overload}({parameters})"
