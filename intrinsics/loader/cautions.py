"""Warnings about overlays that load, but do less than they seem to."""

from __future__ import annotations

from collections.abc import Iterable

from intrinsics.base.errors import Location, Problems, closest
from intrinsics.base.nodes import Named, mentions
from intrinsics.base.wording import counted, listed
from intrinsics.model.form import Form

# A set or group that nothing uses may be meant for --where, so it must be this like a known name.
LIKENESS = 0.8


def _suggestion(close: str | None) -> str:
    return f"; did you mean '{close}'?" if close else ""


def warn_of_unused_names(named: Named, problems: Problems) -> None:
    """A misspelt name starts a new part, set or group, where it was meant to add to one."""
    used = {name for record in named["family"].values() for name in record.get("uses", ())}
    for name, record in named["part"].items():
        if name not in used:
            message = f"part '{name}' is never used{_suggestion(closest(name, used))}"
            problems.warn(record["part"].at, "unused", message)
    words = {word for kind in named.values() for each in kind.values() for word in mentions(each)}
    tables = [("set", record.get("sets", {})) for record in named["types"].values()]
    tables += [("group", record.get("groups", {})) for record in named["isa"].values()]
    for noun, table in tables:
        for name in table:
            if name not in words and (close := closest(name, table.keys() & words, LIKENESS)):
                message = f"{noun} '{name}' is never used{_suggestion(close)}"
                problems.warn(name.at, "unused", message)


def warn_of_unavailable_forms(forms: Iterable[Form], problems: Problems) -> None:
    """Warn at the last requirement that an overlay gives them, or else at their geometry."""
    groups: dict[Location, list[Form]] = {}
    for form in forms:
        places = [each.at for each in form.requirements if not each.at.source.shipped]
        groups.setdefault(places[-1] if places else form.at, []).append(form)
    for at, group in groups.items():
        gates = listed((f"'{each.id}'" for each in group[0].requirements), "and")
        message = f"{group[0].id} is available nowhere, under {gates}, so it is left out"
        if group[1:]:
            message += f", with {counted(len(group) - 1, 'other form')}"
        problems.warn(at, "unavailable", message)
