"""`mmagen explain`: one form in full, or why something is not one."""

from __future__ import annotations

import json
import re
from argparse import ArgumentParser, Namespace
from contextlib import suppress

import intrinsics
from intrinsics.analysis.describe import version_in_words
from intrinsics.audit.auditor import Auditor
from intrinsics.audit.judge import Verdict
from intrinsics.audit.questions import verdicts
from intrinsics.loader.pipeline import Focus
from mmagen.commands.shared import flags
from mmagen.commands.shared.choice import chosen_auditor, thing
from mmagen.emitters.views import explain as explain_view
from mmagen.io.console import printable


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_defs(parser)
    flags.add_thing(parser)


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
        print(json.dumps([explain_view.as_data(each, judge, pairs) for each in found]))
    else:
        chosen = auditor.target or auditor.version
        version = (
            chosen and pairs.version_text and version_in_words(pairs.isa, next(iter(pairs))[1])
        )
        place = " with ".join(filter(None, [auditor.target, version]))
        texts = [explain_view.as_text(each, judge, pairs, place) for each in found]
        print(printable("\n".join(texts)), end="")
    return int(not all(each.ok for each in found))
