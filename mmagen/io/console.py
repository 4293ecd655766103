"""Reading the user's text, and showing it again safely."""

from __future__ import annotations

import codecs
import os
import re
import sys
import time
from typing import BinaryIO

from intrinsics import Error

MAX_INPUT_BYTES = 256_000_000
FIRST_BYTES = 65_536
LOG_INTERVAL = 10  # seconds between lines of progress, where stderr is no terminal


class BinaryInput(Error):
    """A file is not text."""


class Progress:
    """Shows on stderr how far a run is, once it has taken a while."""

    def __init__(self, title: str) -> None:
        self.title, self.is_terminal = title, sys.stderr.isatty()
        self._next, self._is_shown = (
            time.monotonic() + (1 if self.is_terminal else LOG_INTERVAL),
            False,
        )

    def show(self, done: int, total: int) -> None:
        if time.monotonic() >= self._next:
            self._next = time.monotonic() + (0.1 if self.is_terminal else LOG_INTERVAL)
            self._is_shown = True
            end = "\r" if self.is_terminal else "\n"
            print(f"{self.title}: {done}/{total}", end=end, file=sys.stderr, flush=True)

    def end(self) -> None:
        if self._is_shown and self.is_terminal:
            print("\x1b[K", end="", file=sys.stderr, flush=True)


def wants_colour() -> bool:
    return (
        sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )


def read_text(file: BinaryIO, name: str) -> str:
    """Return a file's text. Instructions are ASCII, so a foreign encoding does no harm."""
    data = file.read(FIRST_BYTES)
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # A large binary file is no oversized input, and need not be read.
    if len(data) == FIRST_BYTES and (wide or b"\0" not in data):
        data += file.read(MAX_INPUT_BYTES + 1 - FIRST_BYTES)
    elif len(data) == FIRST_BYTES:
        raise BinaryInput(f"{name}: this is not a text file")
    if len(data) > MAX_INPUT_BYTES:
        raise Error(f"{name}: an input may have at most {MAX_INPUT_BYTES:,} bytes")
    text = data.decode("utf-16" if wide else "utf-8-sig", errors="replace").rstrip("\0")
    if "\0" in text:
        raise BinaryInput(f"{name}: this is not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_stdin() -> str:
    if sys.stdin is None:
        raise Error("cannot read <stdin>: it is closed")
    return read_text(sys.stdin.buffer, "<stdin>")


def warn(*messages: str) -> None:
    for message in messages:
        print(make_printable(f"mmagen: warning: {message}"), file=sys.stderr)


def make_printable(text: str) -> str:
    """Return the text without the control characters that a terminal would act on."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)
