"""`mmagen check`: audits the matrix instructions in files."""

from __future__ import annotations

import json
import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial, reduce
from operator import and_
from pathlib import Path
from typing import NamedTuple

import intrinsics
from intrinsics.analysis.describe import describe_availability
from intrinsics.audit.auditor import Auditor, Language, guess_language
from intrinsics.audit.emulation import judge_emulation
from intrinsics.audit.judge import Judge
from intrinsics.audit.verdict import Verdict
from intrinsics.base.caching import cache_on_first_argument
from intrinsics.base.folders import walk_folders
from intrinsics.base.wording import format_count
from mmagen.commands.shared import flags
from mmagen.commands.shared.question import build_auditor
from mmagen.io.console import make_printable, read_stdin, read_text

SOURCE_SUFFIXES = ".c .cc .cpp .cxx .cu .cuh .h .hh .hip .hpp .hxx .inc .inl .ipp .tpp"
LANGUAGES = {
    ".ptx": Language.PTX,
    ".ll": Language.IR,
    **dict.fromkeys(SOURCE_SUFFIXES.split(), Language.CXX),
}
SUGGESTED_FOR = 200  # distinct errors; past that, nobody reads the suggestions


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_defs(parser)
    parser.add_argument("files", nargs="+", metavar="FILE", help="a file, a folder, or - for stdin")
    parser.add_argument(
        "--language",
        choices=[each.value for each in Language],
        help="default: by suffix, else by content",
    )
    parser.add_argument("--strict", action="store_true", help="exit 1 if anything was not checked")
    parser.add_argument(
        "--deny", choices=["emulated"], help="make the warning about emulated forms an error"
    )
    flags.add_target(parser)
    flags.add_llvm(parser)
    flags.add_format(parser, "text", "json")


class PlacedVerdict(NamedTuple):
    file: str
    line: int
    column: int
    verdict: Verdict


def _list_paths(names: list[str]) -> Iterator[str]:
    """Yield the named files, and the source files in the named folders."""
    for name in names:
        if not os.path.isdir(name):
            yield name
            continue
        found = []
        for folder, files in walk_folders(name):
            paths = (os.path.join(folder, each) for each in files)
            found += [p for p in paths if Path(p).suffix.lower() in LANGUAGES and os.path.isfile(p)]
        if not found:
            raise intrinsics.Error(f"{name} has no PTX, LLVM IR, C++ or CUDA file")
        yield from found


def _audit_path(
    name: str, language: Language | None, auditor: Auditor, finish: Callable[[Verdict], Verdict]
) -> Iterator[PlacedVerdict]:
    if name == "-":
        name, text = "<stdin>", read_stdin()
    else:
        with open(name, "rb") as file:
            text = read_text(file, name)
    language = language or LANGUAGES.get(Path(name).suffix.lower()) or guess_language(text)
    line, start, counted_to = 1, -1, 0
    for offset, verdict, _ in auditor.audit_file(text, language):
        if lines := text.count("\n", counted_to, offset):
            line, start = line + lines, text.rfind("\n", counted_to, offset)
        counted_to = offset
        yield PlacedVerdict(name, line, offset - start, finish(verdict))


@cache_on_first_argument
def _format_verdict(verdict: Verdict) -> str:
    """Return the JSON members that many findings share."""
    reason = "; ".join(verdict.errors) or None
    if verdict.ok is None:
        reason = f"not checked: {verdict.unchecked}"
    form = verdict.form and verdict.form.id
    return json.dumps(
        {"ok": verdict.ok, "form": form, "reason": reason, "warnings": verdict.warnings}
    )


def _as_json(findings: list[PlacedVerdict]) -> str:
    quoted = cache(json.dumps)
    lines = ",\n".join(
        f'{{"file": {quoted(file)}, "line": {line}, "column": {column}, '
        + _format_verdict(verdict)[1:]
        for file, line, column, verdict in findings
    )
    return f"[\n{lines}\n]" if lines else "[]"


def _list_diagnostics(findings: list[PlacedVerdict], judge: Judge) -> Iterator[str]:
    suggestions: dict[Verdict, list[intrinsics.Form]] = {}
    for file, line, column, verdict in findings:
        if verdict.ok and not verdict.warnings:
            continue
        place = f"{file}:{line}:{column}:"
        subject = f" {verdict.opcode[:150]}:" if verdict.opcode else ""
        yield from (f"{place} error:{subject} {error}" for error in verdict.errors)
        yield from (f"{place} warning:{subject} {warning}" for warning in verdict.warnings)
        if verdict.ok is None:
            yield f"{place} warning:{subject} not checked: {verdict.unchecked}"
        if verdict not in suggestions and len(suggestions) < SUGGESTED_FOR:
            suggestions[verdict] = judge.find_nearest(verdict, 1)
        yield from (
            f"{place} note: the nearest valid form is {f.id}" for f in suggestions.get(verdict, ())
        )


def _summarise(findings: list[PlacedVerdict], files: int) -> Iterator[str]:
    """Yield the last lines: the totals, and the targets that the input needs."""
    verdicts = Counter(finding.verdict for finding in findings)
    totals = Counter[bool | None]()
    for verdict, count in verdicts.items():
        totals[verdict.ok] += count
    yield (
        f"{format_count(len(findings), 'matrix instruction')} in {format_count(files, 'file')}: "
        f"{totals[True]:,} fine, {totals[False]:,} wrong, {totals[None]:,} not checked"
    )
    needs = list(dict.fromkeys(v.availability for v in verdicts if v.availability))
    if not needs:
        return
    whose = (
        "The input needs"
        if all(v.form for v in verdicts)
        else "The forms that were recognised need"
    )
    if together := reduce(and_, needs):
        yield f"{whose} {describe_availability(together)}."
        return
    yield "No one target and version has them all. Between them they need:"
    for need in needs:
        if not any(other != need and not other - need for other in needs):
            yield f"  {describe_availability(need)}"


def run(arguments: Namespace) -> int:
    auditor = build_auditor(arguments)
    paths = list(dict.fromkeys(_list_paths(arguments.files)))
    language = Language(arguments.language) if arguments.language else None
    catalog = auditor.judge.catalog
    finish = cache(partial(judge_emulation, catalog=catalog, deny=arguments.deny == "emulated"))
    findings = [each for path in paths for each in _audit_path(path, language, auditor, finish)]
    if arguments.format == "json":
        print(_as_json(findings))
    else:
        lines = [*_list_diagnostics(findings, auditor.judge), *_summarise(findings, len(paths))]
        print(make_printable("\n".join(lines)))
    outcomes = {verdict.ok for verdict in {finding.verdict for finding in findings}}
    return int(False in outcomes or (arguments.strict and None in outcomes))
