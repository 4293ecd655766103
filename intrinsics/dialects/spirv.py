"""How SPIR-V writes a multiply. Its shape and types belong to the operands."""

from __future__ import annotations

from intrinsics.model.form import Form
from intrinsics.model.isa import Pair

FOLDER = "spirv"
EXTENSIONS = ("SPV_KHR_cooperative_matrix", "SPV_KHR_bfloat16", "SPV_INTEL_joint_matrix")
# By their bit in the operand mask.
SIGNED = {"a": "MatrixA", "b": "MatrixB", "c": "MatrixC", "d": "MatrixResult"}
OPERAND_BITS = {
    **{f"{matrix}SignedComponentsKHR": 1 << bit for bit, matrix in enumerate(SIGNED.values())},
    "MatrixAAndBTF32ComponentsINTEL": 0x20,
}


def signed_operands(form: Form) -> list[str]:
    types = form.definition.scope.types
    return [name for name in SIGNED if types[str(form.attributes[name])].encoding == "signed"]


def interpretation(form: Form) -> str | None:
    """Return the operand that says what the elements of A and B are, if their type does not."""
    return form.definition.scope.types[str(form.attributes["a"])].names.get("spirv_operand")


def mask_operands(form: Form) -> list[str]:
    """Return the names of the bits that the multiply's operand mask has."""
    names = [f"{SIGNED[name]}SignedComponentsKHR" for name in signed_operands(form)]
    if operand := interpretation(form):
        names.append(operand)
    return names


def asm(form: Form) -> str:
    mask = "|".join(mask_operands(form))
    return f"$d = OpCooperativeMatrixMulAddKHR $d_type $a $b $c {mask}".rstrip()


def example(form: Form, opcode: str) -> str:
    return asm(form).replace("$", "%")


def llc_flags(pair: Pair) -> str:
    return f"-O0 -mtriple=spirv64 --spirv-ext={','.join(f'+{each}' for each in EXTENSIONS)}"
