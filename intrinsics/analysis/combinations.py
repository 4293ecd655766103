"""Plain dense multiplies in terms that no vendor owns: types and sizes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from intrinsics.model.form import Form

LETTERS = "mnk"


class Combination(NamedTuple):
    types: tuple[str, ...]  # of A, B, C and D
    sizes: tuple[int, ...]
    maxima: str  # the letters of the sizes that may also be smaller

    @property
    def shape(self) -> str:
        return "".join(f"{letter}{size}" for letter, size in zip(LETTERS, self.sizes, strict=True))

    def covers(self, other: Combination) -> bool:
        return self.types == other.types and all(
            theirs <= ours
            if letter in self.maxima
            else theirs == ours and letter not in other.maxima
            for letter, ours, theirs in zip(LETTERS, self.sizes, other.sizes, strict=True)
        )


def combination(form: Form) -> Combination | None:
    """None unless the form is one unscaled product of two dense matrices."""
    matrices = {o.name: m for o in form.operands if (m := o.fragment or o.matrix)}
    scaled = any(each.name == "scale_a" and each.register for each in form.operands)
    if scaled or not matrices.keys() >= set("abd"):
        return None
    a, b, d = (matrices[name] for name in "abd")
    if a.cols != b.rows or d.matrices > 1:
        return None
    types = a.type, b.type, matrices.get("c", d).type, d.type
    return Combination(types, (a.rows, b.cols, a.cols), str(form.attributes["maxima"] or ""))


def combinations(forms: Iterable[Form]) -> dict[Combination, list[Form]]:
    found: dict[Combination, list[Form]] = {}
    for form in forms:
        if each := combination(form):
            found.setdefault(each, []).append(form)
    return found


def shared(sides: Sequence[Mapping[Combination, list[Form]]]) -> dict[Combination, list[Form]]:
    """What every side can do, each with one form from every side."""
    candidates = dict.fromkeys(each for side in sides for each in side)
    # Two ranges of sizes may meet in less than either.
    ranges = [each for each in candidates if each.maxima]
    for one in ranges:
        for other in (each for each in ranges if each.types == one.types):
            both = "".join(letter for letter in one.maxima if letter in other.maxima)
            candidates[Combination(one.types, tuple(map(min, one.sizes, other.sizes)), both)] = None
    found = {}
    for wanted in candidates:
        ways = [
            side.get(wanted) or [f[0] for c, f in side.items() if c.covers(wanted)]
            for side in sides
        ]
        if all(ways):
            found[wanted] = [forms[0] for forms in ways]
    return {
        c: forms for c, forms in found.items() if not any(o != c and o.covers(c) for o in found)
    }


def within_maxima(id: str, form: Form) -> bool:
    """Whether `id` is the form's own, with a smaller shape that the form allows."""
    shape = re.search(r"m([1-9]\d{0,4})n([1-9]\d{0,4})k([1-9]\d{0,4})", id)
    own = combination(form) if form.attributes["maxima"] else None
    if not (own and shape and id.replace(shape[0], own.shape) == form.id):
        return False
    return own.covers(Combination(own.types, tuple(map(int, shape.groups())), ""))
