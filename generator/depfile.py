"""Dependency files for Make and Ninja."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

from intrinsics import Error

PACKAGES = ("intrinsics", "emitters", "generator")


def program_files() -> list[Path]:
    """mmagen's own code and templates: an upgrade makes the outputs stale too."""
    root = Path(__file__).resolve().parent.parent
    files = (path for name in PACKAGES for path in (root / name).rglob("*"))
    return sorted(path for path in files if path.suffix in (".py", ".jinja", ".css", ".js"))


def _escaped(path: Path) -> str:
    if "\n" in str(path):
        raise Error(f"a depfile cannot name {str(path)!r}, which has a line break")
    return re.sub(r"([ #]|(?<!^[A-Za-z]):)", r"\\\1", path.as_posix()).replace("$", "$$")


def depfile(targets: Iterable[Path], inputs: Iterable[Path]) -> bytes:
    """Each input also gets an empty rule, so that deleting one does not stop the build."""
    names = [_escaped(path) for path in dict.fromkeys(path.absolute() for path in inputs)]
    rule = " \\\n  ".join([" ".join(map(_escaped, targets)) + ":", *names])
    return os.fsencode("\n".join([rule, "", *(f"{name}:" for name in names), ""]))
