"""Finds the files of a tree whose text would be lost for good if splicing replaced them."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from mmagen.toolchain.tools import ToolError, execute

DIGESTS = ".mmagen-digests"  # in the folder of the tests


def _compute_digest(data: bytes) -> str:
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def format_digests(banner: list[str], files: Mapping[str, bytes]) -> str:
    """Return the text by which the next run knows that nobody has edited these files."""
    lines = [f"# {line}" for line in banner]
    lines += [f"{_compute_digest(data)}  {name}" for name, data in files.items()]
    return "\n".join([*lines, ""])


def _can_git_restore(path: Path) -> bool:
    """Return whether the file is as the last commit has it."""
    git = ["git", "-C", str(path.parent)]
    try:
        committed = execute([*git, "rev-parse", "--verify", f"HEAD:./{path.name}"])
        present = execute([*git, "hash-object", "--", path.name])
    except ToolError:  # there is no git
        return False
    return committed.returncode == 0 and committed.stdout == present.stdout


def find_irreplaceable(paths: Iterable[Path], digests: Path) -> list[Path]:
    """Return those of `paths` that neither git nor an earlier run's definitions could restore."""
    known = digests.read_bytes() if digests.is_file() else b""
    return [
        path
        for path in paths
        if path.is_file()
        and _compute_digest(path.read_bytes()).encode() not in known
        and not _can_git_restore(path)
    ]
