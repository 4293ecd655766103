"""Judges every matrix instruction in a text of PTX, LLVM IR or C++."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, cached_property, partial
from heapq import merge
from operator import itemgetter
from typing import NamedTuple

from intrinsics.analysis.describe import in_words
from intrinsics.audit.judge import Judge, Verdict
from intrinsics.audit.overlaps import judge_overlaps
from intrinsics.audit.scan import cxx, llvm_ir, ptx
from intrinsics.audit.scan.ptx import DIGITS, GAP, Statement, registers
from intrinsics.base.errors import QueryError
from intrinsics.language.values import Value
from intrinsics.model.isa import Availability, version_key

Finding = tuple[int, Verdict]  # with its offset in the text
Placed = tuple[int, Verdict, int]  # and that of its function


class TooOld(NamedTuple):
    """A target or version from before the first matrix instruction."""

    name: str


Setting = Availability | TooOld | Verdict
NUMBER = re.compile(r"(?<![\w%$])[0-9][\w.]*")
WORD_START = r"(?:(?<![\w@%.])|(?<=\\[nt])|(?<=\\0[9A]))"  # also after an escape in a string
COMMENT = re.compile(r"(?://|^[ \t]*;)[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL | re.MULTILINE)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def language_of(text: str) -> str:
    """A guess, for text that has no file name to tell."""
    if re.search(r"^[ \t]*\.(version|target)\s", text, re.MULTILINE):
        return "ptx"
    if re.search(r'^[ \t]*(define|declare)\s[^\n@]*@|@llvm\.|\basm (sideeffect )?"', text, re.M):
        return "ll"
    return "cuda" if re.search(r'asm\w*\s*(\w+\s*)?\(|^\s*(#\s*include|")', text, re.M) else "ptx"


class Auditor:
    """`target` and `version` are the user's choice, and overrule those that a file names."""

    def __init__(self, judge: Judge, target: str | None, version: str | None) -> None:
        self.judge, self.isa = judge, judge.catalog.isa
        self.chosen = judge.catalog.select(target, version, None)
        self.target = target and self.chosen.isa.target(target, version).name
        self.version = version
        self.setting = cache(self._setting)
        self.verdicts: dict[object, Verdict] = {}
        heads = "|".join(map(re.escape, judge.heads))
        self.mention = re.compile(rf"\b(?:{heads})\b")
        self.loose_text = re.compile(
            rf"[\s{{]*(?:@\S+\s+)?((?:{heads})\.)(?![a-z]{{1,3}}$)[\w.:]*(?:$|\s*[{{\[%;])"
        )

    def _setting(self, target: str | None, version: str | None) -> Setting:
        """Return the pairs to judge on, or the verdict that a file's own choice of them forces."""
        target = self.target or (target and target.replace("compute_", "sm_")[:20])
        version = self.version or (version and version[:20])
        if target and (setting := self._other_vendors_setting(target)) is not None:
            return setting
        if version and version not in self.isa.versions:
            return self._unknown_version_setting(version)
        return self._ptx_setting(target, version)

    def _other_vendors_setting(self, target: str) -> Setting | None:
        for isa in self.judge.catalog.isas.values():
            if isa is not self.isa and (chip := isa.find_target(target.partition("/")[0])):
                if found := isa.find_target(target):
                    return isa.pairs([found.name])
                return Verdict(errors=(f"there is no {target}; did you mean {chip.name}?",))
        return None

    def _unknown_version_setting(self, version: str) -> Setting:
        if re.fullmatch(r"\d{1,3}\.\d{1,3}", version):
            if version_key(version) < version_key(self.isa.versions[0]):
                return TooOld(f"PTX {version}")
            if version_key(version) > version_key(self.isa.versions[-1]):
                return Verdict(unchecked=f"the definitions do not know PTX {version}")
        return Verdict(errors=(f"there is no PTX {version}",))

    def _ptx_setting(self, target: str | None, named: str | None) -> Setting:
        isa = self.isa
        if target and target not in isa.targets:
            if isa.predates(target):
                return TooOld(target)
            if named:
                return Verdict(errors=(f"PTX {named} has no target {target}",))
            return Verdict(unchecked=f"the definitions do not know the target {target}")
        if target and named and named not in isa.targets[target].versions and not self.version:
            known = isa.targets[target]
            # PTX for a retired target still compiles, for its successors.
            retired = version_key(named) > version_key(known.versions[-1])
            if retired and known.renamed:
                target = known.renamed
            elif retired or self.target:
                named = None
        try:
            return isa.select(target, named)
        except QueryError as error:
            return Verdict(errors=(str(error),))

    def _under(self, setting: Setting, judge: Callable[[Availability], Verdict]) -> Verdict:
        if isinstance(setting, Availability):
            return judge(setting)
        verdict = judge(self.isa.pairs())
        if isinstance(setting, Verdict):
            return replace(setting, opcode=verdict.opcode)
        needs = in_words(verdict.availability or self.isa.pairs())
        return replace(verdict, errors=(*verdict.errors, f"needs {needs}, not {setting.name}"))

    def _statement(self, statement: Statement, pairs: Setting) -> Verdict:
        if not isinstance(pairs, Availability):
            return self._under(pairs, partial(self._statement, statement))
        verdict = self._statement_by_outline(statement, pairs)
        if verdict.ok and verdict.form and verdict.form.overlaps and statement.operands:
            return judge_overlaps(verdict, verdict.form, statement.operands)
        return verdict

    def _statement_by_outline(self, statement: Statement, pairs: Availability) -> Verdict:
        """Judge all that does not depend on which registers are the same one."""
        _, opcode, text, declared, *_ = statement
        # Most instructions of a file differ only in the numbers of their registers.
        outline: object = text
        if text and not declared.digits_matter:
            outline = text.translate(DIGITS), *NUMBER.findall(text)
        key = opcode, outline, declared, pairs.mask
        verdict = self.verdicts.get(key)
        if verdict:
            return verdict
        if re.search(f"[{GAP}%$]", opcode):
            verdict = Verdict(
                opcode.replace(GAP, "..."),
                unchecked="a macro or operand supplies part of its opcode",
            )
        elif text and GAP in text:
            verdict = self.judge.instruction(opcode, None, declared, pairs)
            # Right after the opcode, the macro may also supply more qualifiers.
            if text.lstrip().startswith(GAP) and not verdict.form:
                verdict = Verdict(opcode)
            verdict = replace(verdict, unchecked="a macro supplies part of it")
        else:
            verdict = self.judge.instruction(opcode, text, declared, pairs)
        if verdict.ok or not verdict.form:  # other messages may name this line's registers
            self.verdicts[key] = verdict
        return verdict

    def ptx(self, text: str, *, bare_opcodes: bool = False) -> Iterator[Placed]:
        for statement in ptx.statements(text, self.judge.heads, registers()):
            if bare_opcodes and not (statement.operands or "").strip():
                statement = statement._replace(operands=None)
            pairs = self.setting(statement.target, statement.version)
            yield statement.offset, self._statement(statement, pairs), statement.function

    def ll(self, text: str) -> Iterator[Placed]:
        for item in llvm_ir.items(text, self.judge.prefixes):
            offset, target, version, function = item.place
            pairs = self.setting(target, version)
            if isinstance(item, llvm_ir.InlineAsm):
                for each in ptx.statements(item.text, self.judge.heads, registers(item.types)):
                    yield offset + each.offset, self._statement(each, pairs), function
            else:
                call = partial(self.judge.call, item.name, item.returns, item.arguments)
                yield offset, self._under(pairs, call), function

    def cuda(self, text: str) -> Iterator[Placed]:
        if not self.mention.search(text):
            return
        for snippet in cxx.snippets(text):
            if not snippet.is_asm:
                if loose := self.loose_text.match(snippet.text):
                    reason = "it is in a string outside an asm statement"
                    opcode = re.split(r"[^\w.:]", snippet.text[loose.start(1) :])[0]
                    yield snippet.origin(loose.start(1)), Verdict(opcode, unchecked=reason), 0
                continue
            known = registers(snippet.types)
            for statement in ptx.statements(snippet.text, self.judge.heads, known):
                verdict = self._statement(statement, self.chosen)
                if verdict.errors and snippet.guarded:
                    anywhere = self._statement(statement, self.isa.pairs())
                    if not anywhere.errors:
                        reason = f"{verdict.errors[0]}; an #if may leave it out"
                        verdict = replace(anywhere, unchecked=reason)
                yield snippet.origin(statement.offset), verdict, snippet.function

    @cached_property
    def stems(self) -> list[str]:
        """What the names outside PTX have before their first type or size, such as `v_mfma_`."""
        found = (re.match(r"\D+?_(?=[a-z]*\d)", name) for name in self.judge.aliases)
        return sorted({stem[0] for stem in found if stem})

    def foreign(self, text: str) -> Iterator[re.Match[str]]:
        """Each `name` that starts like an opcode or builtin outside PTX, and its line's `rest`."""
        lowered = text.lower()
        if present := [stem for stem in self.stems if stem in lowered]:
            names = rf"{WORD_START}(?P<name>(?:{'|'.join(present)})\w*?)(?:_e64)?(?![\w+])"
            rest = r"(?=(?P<rest>[^\n;/\"\\]{0,1000}))"
            yield from re.finditer(names + rest, COMMENT.sub(_blank, text), re.I)

    def findings(self, text: str, language: str) -> Iterator[Finding]:
        reason = "this vendor's instructions are checked only as calls in LLVM IR"
        unread = (
            (each.start(), Verdict(each["name"], unchecked=reason)) for each in self.foreign(text)
        )
        return merge(self._uniform(text, language), unread, key=itemgetter(0))

    def _uniform(self, text: str, language: str) -> Iterator[Finding]:
        """With an error wherever a function mixes the values of an axis that must be uniform."""
        first: dict[tuple[int, str], Value] = {}
        scan = {"ptx": self.ptx, "ll": self.ll, "cuda": self.cuda}[language]
        for offset, verdict, function in scan(text):
            form = verdict.form
            uniform = {a: form.attributes[a] for a in form.definition.uniform} if form else {}
            for axis, value in uniform.items():
                if (earlier := first.setdefault((function, axis), value)) != value:
                    mixed = f"one function may not mix {axis}::{earlier} and {axis}::{value}"
                    verdict = replace(verdict, errors=(*verdict.errors, mixed))
            yield offset, verdict
