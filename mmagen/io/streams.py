"""Standard output and error that keep the exit status true when they are closed or full."""

from __future__ import annotations

import errno
import io
import os
import sys
from typing import Any, TextIO


class _Sink(io.RawIOBase):
    """Writes to a descriptor until that fails, and drops all that comes after."""

    def __init__(self, descriptor: int | None, *, essential: bool) -> None:
        self.descriptor, self.essential, self.failed = descriptor, essential, False

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self.descriptor is not None and os.isatty(self.descriptor)

    def write(self, data: Any) -> int:
        if self.failed:
            return len(data)
        try:
            if self.descriptor is None:
                raise OSError(errno.EBADF, "it is closed")
            return os.write(self.descriptor, data)
        except OSError as error:
            self.failed = True
            # A reader that leaves early, as `head` does, has what it wanted. The command goes on
            # to its end, so that a "no" still exits with 1.
            if self.essential and not isinstance(error, BrokenPipeError):
                raise OSError(error.errno, error.strerror, "cannot write <stdout>") from None
            return len(data)


def _guard(stream: TextIO | None, *, essential: bool) -> TextIO:
    sink = _Sink(stream.fileno() if stream else None, essential=essential)
    return io.TextIOWrapper(
        io.BufferedWriter(sink),
        encoding=stream.encoding if stream else "utf-8",
        errors="backslashreplace",
        line_buffering=not essential or sink.isatty(),
    )


def guard_streams() -> None:
    """Replace the process's own streams. Those that a caller has redirected stay as they are."""
    if sys.stdout is sys.__stdout__:
        sys.stdout = _guard(sys.stdout, essential=True)
    if sys.stderr is sys.__stderr__:
        sys.stderr = _guard(sys.stderr, essential=False)
