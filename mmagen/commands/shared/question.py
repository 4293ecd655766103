"""What the commands that judge a user's text have in common."""

from __future__ import annotations

import re
from argparse import Namespace

from intrinsics import Error
from intrinsics.audit.auditor import Auditor
from intrinsics.audit.judge import Judge
from mmagen.commands.shared.choice import load_catalog, read_selection
from mmagen.io.console import read_stdin


def build_auditor(arguments: Namespace) -> Auditor:
    catalog = load_catalog(arguments, lazily=True)
    release = catalog.find_release(arguments.llvm)
    judge = Judge(catalog.for_release(release), release)
    return Auditor(judge, read_selection(catalog, arguments))


def read_question(words: list[str]) -> str:
    """Return the text that the user gave, on the command line or on stdin."""
    text = " ".join(words)
    if text == "-":
        text = read_stdin()
    without_guard = re.sub(r"^\s*@\S+\s+", "", text)
    if not without_guard.strip():
        raise Error("give a form id, an intrinsic name or an instruction")
    return text
