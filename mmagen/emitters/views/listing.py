"""The tables of `mmagen list`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from intrinsics import Catalog
from intrinsics.analysis.combinations import find_shared, group_by_combination
from intrinsics.analysis.describe import fold_shapes
from intrinsics.audit.compare import list_own_attributes
from mmagen.emitters.common.job import group_by_family
from mmagen.emitters.nvptx.requirements import describe_limits
from mmagen.emitters.views import configurations, summary

Table = tuple[Sequence[str], list[Sequence[str]]]


def tabulate_forms(catalog: Catalog, *, fold: bool) -> Table:
    named = summary.fold_ranges(catalog) if fold else {form.id: [form] for form in catalog}
    return ("id", "family", "sm", "ptx", "intrinsic"), [
        (
            name,
            form.family,
            *describe_limits(form.availability)[:2],
            " ".join(binding.name for binding in form.intrinsics),
        )
        for name, (form, *_) in named.items()
    ]


def tabulate_shared(sides: Mapping[str, Catalog]) -> Table:
    """Return the dense multiplies that every target has, with a form for each."""
    found = find_shared([group_by_combination(forms, forms.find_table) for forms in sides.values()])
    return ("a", "b", "c", "d", "shape", "maxima", *sides), [
        (*each.types, each.shape, each.maxima, *(form.id for form in found[each]))
        for each in sorted(found)
    ]


def tabulate_summary(catalog: Catalog) -> Table:
    """Return one line for each family and set of shapes."""
    lines: dict[tuple[str, str], list[str]] = {}
    for family, members in group_by_family(catalog).items():
        rows = summary.build_rows(map(list_own_attributes, members), catalog.scope, family)
        if table := dict.fromkeys(row for form in members for row in catalog.find_table(form)):
            shown = configurations.summarise(
                (row.columns for row in table), catalog.scope, scales=False
            )
            rows = [summary.Row(types, shapes, []) for types, shapes in shown.items()]
        if len(family.typed) == 1 and rows[1:]:  # loads and stores follow from the multiplies
            held = dict.fromkeys(str(form.attributes[family.typed[0]]) for form in members)
            shapes = fold_shapes(shape for row in rows for shape in row.shapes.split())
            rows = [summary.Row(",".join(held), " ".join(shapes), [])]
        for row in rows:
            head, _, rest = family.name.partition(".")
            name, types = family.name, row.types
            if not (row.types or row.shapes):  # such families share one line
                name, types = (f"{head}.*", rest) if rest else ("others", head)
            lines.setdefault((name, row.shapes), []).append(types)
    return ("family", "types", "shapes"), [
        (family, "; ".join(types), shapes) for (family, shapes), types in lines.items()
    ]
