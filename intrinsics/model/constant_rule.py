"""Limits on a form's constants that a plain list of values cannot state."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from intrinsics.base.errors import Location, raise_as_definition_error
from intrinsics.language.values import Candidate, Expression, Values
from intrinsics.model.isa import Availability


def name_operand_variable(name: str) -> str:
    """Return the key of an operand's value. It differs from that of an axis of the same name."""
    return f"${name}"


@dataclass(frozen=True, eq=False)
class ConstantRule:
    """It ties one constant to another, or keeps some values for some targets."""

    id: str
    when: Expression
    operands: tuple[str, ...]
    require: Expression
    exempt: Availability  # where the rule does not hold
    because: str
    at: Location

    def is_broken(self, values: Values, constants: Mapping[str, int]) -> bool:
        """Return False also if one of the operands is not a known constant."""
        if not all(name in constants for name in self.operands):
            return False
        given = {name_operand_variable(name): constants[name] for name in self.operands}
        with raise_as_definition_error(f"for the constants {dict(constants)}"):
            return not self.require.evaluate(Candidate({**values, **given}))
