"""What differs between the source trees of LLVM's releases: spellings, and where things stand."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from intrinsics.language.template import Template
from intrinsics.model.intrinsic import Tables


@dataclass(frozen=True)
class Region:
    """How to find the hand-written code that one set of generated tables replaces."""

    markers: tuple[str, ...]  # a TableGen statement that has one, in any case, belongs to it
    intrinsics_at: str  # the class in whose place the intrinsics are included
    instructions_at: str
    cases: tuple[str, ...]  # how the enumerators of its C++ cases start


@dataclass(frozen=True, eq=False)
class SourceTree:
    predicates: Mapping[str, Template]  # C++ conditions on the subtarget
    helpers: Mapping[str, Template]  # TableGen predicates that the tree already defines
    attributes: Mapping[str, str]  # its name for a property, where that differs; "" if it lacks it
    case_ending: tuple[str, ...]  # the statements that end a case of getTgtMemIntrinsic
    regions: Mapping[Tables, Region]
    hand_written: frozenset[str]  # the TableGen names in the regions
