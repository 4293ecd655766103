"""The catalog of GPU matrix instructions. docs/api.md says what is public."""

from intrinsics.catalog import Catalog
from intrinsics.errors import DefinitionError, Error, QueryError
from intrinsics.isa import Availability
from intrinsics.layout import Layout, Place
from intrinsics.loader.assemble import load
from intrinsics.lowering import Load, Lowering
from intrinsics.model import Binding, Form, Operand

__all__ = [
    "Availability",
    "Binding",
    "Catalog",
    "DefinitionError",
    "Error",
    "Form",
    "Layout",
    "Load",
    "Lowering",
    "Operand",
    "Place",
    "QueryError",
    "load",
]
