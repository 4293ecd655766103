"""How PTX writes instructions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache

from intrinsics.model.form import Form
from intrinsics.model.isa import Pair
from intrinsics.model.operand import Operand

FOLDER = "nvptx"
ADDRESS_PREFIXES = {32: "r", 64: "rd"}


def enclose(operand: Operand, items: Sequence[str]) -> str:
    text = ", ".join(items)
    if operand.kind == "address":
        return f"[{text}]"
    return f"{{{text}}}" if operand.is_vector else text


def statement(operands: Sequence[str]) -> str:
    return f" {', '.join(operands)};" if operands else ";"


@cache
def placeholders(operands: tuple[Operand, ...]) -> str:
    return statement([enclose(each, [f"${slot}" for slot in each.slots]) for each in operands])


@cache
def sample_operands(operands: tuple[Operand, ...]) -> str:
    """Operands that assemble, with no register used twice."""
    used: Counter[str] = Counter()
    texts = []
    for operand in operands:
        if operand.kind == "immediate":
            texts.append(str(operand.sample))
            continue
        prefix = operand.register.prefix if operand.register else ADDRESS_PREFIXES[operand.bits]
        numbers = range(used[prefix], used[prefix] + operand.count)
        used[prefix] += operand.count
        texts.append(enclose(operand, [f"%{prefix}{number}" for number in numbers]))
    return statement(texts)


def asm(form: Form) -> str:
    return form.opcode + placeholders(form.operands)


def example(form: Form, opcode: str) -> str:
    return opcode + sample_operands(form.operands)


def llc_flags(pair: Pair) -> str:
    return f"-mtriple=nvptx64 -mcpu={pair[0]} -mattr=+ptx{pair[1].replace('.', '')}"
