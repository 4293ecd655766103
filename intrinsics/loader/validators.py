"""Building blocks for the schema. Each checks a node and returns what is sound in it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from intrinsics.base.errors import Problem, Problems, Text, unknown
from intrinsics.base.nodes import Items, Node, Record


class Shape(Protocol):
    def check(self, node: Node, problems: Problems) -> Any:
        """Raise a Problem if the node is useless. Record lesser ones and drop their part."""

    def json_schema(self) -> dict[str, object]:
        """The same demands, as far as an editor can check them."""


def _mismatch(node: Node, wanted: str) -> Problem:
    if isinstance(node, Text):
        found = repr(node[:40]) if node else "nothing"
    else:
        found = "a list" if isinstance(node, Items) else "a mapping"
    return Problem(node.at, f"expected {wanted}, found {found}")


def _words(node: Node) -> str:
    """The names that a node might define: its keys, and theirs."""
    if not isinstance(node, Record):
        return ""
    return " ".join(f"{key} {_words(value)}" for key, value in node.items())


@dataclass(frozen=True)
class Scalar:
    noun: str
    pattern: str = r"[\s\S]*"

    def check(self, node: Node, problems: Problems) -> Text:
        if not isinstance(node, Text) or not re.fullmatch(self.pattern, node, re.ASCII):
            raise _mismatch(node, self.noun)
        return node

    def json_schema(self) -> dict[str, object]:
        # An editor's YAML reader makes numbers and booleans of what we keep as text.
        samples = {"number": ("1", "1.0"), "boolean": ("true",)}
        types = [
            name
            for name, texts in samples.items()
            if any(re.fullmatch(self.pattern, t) for t in texts)
        ]
        return {
            "description": self.noun,
            "type": ["string", *types],
            "pattern": f"^(?:{self.pattern})$",
        }


@dataclass(frozen=True)
class Choice:
    noun: str
    words: tuple[str, ...]

    def check(self, node: Node, problems: Problems) -> Text:
        if not isinstance(node, Text):
            raise _mismatch(node, f"one of {', '.join(self.words)}")
        if node not in self.words:
            raise Problem(node.at, unknown(self.noun, node, self.words, node.at).message)
        return node

    def json_schema(self) -> dict[str, object]:
        return {"enum": list(self.words)}


@dataclass(frozen=True)
class Many:
    """A list. One scalar may stand for a list of one."""

    item: Shape

    def check(self, node: Node, problems: Problems) -> Items:
        if isinstance(node, Record):
            raise _mismatch(node, "a list")
        items = Items(node.at)
        children = node if isinstance(node, Items) else [node]
        for child in children:
            with problems:
                items.append(self.item.check(child, problems))
        return items

    def json_schema(self) -> dict[str, object]:
        many: dict[str, object] = {"type": "array", "items": self.item.json_schema()}
        return (
            {"anyOf": [many, self.item.json_schema()]}
            if isinstance(self.item, Scalar | Choice)
            else many
        )


@dataclass(frozen=True)
class Table:
    """A mapping whose keys are names that the user chooses."""

    key: Scalar | Choice
    value: Shape

    def check(self, node: Node, problems: Problems) -> Record:
        if not isinstance(node, Record):
            raise _mismatch(node, "a mapping")
        table = Record(node.at)
        for key, value in node.entries():
            with problems:
                table[self.key.check(key, problems)] = self.value.check(value, problems)
            if key not in table:
                problems.excuse(key)
        return table

    def json_schema(self) -> dict[str, object]:
        return {
            "type": "object",
            "propertyNames": {
                k: v for k, v in self.key.json_schema().items() if k in ("pattern", "enum")
            },
            "additionalProperties": self.value.json_schema(),
        }


@dataclass(frozen=True)
class Fields:
    """A mapping with fixed keys."""

    required: Mapping[str, Shape]
    optional: Mapping[str, Shape]

    def check(self, node: Node, problems: Problems) -> Record:
        if not isinstance(node, Record):
            raise _mismatch(node, "a mapping")
        known = {**self.required, **self.optional}
        record = Record(node.at)
        lost: Problem | None = None
        for key, value in node.entries():
            try:
                if key not in known:
                    raise Problem(key.at, unknown("key", key, known, key.at).message)
                record[key] = known[key].check(value, problems)
            except Problem as problem:
                problems.add(problem)
                problems.excuse(f"{problem.message} {key} {_words(value)}")
                lost = problem
        for name in self.required:
            if name not in record:
                raise lost or Problem(node.at, f"missing key '{name}'")
        return record

    def json_schema(self) -> dict[str, object]:
        shapes = {**self.required, **self.optional}
        return {
            "type": "object",
            "properties": {key: shape.json_schema() for key, shape in shapes.items()},
            "required": list(self.required),
            "additionalProperties": False,
        }
