"""Lowers each SPIR-V kernel, counts its matrix instructions and validates the result."""

from __future__ import annotations

import re
import shlex
import struct
import tempfile
from collections import Counter
from pathlib import Path

from emitters import spirv
from emitters.job import Job
from generator.tools import Tool, execute
from generator.verify.findings import Disagreement, Outcome
from generator.verify.pool import Pool
from intrinsics import Form
from intrinsics.dialects.spirv import llc_flags
from intrinsics.portable import LETTERS
from intrinsics.prose import counted

HEADER_WORDS = 5
# SPIR-V's opcodes, KHR and INTEL. An unknown name becomes a call, so its count falls short.
OPCODES = {
    80: "fill",
    **dict.fromkeys((4457, 6120), "load"),
    **dict.fromkeys((4458, 6121), "store"),
    **dict.fromkeys((4459, 6122, 6128, 6129, 6130), "multiply"),
}
EXPECTED = Counter(load=2, fill=1, multiply=1, store=1)
Case = tuple[Form, tuple[int, ...], bool]  # with its sizes, and whether the type is the older one


def instructions(binary: bytes) -> Counter[str]:
    words = [word for (word,) in struct.iter_unpack("<I", binary[: len(binary) // 4 * 4])]
    found, at = Counter[str](), HEADER_WORDS
    while at < len(words):
        found.update(filter(None, [OPCODES.get(words[at] & 0xFFFF)]))
        at += max(1, words[at] >> 16)
    return found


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

    def fault(case: Case, source: str, folder: Path) -> tuple[str, list[list[str]]]:
        text, bitcode, binary, back = (
            str(folder / f"case.{end}") for end in ("ll", "bc", "spv", "back")
        )
        Path(text).write_text(source, encoding="utf-8")
        steps = [
            [str(llc.path), *llc_flags(("", "")).split(), "-filetype=obj", text, "-o", binary],
            [str(validator), binary],
        ]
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
        types = re.findall(r'target\("spirv.*?\)', source) if case[2] else []
        lost = any(each not in done.stdout for each in types)
        return "a type does not survive the round trip" * lost, steps

    def check(case: Case) -> list[Disagreement]:
        form, sizes, legacy = case
        source = spirv.module(job, [spirv.kernel(form, legacy=legacy, sizes=sizes)], legacy=legacy)
        with tempfile.TemporaryDirectory(prefix="mmagen-") as folder:
            cause, steps = fault(case, source, Path(folder))
        command = " && ".join(map(shlex.join, steps)).replace(f"{folder}/", "")
        pair = next(iter(form.availability or job.pairs))
        return [Disagreement(cause, form.id, pair, command, source)] if cause else []

    cases = _cases(job, translator is not None)
    outcome.disagreements += [each for found in pool.map("spirv", check, cases) for each in found]
    outcome.notes += ["found no llvm-spirv, so JointMatrixINTEL was not tried"] * (not translator)
    outcome.tried = f"{counted(len(job.catalog), 'combination')} in {counted(len(cases), 'kernel')}"
    return outcome
