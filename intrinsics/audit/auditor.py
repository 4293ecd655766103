"""Judges every matrix instruction in a text of PTX, LLVM IR or C++."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from enum import Enum
from functools import cache, partial
from heapq import merge
from typing import NamedTuple

from intrinsics.analysis.describe import describe_availability
from intrinsics.audit import mnemonics, operands
from intrinsics.audit.descriptors import judge_descriptors
from intrinsics.audit.judge import Judge
from intrinsics.audit.llvm_calls import is_matrix_intrinsic, judge_call
from intrinsics.audit.overlaps import judge_overlaps
from intrinsics.audit.scan import cxx, llvm_ir, ptx
from intrinsics.audit.scan.ptx import DIGITS, GAP, Statement, share_registers
from intrinsics.audit.settings import Setting, choose_setting
from intrinsics.audit.verdict import Verdict
from intrinsics.language.values import Value
from intrinsics.model.form import Form
from intrinsics.model.isa import Availability
from intrinsics.model.selection import Selection

NUMBER = re.compile(r"(?<![\w%$])[0-9][\w.]*")
ASM_OPERAND = re.compile(r"[%$]\d+")
NOT_READ = "this vendor's instructions are checked only as calls in LLVM IR"


# For each operand of an asm statement that is given as one word, such as %3, that word.
Passed = Mapping[str, str]
NOTHING_PASSED: Passed = {}


class Language(Enum):
    PTX = "ptx"
    IR = "ll"
    CXX = "cuda"


class Finding(NamedTuple):
    offset: int  # in the text
    verdict: Verdict
    function: int = 0  # equal for the instructions of one function


def guess_language(text: str) -> Language:
    """Return the likeliest language of a text that has no file name to tell."""
    if re.search(r"^[ \t]*\.(version|target)\s", text, re.MULTILINE):
        return Language.PTX
    if re.search(r'^[ \t]*(define|declare)\s[^\n@]*@|@llvm\.|\basm (sideeffect )?"', text, re.M):
        return Language.IR
    if re.search(r'asm\w*\s*(\w+\s*)?\(|^\s*(#\s*include|")', text, re.MULTILINE):
        return Language.CXX
    return Language.PTX


def _refuse_mixed_axes(findings: Iterator[Finding]) -> Iterator[Finding]:
    """Yield the findings, with an error where a function mixes the values of a uniform axis."""
    first: dict[tuple[int, str], Value] = {}
    for finding in findings:
        form = finding.verdict.form
        if not (form and form.definition.uniform):
            yield finding
            continue
        errors = finding.verdict.errors
        for axis in form.definition.uniform:
            value = form.attributes[axis]
            earlier = first.setdefault((finding.function, axis), value)
            if earlier != value:
                errors += (f"one function may not mix {axis}::{earlier} and {axis}::{value}",)
        if errors != finding.verdict.errors:
            finding = finding._replace(verdict=replace(finding.verdict, errors=errors))
        yield finding


def _resolve_constants(form: Form, statement: Statement, passed: Passed) -> dict[str, int]:
    def find_source(register: str) -> str | None:
        if register in passed:
            return passed[register]
        if ASM_OPERAND.fullmatch(register) or not statement.registers(register):
            return None  # the code around this text may set it too
        source = statement.assignments.find_source(register)
        return passed.get(source or "", source)

    written = operands.split_operands(statement.operands or "")
    return operands.resolve_constants(form, written or [], find_source)


class Auditor:
    """`selection` is the user's choice of target and version, and overrules a file's own."""

    def __init__(self, judge: Judge, selection: Selection) -> None:
        self.judge, self.selection = judge, selection
        self._chosen_pairs = selection.pairs  # a target that the version lacks is an error now
        self._all_pairs = judge.catalog.isa.select_pairs()
        self._choose_setting = cache(partial(choose_setting, judge.catalog, selection))
        self._verdicts: dict[object, Verdict] = {}

    def _judge_in(self, setting: Setting, judge_on: Callable[[Availability], Verdict]) -> Verdict:
        if isinstance(setting, Availability):
            return judge_on(setting)
        verdict = judge_on(self._all_pairs)
        if isinstance(setting, Verdict):
            return replace(setting, opcode=verdict.opcode)
        needs = describe_availability(verdict.availability or self._all_pairs)
        return replace(verdict, errors=(*verdict.errors, f"needs {needs}, not {setting.name}"))

    def _judge_statement(
        self, statement: Statement, setting: Setting, passed: Passed = NOTHING_PASSED
    ) -> Verdict:
        if not isinstance(setting, Availability):
            return self._judge_in(setting, partial(self._judge_statement, statement))
        verdict = self._judge_outline(statement, setting)
        if verdict.ok and verdict.form and verdict.form.definition.described:
            verdict = judge_descriptors(
                verdict, _resolve_constants(verdict.form, statement, passed)
            )
        if verdict.ok and verdict.form and verdict.form.overlaps and statement.operands:
            return judge_overlaps(verdict, verdict.form, statement.operands)
        return verdict

    def _judge_outline(self, statement: Statement, pairs: Availability) -> Verdict:
        """Return the verdict on all that does not depend on which registers are the same one."""
        opcode, text, declared = statement.opcode, statement.operands, statement.registers
        # Most instructions of a file differ only in the numbers of their registers.
        outline: object = text
        if text and not declared.digits_matter:
            outline = text.translate(DIGITS), *NUMBER.findall(text)
        key = opcode, outline, declared, pairs.mask
        verdict = self._verdicts.get(key)
        if verdict:
            return verdict
        if re.search(f"[{GAP}%$]", opcode):
            reason = "a macro or operand supplies part of its opcode"
            verdict = Verdict(opcode.replace(GAP, "..."), unchecked=reason)
        elif text and GAP in text:
            verdict = self.judge.judge_instruction(opcode, None, declared, pairs)
            # Right after the opcode, the macro may also supply more qualifiers.
            if text.lstrip().startswith(GAP) and not verdict.form:
                verdict = Verdict(opcode)
            verdict = replace(verdict, unchecked="a macro supplies part of it")
        else:
            verdict = self.judge.judge_instruction(opcode, text, declared, pairs)
        if verdict.ok or not verdict.form:  # other messages may name this line's registers
            self._verdicts[key] = verdict
        return verdict

    def audit_ptx(self, text: str, *, bare_opcodes: bool = False) -> Iterator[Finding]:
        """Yield a finding for each instruction. With `bare_opcodes`, operands may be left out."""
        for statement in ptx.find_statements(text, self.judge.heads, share_registers()):
            if bare_opcodes and not (statement.operands or "").strip():
                statement = statement._replace(operands=None)
            setting = self._choose_setting(statement.target, statement.version)
            verdict = self._judge_statement(statement, setting)
            yield Finding(statement.offset, verdict, statement.function)

    def _audit_ir(self, text: str) -> Iterator[Finding]:
        for item in llvm_ir.find_calls(text, partial(is_matrix_intrinsic, self.judge)):
            offset, target, version, function = item.place
            setting = self._choose_setting(target, version)
            if isinstance(item, llvm_ir.InlineAsm):
                for each in ptx.find_statements(
                    item.text, self.judge.heads, share_registers(item.types)
                ):
                    verdict = self._judge_statement(each, setting, item.passed)
                    yield Finding(offset + each.offset, verdict, function)
            else:
                judge_on = partial(judge_call, self.judge, item.name, item.returns, item.arguments)
                yield Finding(offset, self._judge_in(setting, judge_on), function)

    def _audit_asm_statement(self, snippet: cxx.Snippet) -> Iterator[Finding]:
        for statement in ptx.find_statements(
            snippet.text, self.judge.heads, share_registers(snippet.types)
        ):
            verdict = self._judge_statement(statement, self._chosen_pairs, snippet.passed)
            if verdict.errors and snippet.guarded:
                anywhere = self._judge_statement(statement, self._all_pairs, snippet.passed)
                if not anywhere.errors:
                    reason = f"{verdict.errors[0]}; an #if may leave it out"
                    verdict = replace(anywhere, unchecked=reason)
            yield Finding(snippet.find_origin(statement.offset), verdict, snippet.function)

    def _audit_cxx(self, text: str) -> Iterator[Finding]:
        heads = "|".join(map(re.escape, self.judge.heads))
        if not re.search(rf"\b(?:{heads})\b", text):
            return
        # The start of an instruction, but not a file name such as "mma.h".
        instruction = re.compile(
            rf"[\s{{]*(?:@\S+\s+)?((?:{heads})\.)(?![a-z]{{1,3}}$)[\w.:]*(?:$|\s*[{{\[%;])"
        )
        for snippet in cxx.find_snippets(text):
            if snippet.is_asm:
                yield from self._audit_asm_statement(snippet)
            elif found := instruction.match(snippet.text):
                opcode = re.split(r"[^\w.:]", snippet.text[found.start(1) :])[0]
                verdict = Verdict(opcode, unchecked="it is in a string outside an asm statement")
                yield Finding(snippet.find_origin(found.start(1)), verdict)

    def audit_source(self, text: str, language: Language) -> Iterator[Finding]:
        """Yield a finding for each PTX instruction and each call of an intrinsic."""
        audits: dict[Language, Callable[[str], Iterator[Finding]]] = {
            Language.PTX: self.audit_ptx,
            Language.IR: self._audit_ir,
            Language.CXX: self._audit_cxx,
        }
        return _refuse_mixed_axes(audits[language](text))

    def audit_file(self, text: str, language: Language) -> Iterator[Finding]:
        """Yield the same, with the instructions that cannot be checked, in the text's order."""
        mentions = mnemonics.find_mentions(text, mnemonics.list_all_stems(self.judge.catalog))
        unread = (Finding(each.offset, Verdict(each.name, unchecked=NOT_READ)) for each in mentions)
        return merge(self.audit_source(text, language), unread, key=lambda each: each.offset)
