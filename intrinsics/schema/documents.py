"""The kinds of document, and the keys of all but families and parts."""

from __future__ import annotations

from typing import Any, NamedTuple

from intrinsics.base.nodes import Record
from intrinsics.language.values import Encoding
from intrinsics.model.intrinsic import INSTRUCTION_PROPERTIES, PROPERTIES
from intrinsics.model.isa import DialectName
from intrinsics.schema.family import (
    Clause,
    FamilyRecord,
    LimitsRecord,
    PartRecord,
    RequirementRecord,
)
from intrinsics.schema.keys import Fields, many, needed, optional, required, table
from intrinsics.schema.scalars import (
    EXPRESSION,
    ID,
    NUMBER,
    POSITIVE,
    TARGET,
    TARGET_TERM,
    TEXT,
    VALUE_TYPE,
    VARIABLE,
    VERSION,
    WORD,
    choose_among,
)
from intrinsics.schema.validators import Choice, Many, Table

FORMAT_VERSION = 1


class ElementTypeRecord(Record):
    bits = required(POSITIVE)
    encoding = required(choose_among("encoding", Encoding))
    packed_bits = optional(POSITIVE)


class TypesRecord(Record):
    version = optional(NUMBER)
    types = table(WORD, Fields(ElementTypeRecord))
    sets = table(VARIABLE, Many(WORD))
    names = table(VARIABLE, Table(WORD, WORD))


class VersionRecord(Record):
    cuda = many(VERSION)


class TargetRecord(Record):
    since = needed(VERSION)
    until = optional(VERSION)
    extends = many(TARGET)
    renamed = optional(TARGET)


class RegisterRecord(Record):
    bits = required(POSITIVE)
    llvm = required(VALUE_TYPE)
    prefix = required(VARIABLE)
    holds = many(WORD)


class EvidenceRecord(Record):
    says = required(TEXT)
    targets = optional(Many(TARGET_TERM))


class SyntaxRecord(Record):
    ordered = table(VARIABLE, Many(WORD))
    repeatable = many(WORD)


class IsaRecord(Record):
    isa = required(VARIABLE)
    version = optional(NUMBER)
    vendor = optional(VARIABLE)
    dialect = needed(choose_among("dialect", DialectName))
    triple = needed(ID)
    lanes = needed(POSITIVE)
    versions = table(VERSION, Fields(VersionRecord))
    targets = needed(Table(TARGET, Fields(TargetRecord)))
    groups = table(VARIABLE, Many(TARGET_TERM))
    registers = needed(Table(VARIABLE, Fields(RegisterRecord)))
    spaces = table(VARIABLE, NUMBER)
    narrow_spaces = many(VARIABLE)
    small_spaces = many(VARIABLE)
    layout_evidence = many(Fields(EvidenceRecord))
    gpus = table(TARGET, Many(TEXT))
    syntax = optional(Fields(SyntaxRecord))


class LackRecord(Clause):
    when = required(EXPRESSION)


class FaultRecord(RequirementRecord):
    because = required(TEXT)
    ignores = many(ID)
    admits = many(ID)
    drops = many(Choice("property", (*PROPERTIES, *INSTRUCTION_PROPERTIES)))


class PredicatesRecord(Record):
    sm_at_least = required(TEXT)
    sm_is = required(TEXT)
    ptx_at_least = required(TEXT)
    ptx_at_most = required(TEXT)


class ReleaseRecord(LimitsRecord):
    release = required(POSITIVE)
    version = optional(NUMBER)
    isa = needed(VARIABLE)
    like = optional(POSITIVE)
    lacks = many(Fields(LackRecord))
    faults = many(Fields(FaultRecord))
    hand_written = many(VARIABLE)
    predicates = needed(Fields(PredicatesRecord))


# A document's kind is the first of these keys that it has.
DOCUMENTS: dict[str, Fields[Any]] = {
    "family": Fields(FamilyRecord),
    "part": Fields(PartRecord),
    "release": Fields(ReleaseRecord),
    "isa": Fields(IsaRecord),
    "types": Fields(TypesRecord),
}


class Definitions(NamedTuple):
    """The checked documents by name, where all the documents of one name are merged into one."""

    families: dict[str, FamilyRecord]
    parts: dict[str, PartRecord]
    releases: dict[str, ReleaseRecord]
    isas: dict[str, IsaRecord]
    types: TypesRecord

    @property
    def records(self) -> list[Record]:
        return [
            *self.families.values(),
            *self.parts.values(),
            *self.releases.values(),
            *self.isas.values(),
            self.types,
        ]
