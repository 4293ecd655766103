"""Registers as a GPU read and wrote them, to hold the layouts against without one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from intrinsics import Catalog, Form
from intrinsics.execution.numbers import Array
from intrinsics.model.roles import OperandRole
from mmagen.verify.gpu import matrices
from mmagen.verify.gpu.trials import Trial, find_element_type, find_layout

RECORDED_SIZE = 16


def choose_sample(forms: Iterable[Form]) -> set[Form]:
    """Return a few forms that have every distinct layout, at one small size of a range."""
    chosen: dict[object, Form] = {}
    for form in forms:
        letter = form.definition.ranged
        if letter and form.attributes[letter] != RECORDED_SIZE:
            continue
        for name in form.layouts:
            chosen.setdefault((name, form.layout(name).places), form)
    return set(chosen.values())


def build_entry(trial: Trial, buffer: bytes) -> dict[str, object]:
    kernel, operands = trial.kernel, {each.name: each for each in trial.form.operands}

    def format_words(name: str, words: Array) -> str:
        return words.astype(f"<u{operands[name].bits // 8}").tobytes().hex()

    by_role = {each.role: each.name for each in trial.form.operands}
    held = [by_role[role] for role in trial.matrices if role not in trial.in_memory]
    memory = {role.value: trial.matrices[role].astype(int).tolist() for role in trial.in_memory}
    results = [name for name, each in operands.items() if each.result]
    return {
        "id": trial.form.id,
        "constants": trial.constants,
        "memory": memory,
        "before": {name: format_words(name, kernel.inputs[name]) for name in held},
        "after": {
            name: format_words(name, kernel.read_registers(buffer, name)) for name in results
        },
        "stored": [] if results else trial.read(buffer).astype(int).tolist(),
    }


def is_right(recorded: Mapping[str, Any], catalog: Catalog) -> bool:
    """Return whether the recorded result is right, when read through this catalog's layouts."""
    form, constants = catalog[recorded["id"]], recorded["constants"]
    operands = {each.name: each for each in form.operands}

    def read_matrix(name: str, text: str) -> Array:
        operand, layout = operands[name], find_layout(form, name, constants)
        words = np.frombuffer(bytes.fromhex(text), f"<u{operand.bits // 8}").astype(np.uint64)
        codes = matrices.unpack(words.reshape(layout.lanes, -1), layout)
        return matrices.decode(codes, find_element_type(form, operand))

    inputs = {OperandRole(role): np.array(values) for role, values in recorded["memory"].items()}
    inputs |= {
        operands[name].role: read_matrix(name, text) for name, text in recorded["before"].items()
    }
    results = [read_matrix(name, text) for name, text in recorded["after"].items()]
    found = results[0] if results else np.array(recorded["stored"])
    return bool(np.array_equal(found, matrices.compute_result(form, inputs, constants)))
