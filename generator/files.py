"""Writes files so that each is old or new, never partial, and only when it changes."""

from __future__ import annotations

import json
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from intrinsics import Error

MANIFEST = ".mmagen-manifest.json"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Runs on one folder take turns. The lock dies with its process and leaves no file."""
    if sys.platform == "win32" or not folder.is_dir():
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _staging_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.mmagen-new")


def differs(path: Path, data: bytes) -> bool:
    try:
        return path.stat().st_size != len(data) or path.read_bytes() != data
    except (FileNotFoundError, NotADirectoryError):
        return True


def replace_all(contents: Mapping[Path, bytes]) -> None:
    """Stage every file before renaming the first, so that a full disk changes nothing."""
    path = Path()
    try:
        for path, data in contents.items():
            if path.is_dir():
                raise IsADirectoryError(0, "it is a folder")
            path.parent.mkdir(parents=True, exist_ok=True)
            staged = _staging_path(path)
            staged.unlink(missing_ok=True)
            with staged.open("xb") as file:
                file.write(data)
            if path.exists():
                staged.chmod(stat.S_IMODE(path.stat().st_mode))
        for path in contents:
            _staging_path(path).replace(path)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None
    finally:
        for each in contents:
            with suppress(OSError):
                _staging_path(each).unlink()


@dataclass(frozen=True)
class Changes:
    written: list[Path]
    removed: list[Path]

    def __bool__(self) -> bool:
        return bool(self.written or self.removed)


class OutputFolder:
    """A folder whose manifest says which emitter wrote which file.

    A run retires only the files of its own emitters, so runs with different `--emit` can share it.
    """

    def __init__(self, root: Path, outputs: Mapping[str, Mapping[str, str]]) -> None:
        self.root = root
        self.owned = {emitter: sorted(files) for emitter, files in outputs.items()}
        self.contents = {
            root / name: text.encode() for files in outputs.values() for name, text in files.items()
        }

    def _recorded(self) -> dict[str, list[str]]:
        try:
            files = json.loads((self.root / MANIFEST).read_bytes())["files"]
            return {key: [n for n in names if self._inside(n)] for key, names in files.items()}
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return {}  # without a sound manifest, nothing is known to be ours

    def _inside(self, name: str) -> bool:
        parent = (self.root / name).parent.resolve()
        return ".." not in Path(name).parts and parent.is_relative_to(self.root.resolve())

    def _manifest(self, files: Mapping[str, Iterable[str]]) -> dict[Path, bytes]:
        listed = {emitter: sorted(set(names)) for emitter, names in sorted(files.items())}
        data = (json.dumps({"version": 1, "files": listed}, indent=1) + "\n").encode()
        return {self.root / MANIFEST: data} if differs(self.root / MANIFEST, data) else {}

    def changes(self) -> Changes:
        recorded = self._recorded()
        kept = {name for names in (recorded | self.owned).values() for name in names}
        retired = {name for names in recorded.values() for name in names} - kept
        return Changes(
            [path for path, data in self.contents.items() if differs(path, data)],
            [self.root / name for name in sorted(retired) if (self.root / name).is_file()],
        )

    def update(self, extra: Mapping[Path, bytes]) -> Changes:
        """`extra` files are replaced in the same step, but stay out of the manifest."""
        self.root.mkdir(parents=True, exist_ok=True)
        with locked(self.root):
            recorded, changes = self._recorded(), self.changes()
            for names in recorded.values():
                for name in [*names, MANIFEST]:  # left by a run that was killed
                    _staging_path(self.root / name).unlink(missing_ok=True)
            # Claim old and new files first: if this run is killed, the next still knows both.
            both = {key: [*recorded.get(key, ()), *names] for key, names in self.owned.items()}
            replace_all(self._manifest(recorded | both))
            try:
                replace_all({**{path: self.contents[path] for path in changes.written}, **extra})
            except Error:
                with suppress(Error):
                    replace_all(self._manifest(recorded))
                raise
            for path in changes.removed:
                path.unlink()
                with suppress(OSError):
                    for folder in list(path.relative_to(self.root).parents)[:-1]:
                        (self.root / folder).rmdir()
            replace_all(self._manifest(recorded | self.owned))
        return changes
