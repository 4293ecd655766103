"""Warnings about overlays that load, but do less than they seem to."""

from __future__ import annotations

from collections.abc import Iterable

from intrinsics.base.errors import Location, Problems, find_closest
from intrinsics.base.nodes import list_mentions
from intrinsics.base.wording import format_count, join_words
from intrinsics.model.form import Form
from intrinsics.schema.documents import Definitions

# A set or group that nothing uses may be meant for --where, so it must be this like a known name.
LIKENESS = 0.8


def _suggest(close: str | None) -> str:
    return f"; did you mean '{close}'?" if close else ""


def warn_of_unused_names(definitions: Definitions, problems: Problems) -> None:
    """A misspelt name starts a new part, set or group, where it was meant to add to one."""
    used = {name for record in definitions.families.values() for name in record.uses}
    for name, record in definitions.parts.items():
        if name not in used:
            message = f"part '{name}' is never used{_suggest(find_closest(name, used))}"
            problems.warn(record.part.at, "unused", message)
    words = {word for record in definitions.records for word in list_mentions(record)}
    tables = [("set", definitions.types.sets)]
    tables += [("group", record.groups) for record in definitions.isas.values()]
    for noun, table in tables:
        known = [name for name in table if name in words]
        for each in table:
            if each not in words and (close := find_closest(each, known, LIKENESS)):
                message = f"{noun} '{each}' is never used{_suggest(close)}"
                problems.warn(each.at, "unused", message)


def warn_of_unavailable_forms(forms: Iterable[Form], problems: Problems) -> None:
    """Warn at the last requirement that an overlay gives them, or else at their geometry."""
    groups: dict[Location, list[Form]] = {}
    for form in forms:
        places = [each.at for each in form.requirements if not each.at.source.shipped]
        groups.setdefault(places[-1] if places else form.at, []).append(form)
    for at, group in groups.items():
        gates = join_words((f"'{each.id}'" for each in group[0].requirements), "and")
        message = f"{group[0].id} is available nowhere, under {gates}, so it is left out"
        if group[1:]:
            message += f", with {format_count(len(group) - 1, 'other form')}"
        problems.warn(at, "unavailable", message)
