"""`mmagen explain`: one form in full, or why something is not one."""

from __future__ import annotations

import json
import re
from argparse import Namespace
from contextlib import suppress

import intrinsics
from emitters import explanation
from generator.commands.choice import load_catalog
from generator.console import printable, read_stdin
from intrinsics.audit.auditor import Auditor, language_of
from intrinsics.audit.judge import Judge, Verdict
from intrinsics.audit.scan_ptx import registers
from intrinsics.errors import closest
from intrinsics.loader.assemble import Focus
from intrinsics.prose import version_in_words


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


def chosen_auditor(arguments: Namespace, focus: Focus) -> Auditor:
    catalog = load_catalog(arguments, focus)
    judge = Judge(catalog, catalog.release(arguments.llvm))
    return Auditor(judge, arguments.target, catalog.version(arguments.ptx, arguments.cuda))


def thing(arguments: Namespace) -> str:
    text = " ".join(arguments.thing)
    if text == "-":
        text = read_stdin()
    if not re.sub(r"^\s*@\S+\s+", "", text).strip():
        raise intrinsics.Error("give a form id, an intrinsic name or an instruction")
    return text


def _judged(text: str, arguments: Namespace, focus: Focus) -> tuple[Auditor, list[Verdict]]:
    auditor = chosen_auditor(arguments, focus)
    return auditor, verdicts(text, auditor)


def _quickly(text: str, arguments: Namespace) -> tuple[Auditor, list[Verdict]] | None:
    """Most questions are about a PTX form, and need only the families that they mention."""
    if arguments.defs or not set(re.findall(r"llvm\.(\w+)", text)) <= {"nvvm"}:
        return None
    with suppress(intrinsics.QueryError):
        for exact in (True, False):  # a refusal also needs the families of the nearest forms
            auditor, found = _judged(text, arguments, Focus(text, exact, dialect="ptx"))
            if all(
                each.ok if exact else each.opcode.split(".")[0] in auditor.judge.heads
                for each in found
            ):
                return auditor, found
    return None


def run(arguments: Namespace) -> int:
    text = thing(arguments)
    auditor, found = _quickly(text, arguments) or _judged(text, arguments, Focus())
    judge, pairs = auditor.judge, auditor.chosen
    if arguments.format == "json":
        print(json.dumps([explanation.as_data(each, judge, pairs) for each in found]))
    else:
        chosen = auditor.target or auditor.version
        version = (
            chosen and pairs.version_text and version_in_words(pairs.isa, next(iter(pairs))[1])
        )
        place = " with ".join(filter(None, [auditor.target, version]))
        texts = [explanation.as_text(each, judge, pairs, place) for each in found]
        print(printable("\n".join(texts)), end="")
    return int(not all(each.ok for each in found))
