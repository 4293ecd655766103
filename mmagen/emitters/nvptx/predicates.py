"""Requirements as C++ conditions on the subtarget."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from itertools import pairwise

from intrinsics import DefinitionError, Error, Form
from intrinsics.base.caching import cache_on_first_argument
from intrinsics.base.errors import Location, Problem
from intrinsics.dialects.ptx import Variant, split_target
from intrinsics.model.isa import Isa
from intrinsics.model.requirement import Requirement

# The last digit of LLVM's FullSmVersion.
VARIANT_DIGITS = {Variant.PLAIN: 0, Variant.FAMILY: 2, Variant.SPECIFIC: 3}


def number_target(target: str) -> tuple[int, int]:
    """Return LLVM's SmVersion and FullSmVersion: sm_90a gives 90 and 903."""
    parts = split_target(target)
    if not parts:
        raise Error(f"LLVM has no number for the target '{target}'")
    return parts.number, parts.number * 10 + VARIANT_DIGITS[parts.variant]


def number_version(version: str) -> int:
    """Return LLVM's number for a version: 8.7 gives 87."""
    return int(version.replace(".", ""))


def require_ordered_numbers(isa: Isa) -> None:
    """Refuse versions that would compare wrongly as numbers, as 9.10 (910) and 10.0 (100) do."""
    for older, newer in pairwise(isa.versions):
        if number_version(older) >= number_version(newer):
            message = (
                f"in predicates, {older} would be {number_version(older)} and the later {newer} "
                f"would be {number_version(newer)}; LLVM's numbers have room for one minor digit"
            )
            raise DefinitionError([Problem(isa.version_places[older], message)])


@cache_on_first_argument
def name_predicate(requirement: Requirement) -> str:
    return re.sub(r"\W", "_", f"matrix_{requirement.owner}_{requirement.id}")


def require_distinct(names: Iterable[tuple[str, Location]], noun: str) -> None:
    """Each name comes with the place that gives rise to it."""
    seen: dict[str, Location] = {}
    for name, at in names:
        if name in seen:
            message = (
                f"two {noun} would be named {name}; the other comes from {seen[name]}; "
                "rename an id or a qualifier"
            )
            raise DefinitionError([Problem(at, message)])
        seen[name] = at


def format_conditions(forms: Iterable[Form], spell: Callable[..., str]) -> dict[str, str]:
    """Return the C++ condition of each requirement, by its predicate's name.

    `spell` takes a key of a release's `predicates`, and its numbers.
    """
    found = {(each.owner, each.id): each for form in forms for each in form.requirements}
    require_distinct(((name_predicate(each), each.at) for each in found.values()), "predicates")
    for isa in {each.availability.isa for each in found.values()}:
        require_ordered_numbers(isa)
    return {name_predicate(each): _format_condition(each, spell) for each in found.values()}


def _format_condition(requirement: Requirement, spell: Callable[..., str]) -> str:
    isa = requirement.availability.isa
    tests = []
    if requirement.targets is not None:
        numbers = {name: number_target(name) for name in isa.targets}
        newest_without = max(
            (sm for name, (sm, _) in numbers.items() if name not in requirement.targets), default=0
        )
        wanted = sorted(numbers[name] for name in requirement.targets)
        # An `a` or `f` target at the end of the list must not open the door to its successors.
        floor = next((sm for sm, full in wanted if sm > newest_without and full == sm * 10), None)
        choices = [
            spell("sm_is", sm=sm, full=full) for sm, full in wanted if not floor or sm < floor
        ]
        choices += [spell("sm_at_least", sm=floor)] if floor else []
        tests.append(f"({' || '.join(choices)})" if choices[1:] else "".join(choices) or "false")
    if requirement.versions:
        first, last = requirement.versions[0], requirement.versions[-1]
        if first != isa.versions[0]:
            tests.append(spell("ptx_at_least", ptx=number_version(first)))
        if last != isa.versions[-1]:
            tests.append(spell("ptx_at_most", ptx=number_version(last)))
    return " && ".join(tests) or "true"
