"""Judges whatever a user pastes: an id, a name, an instruction or a piece of a file."""

from __future__ import annotations

import re

from intrinsics.audit import mnemonics
from intrinsics.audit.auditor import Auditor, Language, guess_language
from intrinsics.audit.llvm_calls import judge_intrinsic
from intrinsics.audit.scan.ptx import share_registers
from intrinsics.audit.verdict import Verdict, judge_form
from intrinsics.base.errors import find_closest
from intrinsics.catalog import Catalog
from intrinsics.model.isa import Availability, DialectName

LIKENESS = 0.85  # of a word to a known name, above which it is taken for a misspelling of it


def _judge_unknown_name(name: str, suggestion: str | None) -> Verdict:
    hint = f"; did you mean {suggestion}?" if suggestion else ""
    return Verdict(name, errors=(f"unknown name {name[:200]}{hint}",))


def _judge_name(name: str, auditor: Auditor) -> Verdict | None:
    """Return the verdict on text that is just one name, or None if it is anything else."""
    catalog, pairs = auditor.judge.catalog, auditor.selection.pairs
    if verdict := mnemonics.judge_mnemonic(catalog, name, "", pairs):
        return verdict
    if name in catalog:
        return judge_form(catalog[name], pairs)
    for form in catalog.find_by_any_name(name):
        for binding in form.intrinsics:
            if name == binding.record:
                return judge_intrinsic(auditor.judge, binding.name, pairs)
    if re.fullmatch(r"llvm\.[\w.]*", name):
        return judge_intrinsic(auditor.judge, name, pairs)
    return None


def _judge_mentions(text: str, catalog: Catalog, pairs: Availability) -> list[Verdict]:
    """Return a verdict for each mnemonic and builtin in the text."""
    found = []
    for mention in mnemonics.find_mentions(text, mnemonics.list_stems_in(catalog, text)):
        name = mention.name.lower()
        verdict = mnemonics.judge_mnemonic(catalog, name, mention.rest, pairs)
        if not verdict:
            verdict = _judge_unknown_name(
                name, find_closest(name, mnemonics.list_mnemonics(catalog))
            )
        found.append(verdict)
    return found


def _judge_source(text: str, auditor: Auditor) -> list[Verdict]:
    """Return a verdict for each instruction in a piece of PTX, LLVM IR or C++."""
    language = guess_language(text)
    if language is Language.PTX:
        return [each.verdict for each in auditor.audit_ptx(text, bare_opcodes=True)]
    if text.lstrip().startswith('"'):  # people copy bare string literals out of an asm statement
        text = f"asm({text})"
    return [each.verdict for each in auditor.audit_source(text, language)]


def _judge_first_word(text: str, auditor: Auditor) -> Verdict:
    """Return why text in which no instruction was found is none."""
    catalog, pairs = auditor.judge.catalog, auditor.selection.pairs
    if declared := re.search(r"@(llvm\.[\w.]+)", text):
        return judge_intrinsic(auditor.judge, declared[1], pairs)
    word = re.sub(r"^\s*@\S+\s+", "", text).split()[0].partition(";")[0]
    names = [name for form in catalog for b in form.intrinsics for name in (b.record, b.name)]
    names += mnemonics.list_mnemonics(catalog)
    names += [form.id for form in catalog if form.isa.dialect is not DialectName.PTX]
    if suggestion := find_closest(word, names, LIKENESS):
        return _judge_unknown_name(word, suggestion)
    return auditor.judge.judge_instruction(word, None, share_registers(), pairs)


def answer_question(text: str, auditor: Auditor) -> list[Verdict]:
    """Return at least one verdict: one for each instruction that the text has."""
    if verdict := _judge_name(text.strip().removeprefix("@"), auditor):
        return [verdict]
    return (
        _judge_mentions(text, auditor.judge.catalog, auditor.selection.pairs)
        or _judge_source(text, auditor)
        or [_judge_first_word(text, auditor)]
    )
