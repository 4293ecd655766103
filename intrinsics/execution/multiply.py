"""A multiply with all its types and sizes, in the names that the rules of execution read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import product

from intrinsics.analysis.combinations import find_product
from intrinsics.base.errors import QueryError, describe_unknown
from intrinsics.base.wording import describe_numbers, join_words
from intrinsics.language.values import Candidate, Value, Values
from intrinsics.model.configuration import SIZES, TYPES, VARIABLES, Row, narrow_table
from intrinsics.model.form import Form
from intrinsics.model.roles import Meaning, OperandRole

SATURATE = "saturate"  # the setting that stands for a descriptor's field of this name


def is_sparse(form: Form) -> bool:
    return bool(describe_multiply(form)["sparse"])


def describe_multiply(form: Form, chosen: Mapping[str, Value] | None = None) -> Values:
    """Return the form's attributes, with its types and sizes under their common names.

    Where a descriptor gives those, they are the `chosen` ones, or else none.
    """
    values = Candidate(form.attributes, blocks=1, saturate=False)
    # Without a product, the operands do not tell: one that looks B up in a table has metadata too.
    values["sparse"] = bool(values["sparse"])
    if own := find_product(form):
        values["sparse"] = own.sparse
        values.update(zip("abcd", own.combination.types, strict=True))
        values.update(zip(SIZES, own.combination.sizes, strict=True))
        values.update(blocks=own.blocks, scale=form.find_value(Meaning.SCALE_TYPE))
    elif chosen:
        values.update(chosen, c=chosen["d"])
    k = values["k"]
    if isinstance(k, int):
        values["stored_k"] = k // 2 if values["sparse"] else k
    return values


def list_rows(form: Form, target: str) -> tuple[Row, ...]:
    return narrow_table(form.table, form.isa.select_pairs([target]))


def list_multiplies(form: Form, target: str) -> Iterator[Values]:
    """Yield the form's multiply, or one for each mix of types and K that a descriptor allows."""
    if find_product(form):
        yield describe_multiply(form)
    for row in list_rows(form, target):
        choices = {**row.choices, "m": row.choices["m"][:1], "n": row.choices["n"][:1]}
        for values in product(*(choices[name] for name in VARIABLES)):
            yield describe_multiply(form, dict(zip(VARIABLES, values, strict=True)))


def _describe_choices(values: list[Value]) -> str:
    numbers = sorted(each for each in values if isinstance(each, int))
    return describe_numbers(numbers) if numbers else join_words(map(str, values), "or")


def _choose_configuration(rows: tuple[Row, ...], wanted: Mapping[str, Value]) -> dict[str, Value]:
    """Return the one configuration that has the `wanted` values, or raise a QueryError."""

    def list_choices(name: str) -> list[Value]:
        return list(dict.fromkeys(value for row in rows for value in row.choices[name]))

    for name in (each for each in VARIABLES if each in wanted):
        legal, value = list_choices(name), wanted[name]
        if legal == [None]:
            raise QueryError(f"this form has no {name}")
        if value not in legal:
            label = name.upper() if name in SIZES else name
            raise QueryError(f"{label} must be {_describe_choices(legal)} here, not {value}")
        rows = tuple(row for row in rows if value in row.choices[name])
    found = {name: [wanted[name]] if name in wanted else list_choices(name) for name in VARIABLES}
    if open_names := [name for name, legal in found.items() if len(legal) > 1]:
        needs = "; ".join(f"{name} to {_describe_choices(found[name])}" for name in open_names)
        raise QueryError(f"a descriptor chooses this form's types, so set {needs}")
    return {name: legal[0] for name, legal in found.items()}


def choose_multiply(
    form: Form, target: str, sizes: Mapping[str, int], settings: Mapping[str, Value]
) -> Values:
    """Return the multiply that a user means by the sizes of their matrices and their settings."""
    if find_product(form):
        if settings:
            raise QueryError(f"{form.id} has its types in its name, and takes no settings")
        return describe_multiply(form)
    rows = list_rows(form, target)
    if not rows:
        raise QueryError(f"{form.id} is no multiply of known types and sizes")
    for name in settings:
        if name not in (*TYPES, SATURATE):
            raise QueryError(describe_unknown("setting", name, (*TYPES, SATURATE)))
    chosen = _choose_configuration(rows, {**settings, **sizes})
    return describe_multiply(form, {**chosen, SATURATE: bool(settings.get(SATURATE))})


def has_scales(form: Form) -> bool:
    return form.find_operand(OperandRole.SCALE_A) is not None
