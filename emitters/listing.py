"""The rows of `mmagen list`."""

from __future__ import annotations

from collections.abc import Iterable

from emitters.nvptx.requirements import limits
from intrinsics import Form

HEADER = ("id", "sm", "ptx", "intrinsic")


def rows(forms: Iterable[Form]) -> list[tuple[str, ...]]:
    return [
        (form.id, *limits(form.availability)[:2], " ".join(each.name for each in form.intrinsics))
        for form in forms
    ]
