"""Lowers each SPIR-V kernel, counts its matrix instructions and validates the result."""

from __future__ import annotations

import re
import shlex
import struct
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from intrinsics import Form
from intrinsics.analysis.combinations import LETTERS
from intrinsics.base.wording import counted
from intrinsics.dialects.spirv import OPERAND_BITS, interpretation, llc_flags
from mmagen.emitters.common.job import Job
from mmagen.emitters.spirv import outputs as spirv
from mmagen.toolchain.pool import Pool
from mmagen.toolchain.tools import Tool, execute
from mmagen.verify.findings import Disagreement, Outcome

HEADER_WORDS = 5
KHR_MULTIPLY = 4459
# SPIR-V's opcodes, KHR and INTEL. An unknown name becomes a call, so its count falls short.
OPCODES = {
    80: "fill",
    **dict.fromkeys((4457, 6120), "load"),
    **dict.fromkeys((4458, 6121), "store"),
    **dict.fromkeys((KHR_MULTIPLY, 6122, 6128, 6129, 6130), "multiply"),
}
EXPECTED = Counter(load=2, fill=1, multiply=1, store=1)
Case = tuple[Form, tuple[int, ...], bool]  # with its sizes, and whether the type is the older one


def _split_instructions(binary: bytes) -> Iterator[list[int]]:
    """Yield the words of each instruction."""
    words = [word for (word,) in struct.iter_unpack("<I", binary[: len(binary) // 4 * 4])]
    at = HEADER_WORDS
    while at < len(words):
        length = max(1, words[at] >> 16)
        yield words[at : at + length]
        at += length


def instructions(binary: bytes) -> Counter[str]:
    opcodes = (words[0] & 0xFFFF for words in _split_instructions(binary))
    return Counter(OPCODES[opcode] for opcode in opcodes if opcode in OPCODES)


def _find_operand_mask(binary: bytes) -> int:
    """Return the mask of the KHR multiply, which follows its type, result and three inputs."""
    multiply = next(w for w in _split_instructions(binary) if w[0] & 0xFFFF == KHR_MULTIPLY)
    return sum(multiply[6:7])


def _unvalidated_bit(form: Form) -> int:
    """Return the bit of the mask that comes from Intel's extension, which spirv-val lacks."""
    return OPERAND_BITS.get(interpretation(form) or "", 0)


def _cases(job: Job, legacy: bool) -> list[Case]:
    """Each form at its largest sizes, and at its smallest."""
    cases: dict[Case, None] = {}
    for form in job.catalog:
        largest = tuple(int(form.attributes[letter] or 0) for letter in LETTERS)
        maxima = str(form.attributes["maxima"] or "")
        least = tuple(1 if x in maxima else n for x, n in zip(LETTERS, largest, strict=True))
        for older in (False, True) if legacy else (False,):
            cases |= dict.fromkeys((form, sizes, older) for sizes in (largest, least))
    return list(cases)


def verify(
    llc: Tool, validator: Path, translator: Path | None, job: Job, pool: Pool, timeout: float
) -> Outcome:
    outcome = Outcome(llc, "combination", job.truth.isa)

    def fault(case: Case, mask: int, source: str, folder: Path) -> tuple[str, list[list[str]]]:
        text, bitcode, binary, back = (
            str(folder / f"case.{end}") for end in ("ll", "bc", "spv", "back")
        )
        Path(text).write_text(source, encoding="utf-8")
        steps = [
            [str(llc.path), *llc_flags(("", "")).split(), "-filetype=obj", text, "-o", binary],
        ]
        if not mask & _unvalidated_bit(case[0]):
            steps.append([str(validator), binary])
        if case[2]:
            steps = [
                [str(llc.path.with_name("llvm-as")), text, "-o", bitcode],
                [str(translator), "--spirv-ext=+SPV_INTEL_joint_matrix", bitcode, "-o", binary],
                [str(translator), "-r", binary, "-o", back],
                [str(llc.path.with_name("llvm-dis")), back, "-o", "-"],
            ]
        for step in steps:
            if (done := execute(step, timeout=timeout)).returncode:
                said = re.sub(r"line \d+: ", "", done.stderr.strip().partition("\n")[0])
                return f"{Path(step[0]).name} fails: {said[:150]}", steps
        if (found := instructions(Path(binary).read_bytes())) != EXPECTED:
            return f"the result has the instructions {dict(found)}", steps
        if not case[2] and (written := _find_operand_mask(Path(binary).read_bytes())) != mask:
            return f"the multiply has the operand mask {written:#x}, not {mask:#x}", steps
        types = re.findall(r'target\("spirv.*?\)', source) if case[2] else []
        lost = any(each not in done.stdout for each in types)
        return "a type does not survive the round trip" * lost, steps

    def check(case: Case) -> list[Disagreement]:
        form, _, legacy = case
        masks = [spirv.operand_mask(form)]
        if _unvalidated_bit(form) and not legacy:
            masks.append(masks[0] & ~_unvalidated_bit(form))
        return [found for mask in masks for found in check_with_mask(case, mask)]

    def check_with_mask(case: Case, mask: int) -> list[Disagreement]:
        form, sizes, legacy = case
        kernel = spirv.kernel(form, legacy=legacy, sizes=sizes, mask=mask)
        source = spirv.module(job, [kernel], legacy=legacy)
        with tempfile.TemporaryDirectory(prefix="mmagen-") as folder:
            cause, steps = fault(case, mask, source, Path(folder))
        command = " && ".join(map(shlex.join, steps)).replace(f"{folder}/", "")
        pair = next(iter(form.availability or job.pairs))
        return [Disagreement(cause, form.id, pair, command, source)] if cause else []

    cases = _cases(job, translator is not None)
    outcome.disagreements += [each for found in pool.map("spirv", check, cases) for each in found]
    outcome.notes += ["found no llvm-spirv, so JointMatrixINTEL was not tried"] * (not translator)
    if unvalidated := sum(1 for form in job.catalog if _unvalidated_bit(form)):
        outcome.notes.append(
            f"spirv-val does not know SPV_INTEL_joint_matrix, so it saw "
            f"{counted(unvalidated, 'combination')} without the operand from that extension"
        )
    outcome.tried = f"{counted(len(job.catalog), 'combination')} in {counted(len(cases), 'kernel')}"
    return outcome
