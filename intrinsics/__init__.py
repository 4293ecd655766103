"""The catalog of GPU matrix instructions. docs/api.md says what is public."""

from intrinsics.catalog import Catalog
from intrinsics.errors import DefinitionError, Error, QueryError
from intrinsics.isa import Availability
from intrinsics.loader.assemble import load
from intrinsics.model import Binding, Form, Operand

__all__ = [
    "Availability",
    "Binding",
    "Catalog",
    "DefinitionError",
    "Error",
    "Form",
    "Operand",
    "QueryError",
    "load",
]
