"""The keys of each kind of definition document."""

from __future__ import annotations

from typing import Any

from intrinsics.dialects import NAMES
from intrinsics.loader.validators import Choice, Fields, Many, Scalar, Shape, Table
from intrinsics.model.intrinsic import INSTRUCTION_PROPERTIES, POINTER_ATTRIBUTES, PROPERTIES

FORMAT_VERSION = 1
MATRIX_SIZES = ("rows", "cols", "bits", "matrices", "copies")

# Names end up in TableGen, C++, IR and shell lines, so their alphabet is small.
VARIABLE = Scalar("a name of letters, digits and '_'", r"[A-Za-z_]\w*")
WORD = Scalar("a word of letters, digits, '_', '.' and ':'", r"[\w.:]+")
ID = Scalar("a name of letters, digits, '_', '.' and '-'", r"\w[\w.-]*")
NUMBER = Scalar("a whole number", r"[0-9]{1,6}")
POSITIVE = Scalar("a positive number", r"[1-9][0-9]{0,5}")
FLAG = Scalar("true or false", r"true|True|TRUE|false|False|FALSE")
VERSION = Scalar("a version such as 8.7", r"[0-9]{1,3}\.[0-9]{1,3}")
_BOUND = r"(>=|<=|>|<|==) *[0-9]{1,3}\.[0-9]{1,3}"
VERSION_RANGE = Scalar('a range such as ">=7.1" or ">=6.3, <6.5"', rf"{_BOUND}( *, *{_BOUND})*")
TARGETS = Many(Scalar("a target, a target with '+' or a group", r"\w+(/\w+)?\+?"))
TARGET = Scalar("a target such as sm_90a or gfx1100/w32", r"[A-Za-z_]\w*(/\w+)?")
EXPRESSION = Scalar("an expression (quote one that starts with '[')", r"\s*\S[\s\S]*")
TEXT = Scalar("text (quote text that starts with '{' or '[')", r"\s*\S[\s\S]*")
QUALIFIER = Scalar("a qualifier such as .shared", r"(\.[\w:]+)*")
PROPERTY = Choice("intrinsic property", PROPERTIES)
_VALUE_TYPE = Scalar(
    "a value type such as i32 or v2f16", r"(v[1-9][0-9]?)?(i[1-9][0-9]?|bf16|f(16|32|64))"
)

_LIMITS: dict[str, Shape] = {"targets": TARGETS, "ptx": VERSION_RANGE}

_MATRIX = Fields(
    dict.fromkeys(("rows", "cols", "type"), EXPRESSION),
    dict.fromkeys(("bits", "matrices", "copies", "lanes", "held_in"), EXPRESSION),
)
_OPERAND_KEYS: dict[str, Shape] = {
    "fragment": _MATRIX,
    "register": VARIABLE,
    "address": EXPRESSION,
    "immediate": EXPRESSION,
    "count": EXPRESSION,
    "braces": Choice("value", ("optional", "always")),
    "constants": Many(EXPRESSION),
    "matrix": _MATRIX,
    "llvm": EXPRESSION,
    "overloaded": EXPRESSION,
    "result": FLAG,
    "updated": FLAG,
    "no_sink": FLAG,
    "when": EXPRESSION,
}

_LAYOUT = Fields(
    {"id": ID, "operands": Many(VARIABLE), "row": EXPRESSION, "col": EXPRESSION},
    {
        **dict.fromkeys(("when", "block", "used", "shift"), EXPRESSION),
        "matrix": Fields({}, dict.fromkeys(MATRIX_SIZES, EXPRESSION)),
        "choices": Table(VARIABLE, EXPRESSION),
        "let": Table(VARIABLE, EXPRESSION),
    },
)

_OVERLAP = Fields(
    {
        "id": ID,
        "written": Table(VARIABLE, EXPRESSION),
        "read": Table(VARIABLE, EXPRESSION),
        "because": TEXT,
    },
    {"when": EXPRESSION, "cuda": Many(VERSION), "let": Table(VARIABLE, EXPRESSION), **_LIMITS},
)
_CONSTANT_RULE = Fields(
    {"id": ID, "operands": Many(VARIABLE), "require": EXPRESSION, "because": TEXT},
    {"when": EXPRESSION, "except": TARGETS},
)

_FAMILY_KEYS: dict[str, Shape] = {
    "version": NUMBER,
    "manual": TEXT,
    "isa": VARIABLE,
    "types": Many(VARIABLE),
    "geometries": Many(Table(VARIABLE, Many(WORD))),
    "sizes": Table(Scalar("a capital letter", "[A-Z]"), EXPRESSION),
    "axes": Table(VARIABLE, Many(WORD)),
    "let": Table(VARIABLE, EXPRESSION),
    "rules": Many(Fields({"id": ID, "require": EXPRESSION, "because": TEXT}, {})),
    "loopholes": Many(Fields({"id": ID, "when": EXPRESSION, "because": TEXT}, {})),
    "requirements": Many(Fields({"id": ID}, {"when": EXPRESSION, **_LIMITS})),
    "quirks": Many(Fields({"id": ID, "when": EXPRESSION, "cuda": Many(VERSION)}, _LIMITS)),
    "spellings": Many(
        Fields(
            {"id": ID, "with": QUALIFIER},
            {
                "when": EXPRESSION,
                "replace": QUALIFIER,
                "mandatory": FLAG,
                "llvm_modifier": VARIABLE,
                **_LIMITS,
            },
        )
    ),
    "operands": Many(Fields({"name": VARIABLE}, _OPERAND_KEYS)),
    "constant_rules": Many(_CONSTANT_RULE),
    "overlaps": Many(_OVERLAP),
    "uniform": Many(VARIABLE),
    "layouts": Many(_LAYOUT),
    "no_layout": TEXT,
    "typed_registers": Table(WORD, Many(WORD)),
    "opcode": TEXT,
    "fixed_words": EXPRESSION,
    "suffix": TEXT,
    "modifiers": TEXT,
    "llvm": Fields(
        {},
        {
            "when": EXPRESSION,
            "name": TEXT,
            "record": TEXT,
            "prints": TEXT,
            "builtin_suffix": TEXT,
            "builtin_omits": Table(VARIABLE, EXPRESSION),
            "properties": Many(PROPERTY),
            "convergent_instruction": FLAG,
            "properties_when": Table(PROPERTY, EXPRESSION),
            "upstream": FLAG,
            "axes": Table(VARIABLE, Many(WORD)),
            "operands": Many(Fields({"name": VARIABLE}, {**_OPERAND_KEYS, "value": EXPRESSION})),
            "order": Many(VARIABLE),
            "vectors": FLAG,
            "pointers": Table(VARIABLE, Many(Choice("property", tuple(POINTER_ATTRIBUTES)))),
            "unchecked_immediates": FLAG,
            "spacing": Table(VARIABLE, Scalar("white space", r"[ \t\n]*")),
        },
    ),
}

# The lists whose items have a name, and the key that holds it.
NAMED_BY = {
    "rules": "id",
    "requirements": "id",
    "quirks": "id",
    "spellings": "id",
    "loopholes": "id",
    "layouts": "id",
    "constant_rules": "id",
    "overlaps": "id",
    "operands": "name",
}
REPLACEABLE = (*NAMED_BY, "let", "manual", "opcode", "suffix", "llvm")

_TYPE = Fields(
    {"bits": POSITIVE, "encoding": Choice("encoding", ("float", "signed", "unsigned", "raw"))},
    {"packed_bits": POSITIVE},
)
_TARGET = Fields(
    {}, {"since": VERSION, "until": VERSION, "extends": Many(TARGET), "renamed": TARGET}
)
_REGISTER = Fields(
    {"bits": POSITIVE, "llvm": _VALUE_TYPE, "prefix": VARIABLE}, {"holds": Many(WORD)}
)
_FAULT = Fields(
    {"id": ID, "because": TEXT},
    {
        "when": EXPRESSION,
        "ignores": Many(ID),
        "admits": Many(ID),
        "drops": Many(Choice("property", (*PROPERTIES, *INSTRUCTION_PROPERTIES))),
        **_LIMITS,
    },
)
PREDICATES = ("sm_at_least", "sm_is", "ptx_at_least", "ptx_at_most")

_EDITS: dict[str, Shape] = {
    "replace": Fields({}, {key: _FAMILY_KEYS[key] for key in REPLACEABLE}),
    "remove": Fields({}, dict.fromkeys(NAMED_BY, Many(ID))),
}

# A document's kind is the first of these keys that it has.
DOCUMENTS: dict[str, Fields] = {
    "family": Fields({"family": ID}, {"uses": Many(ID), **_FAMILY_KEYS, **_EDITS}),
    "part": Fields({"part": ID}, {**_FAMILY_KEYS, **_EDITS}),
    "release": Fields(
        {"release": POSITIVE},
        {
            "version": NUMBER,
            "isa": VARIABLE,
            "like": POSITIVE,
            **_LIMITS,
            "lacks": Many(Fields({"id": ID, "when": EXPRESSION}, {})),
            "faults": Many(_FAULT),
            "hand_written": Many(VARIABLE),
            "predicates": Fields(dict.fromkeys(PREDICATES, TEXT), {}),
        },
    ),
    "isa": Fields(
        {"isa": VARIABLE},
        {
            "version": NUMBER,
            "vendor": VARIABLE,
            "dialect": Choice("dialect", NAMES),
            "triple": ID,
            "lanes": POSITIVE,
            "versions": Table(VERSION, Fields({}, {"cuda": Many(VERSION)})),
            "targets": Table(TARGET, _TARGET),
            "groups": Table(VARIABLE, TARGETS),
            "registers": Table(VARIABLE, _REGISTER),
            "spaces": Table(VARIABLE, NUMBER),
            "narrow_spaces": Many(VARIABLE),
            "small_spaces": Many(VARIABLE),
            "layout_evidence": Many(Fields({"says": TEXT}, {"targets": TARGETS})),
            "gpus": Table(TARGET, Many(TEXT)),
            "syntax": Fields(
                {},
                {
                    "ordered": Table(VARIABLE, Many(WORD)),
                    "repeatable": Many(WORD),
                },
            ),
        },
    ),
    "types": Fields(
        {},
        {
            "version": NUMBER,
            "types": Table(WORD, _TYPE),
            "sets": Table(VARIABLE, Many(WORD)),
            "names": Table(VARIABLE, Table(WORD, WORD)),
        },
    ),
}


def json_schema() -> dict[str, object]:
    """For editors. It checks keys and words; only loading checks names and expressions."""
    definitions: dict[str, object] = {}

    def shared(schema: Any, name: str) -> Any:
        """Each distinct piece stands once, named after the first key that has it."""
        if not isinstance(schema, dict):
            return schema
        schema = dict(schema)
        if "properties" in schema:
            members = schema["properties"].items()
            schema["properties"] = {key: shared(each, f"{name}.{key}") for key, each in members}
        for key in schema.keys() & {"items", "additionalProperties"}:
            schema[key] = shared(schema[key], f"{name}.item")
        name = next((known for known, each in definitions.items() if each == schema), name)
        definitions[name] = schema
        return {"$ref": f"#/definitions/{name}"}

    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": f"mmagen definitions, format {FORMAT_VERSION}",
        "anyOf": [shared(fields.json_schema(), kind) for kind, fields in DOCUMENTS.items()],
        "definitions": definitions,
    }
