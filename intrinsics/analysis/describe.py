"""Shapes, targets and versions, in words."""

from __future__ import annotations

import re
from collections.abc import Iterable

from intrinsics.base.caching import cache_on_first_argument
from intrinsics.base.wording import LONG_RUN, listed, runs
from intrinsics.model.family import dimensions
from intrinsics.model.isa import Availability, Isa

SPELT_OUT = 6  # a `+` that stands for no more targets than this is clearer as a list


def folded(shapes: Iterable[str]) -> list[str]:
    """Shapes in order, with many that differ in one size as one: m64n{8..256/8}k16."""
    rest = sorted(dict.fromkeys(shapes), key=lambda shape: list(dimensions(shape).values()))
    if len(rest) < LONG_RUN:
        return rest
    found = []
    for letter in dimensions(rest[0]):
        groups: dict[str, list[str]] = {}
        for shape in rest:
            groups.setdefault(re.sub(rf"{letter}\d+", letter + "{}", shape), []).append(shape)
        for pattern, members in groups.items():
            sizes = runs([dimensions(shape).get(letter, 0) for shape in members])
            if len(sizes) < len(members):
                found.append(pattern.format(f"{{{','.join(sizes)}}}"))
                rest = [shape for shape in rest if shape not in members]
    return rest + found


def version_in_words(isa: Isa, version: str) -> str:
    toolkit = isa.toolkit(version)
    return f"{isa.name.upper()} {version}" + (f" (CUDA {toolkit})" if toolkit else "")


def targets_in_words(availability: Availability) -> str:
    isa, words = availability.isa, []
    present = {target for target, _ in availability}
    for term in availability.target_text.split(", "):
        heirs = isa.heirs[term.rstrip("+")] if term.endswith("+") else {term}
        if len(heirs) > SPELT_OUT and isa.has_versions:
            words.append(f"{term[:-1]} or later")
        else:
            words += [name for name in isa.targets if name in heirs & present]
    return listed(words, "or")


def versions_in_words(availability: Availability) -> str:
    isa, versions = availability.isa, [version for _, version in availability]
    first = version_in_words(isa, versions[0])
    if versions[-1] == isa.versions[-1]:
        return f"{first} or later"
    return (
        first
        if versions[0] == versions[-1]
        else f"{first} to {version_in_words(isa, versions[-1])}"
    )


@cache_on_first_argument
def in_words(availability: Availability) -> str:
    if not availability:
        return "no target"
    versions = availability.version_text and f", with {versions_in_words(availability)}"
    return targets_in_words(availability) + versions
