"""Walks a folder of input so that nothing in it is passed over in silence."""

from __future__ import annotations

import os
from collections.abc import Iterator


def _raise(error: OSError) -> None:
    raise error


def walk_folders(root: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each folder with the names of its files, both in order. Hidden folders are left out.

    Symbolic links are followed, and each folder comes once. One that cannot be read is an OSError.
    """
    seen = set()
    for folder, folders, names in os.walk(root, onerror=_raise, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield folder, sorted(names)
