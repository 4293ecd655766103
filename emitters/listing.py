"""The tables of `mmagen list`."""

from __future__ import annotations

from collections.abc import Sequence

from emitters import summary
from emitters.job import by_family
from emitters.nvptx.requirements import limits
from intrinsics import Catalog
from intrinsics.snapshot import own_attributes

Table = tuple[Sequence[str], list[Sequence[str]]]


def forms(catalog: Catalog, *, fold: bool) -> Table:
    named = summary.ranges(catalog) if fold else {form.id: [form] for form in catalog}
    return ("id", "family", "sm", "ptx", "intrinsic"), [
        (
            name,
            form.family,
            *limits(form.availability)[:2],
            " ".join(binding.name for binding in form.intrinsics),
        )
        for name, (form, *_) in named.items()
    ]


def overview(catalog: Catalog) -> Table:
    """One line for each family and set of shapes."""
    lines: dict[tuple[str, str], list[summary.Row]] = {}
    for family, members in by_family(catalog).items():
        for row in summary.rows(map(own_attributes, members), catalog.scope):
            lines.setdefault((family.name, row.shapes), []).append(row)
    return ("family", "types", "shapes"), [
        (family, "; ".join(row.types for row in rows), shapes)
        for (family, shapes), rows in lines.items()
    ]
