"""Vendor syntax. Each module has the members of `Dialect`."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:
    from intrinsics.isa import Pair
    from intrinsics.model import Form

NAMES = ("ptx", "amdgpu", "spirv")


class Dialect(Protocol):
    FOLDER: str  # of its outputs

    def asm(self, form: Form) -> str:
        """The instruction with a `$name` for each operand."""

    def example(self, form: Form, opcode: str) -> str:
        """A line that assembles."""

    def llc_flags(self, pair: Pair) -> str:
        """What makes llc compile for this target and version."""


@cache
def dialect(name: str) -> Dialect:
    return cast(Dialect, import_module(f"{__name__}.{name}"))
