"""Vendor syntax. Each module has the members of `Dialect`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast, runtime_checkable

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


@runtime_checkable
class Reader(Protocol):
    """A dialect in which the operands tell apart the forms of one opcode."""

    def operand_faults(self, form: Form, text: str) -> list[str]:
        """Why `text` cannot be the operands of this form."""

    def modifier_misfits(self, form: Form, text: str, rivals: Sequence[Form]) -> list[str]:
        """The modifiers in `text` that do not choose `form` from among `rivals`."""

    def constants(self, form: Form, text: str) -> dict[str, int]:
        """Return the value that `text` gives each immediate, or the one that it has if left out."""


@cache
def dialect(name: str) -> Dialect:
    return cast(Dialect, import_module(f"{__name__}.{name}"))
