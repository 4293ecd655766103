"""Values and availabilities in words."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from intrinsics.isa import Availability, Isa
from intrinsics.language.values import Value

SPELT_OUT = 6  # a `+` that stands for no more targets than this is clearer as a list


def listed(items: Iterable[str], conjunction: str) -> str:
    *most, last = list(items) or [""]
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def shown(value: Value) -> str:
    return value if isinstance(value, str) else str(value).lower()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def version_in_words(isa: Isa, version: str) -> str:
    toolkit = isa.toolkit(version)
    return f"{isa.name.upper()} {version}" + (f" (CUDA {toolkit})" if toolkit else "")


def targets_in_words(availability: Availability) -> str:
    isa, words = availability.isa, []
    present = {target for target, _ in availability}
    for term in availability.target_text.split(", "):
        heirs = isa.heirs[term.rstrip("+")] if term.endswith("+") else {term}
        if len(heirs) > SPELT_OUT:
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


@cache
def in_words(availability: Availability) -> str:
    if not availability:
        return "no target"
    return f"{targets_in_words(availability)}, with {versions_in_words(availability)}"
