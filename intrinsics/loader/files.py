"""Finds the definition files, and reads their documents."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from intrinsics.base.errors import Location, Problem, Problems
from intrinsics.base.folders import walk_folders
from intrinsics.base.nodes import Node, read_documents, read_source

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the definitions inside the package; a checkout has them beside it.
SHIPPED = _PACKAGE / "defs" if (_PACKAGE / "defs").is_dir() else _PACKAGE.parent / "defs"


@dataclass
class WrittenDocuments:
    """The documents as they were written, in the order of their files."""

    shipped: list[Node] = field(default_factory=list)
    overlays: list[Node] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)  # the files and folders that were read
    seen: set[str] = field(default_factory=set)  # the real paths of those files


def _list_files(root: Path, inputs: list[Path]) -> list[Path]:
    """Return the YAML files that `root` stands for, and add them and their folders to `inputs`."""
    if not root.is_dir():
        inputs.append(root)
        return [root]
    try:
        folders = list(walk_folders(str(root)))
    except OSError as error:
        at = Location.of_file(error.filename)
        raise Problem(at, f"cannot read the folder: {error.strerror}") from None
    paths = []
    for folder, names in folders:
        found = [
            Path(folder, name)
            for name in names
            if name.lower().endswith((".yaml", ".yml")) and not name.startswith(".")
        ]
        inputs += [Path(folder), *found]
        paths += found
    if not paths:
        raise Problem(Location.of_file(root), "this folder has no .yaml or .yml file")
    return paths


def _read_file(path: Path, problems: Problems, *, shipped: bool) -> list[Node]:
    if shipped:
        name = label = Path("defs", path.relative_to(SHIPPED)).as_posix()
    else:
        name, label = str(path), path.name
    source = read_source(path, name, label, shipped=shipped)
    try:
        return read_documents(source, problems)
    except Problem:
        problems.suppress_follow_on_errors(source.text)
        raise


def read_files(overlays: Iterable[Path], problems: Problems) -> WrittenDocuments:
    """Return the documents of the shipped files and of the overlays. Each file is read once."""
    found = WrittenDocuments()
    for root in (SHIPPED, *overlays):
        paths = []
        with problems:
            paths = _list_files(root, found.inputs)
        documents = found.shipped if root is SHIPPED else found.overlays
        for path in paths:
            if os.path.realpath(path) not in found.seen:
                found.seen.add(os.path.realpath(path))
                with problems:
                    documents += _read_file(path, problems, shipped=root is SHIPPED)
    return found
