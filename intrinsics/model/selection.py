"""From a target and a version as users write them to the pairs that they mean."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from intrinsics.base.errors import QueryError, describe_unknown
from intrinsics.model.isa import Availability, Isa, Target, normalise_name

TARGET_FEATURES = re.compile(r":\w+[+-]")  # as in gfx90a:xnack-


@dataclass(frozen=True)
class Selection:
    """A user's choice, in the catalog's own names. None means that it was left open."""

    isa: Isa
    target: str | None = None
    version: str | None = None

    @cached_property
    def pairs(self) -> Availability:
        """The pairs to answer for. A target alone means its newest version."""
        if not self.target:
            return self.all_pairs
        target = self.isa.targets[self.target]
        if self.version and self.version not in target.versions:
            span = f"{self.isa.name.upper()} {target.versions[0]} to {target.versions[-1]}"
            if toolkit := self.isa.find_toolkit(target.versions[0]):
                span += f" (from CUDA {toolkit})"
            later = f"; later versions call it {target.renamed}" if target.renamed else ""
            raise QueryError(f"{target.name} exists in {span}, not in {self.version}{later}")
        return self.isa.select_pairs([target.name], [self.version or target.versions[-1]])

    @property
    def all_pairs(self) -> Availability:
        """Every pair that fits the choice, which may be none. A target alone has all versions."""
        targets = [self.target] if self.target else None
        return self.isa.select_pairs(targets, [self.version] if self.version else None)


def is_too_old(isa: Isa, name: str) -> bool:
    """Return whether `name` is a target from before the first one with matrix instructions."""
    generation = isa.find_generation(name)
    return generation is not None and _find_oldest(isa, after=generation) is not None


def _find_oldest(isa: Isa, after: int) -> str | None:
    """Return the oldest target, if all are of a later generation than `after`."""
    numbered = {name: n for name in isa.targets if (n := isa.find_generation(name)) is not None}
    if numbered and after < min(numbered.values()):
        return min(numbered, key=numbered.__getitem__)
    return None


def _find_name_in_version(isa: Isa, target: Target, version: str | None) -> Target:
    """Return the target under which an older version knows the same chip, or else `target`."""
    targets = list(isa.targets.values())
    former = [each for each in targets if each.renamed == target.name]
    # A target stands after those that it extends, so the last one has the most features.
    plainer = [each for each in reversed(targets) if each.chip == target.chip]
    return next((each for each in [target, *former, *plainer] if version in each.versions), target)


def find_target(isa: Isa, name: str, version: str | None = None) -> Target | None:
    """Return the target for a name such as sm_90a, SM90A, 90a, H100, gfx1100 or gfx1100/w64."""
    chip, slash, variant = normalise_name(TARGET_FEATURES.sub("", name)).partition("/")
    for gpu, target_name in isa.gpus.items():
        if chip == normalise_name(gpu):
            if not slash:
                return _find_name_in_version(isa, isa.targets[target_name], version)
            chip = normalise_name(target_name).partition("/")[0]
    for target in isa.targets.values():
        own, _, own_variant = normalise_name(target.name).partition("/")
        without_prefix = normalise_name(target.name.partition("_")[2])
        if not chip or chip not in (own, without_prefix):
            continue
        # Without a variant, the name means the first one of its chip.
        if not slash or (variant and variant == own_variant):
            return target
    return None


def list_target_names(isas: Iterable[Isa]) -> list[str]:
    return [name for isa in isas for name in (*isa.targets, *isa.gpus)]


def find_isa(isas: Iterable[Isa], target: str) -> Isa:
    """Return the instruction set that has this target or GPU, or raise a QueryError."""
    isas = list(isas)
    for isa in isas:
        if find_target(isa, target):
            return isa
    for isa in isas:
        generation = isa.find_generation(target)
        if generation is not None and (oldest := _find_oldest(isa, after=generation)):
            raise QueryError(f"{target} has no matrix instructions; they start with {oldest}")
    raise QueryError(describe_unknown("target", target, list_target_names(isas)))


def require_versions(isa: Isa) -> None:
    if not isa.has_versions:
        raise QueryError(f"{isa.vendor} targets have no PTX version")


def resolve_version(isa: Isa, text: str) -> str:
    """Return the version for text such as 8.7, 87 or ptx87."""
    require_versions(isa)
    bare = normalise_name(text).removeprefix(isa.name)
    for version in isa.versions:
        if bare in (version, version.replace(".", "")):
            return version
    span = f"{isa.versions[0]} to {isa.versions[-1]}"
    hint = f"; did you mean CUDA {bare}?" if bare in isa.toolkits else ""
    raise QueryError(f"unknown {isa.name.upper()} version {text!r}; known: {span}{hint}")


def resolve_toolkit(isa: Isa, text: str) -> str:
    """Return the newest version that a CUDA release such as 12, 12.8 or 12.8.1 knows."""
    require_versions(isa)
    release = ".".join([*text.strip().split("."), "0"][:2])
    if release not in isa.toolkits:
        known = ", ".join(isa.toolkits) or f"none for {isa.vendor}"
        raise QueryError(f"unknown CUDA release {text!r}; known: {known}")
    return isa.toolkits[release]


def resolve_selection(isa: Isa, target: str | None, ptx: str | None, cuda: str | None) -> Selection:
    """Return what the flags --target, --ptx and --cuda mean. `isa` must have the target."""
    if ptx is not None and cuda is not None:
        raise QueryError("give a PTX version or a CUDA release, not both")
    version = None
    if ptx is not None:
        version = resolve_version(isa, ptx)
    elif cuda is not None:
        version = resolve_toolkit(isa, cuda)
    found = None if target is None else find_target(isa, target, version)
    return Selection(isa, found.name if found else None, version)
