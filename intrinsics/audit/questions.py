"""Judges whatever a user pastes: an id, a name, an instruction or a piece of a file."""

from __future__ import annotations

import re

from intrinsics.audit.auditor import Auditor, language_of
from intrinsics.audit.judge import Verdict
from intrinsics.audit.scan.ptx import registers
from intrinsics.base.errors import closest


def _unknown(name: str, suggestion: str | None) -> Verdict:
    hint = f"; did you mean {suggestion}?" if suggestion else ""
    return Verdict(name, errors=(f"unknown name {name[:200]}{hint}",))


def verdicts(text: str, auditor: Auditor) -> list[Verdict]:
    judge, pairs = auditor.judge, auditor.chosen
    name = text.strip().removeprefix("@")
    if name in judge.catalog and name not in judge.aliases:
        return [judge.form(judge.catalog[name], pairs)]
    if named := judge.named(name, "", pairs):
        return [named]
    if lines := [(each["name"].lower(), each["rest"].strip()) for each in auditor.foreign(text)]:
        return [
            judge.named(word, rest, pairs) or _unknown(word, closest(word, judge.aliases))
            for word, rest in lines
        ]
    records = {b.record: b.name for form in judge.catalog for b in form.intrinsics}
    if name in records or re.fullmatch(r"llvm\.[\w.]*", name):
        return [judge.intrinsic(records.get(name, name), pairs)]
    language = language_of(text)
    if language == "ptx":
        found = [each[:2] for each in auditor.ptx(text, bare_opcodes=True)]
    else:
        # Bare string literals are what people copy out of an asm statement.
        found = list(auditor.findings(f"asm({text})" if name.startswith('"') else text, language))
    if found:
        return [verdict for _, verdict in found]
    if declared := re.search(r"@(llvm\.[\w.]+)", text):
        return [judge.intrinsic(declared[1], pairs)]
    opcode = re.sub(r"^\s*@\S+\s+", "", text).split()[0].partition(";")[0]
    ids = (form.id for forms in judge.aliases.values() for form in forms)
    names = [*records, *judge.catalog.by_intrinsic, *judge.aliases, *ids]
    if suggestion := closest(opcode, names, cutoff=0.85):
        return [_unknown(opcode, suggestion)]
    return [judge.instruction(opcode, None, registers(), pairs)]
