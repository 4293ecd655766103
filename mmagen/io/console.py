"""Reading the user's text, and showing it again safely."""

from __future__ import annotations

import codecs
import re
import sys
from typing import BinaryIO

from intrinsics import Error

MAX_INPUT_BYTES = 256_000_000


def read_text(file: BinaryIO, name: str) -> str:
    """Return a file's text. Instructions are ASCII, so a foreign encoding does no harm."""
    data = file.read(MAX_INPUT_BYTES + 1)
    if len(data) > MAX_INPUT_BYTES:
        raise Error(f"{name}: an input may have at most {MAX_INPUT_BYTES:,} bytes")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if wide else "utf-8-sig", errors="replace").rstrip("\0")
    if "\0" in text:
        raise Error(f"{name}: this is not a text file")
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
