"""Builds the variables of a family: its axes, geometries and `let` names."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from intrinsics.base.errors import Problem, Problems, Text, unknown
from intrinsics.base.nodes import Items, Record
from intrinsics.language.compiler import LITERALS, compile_expression
from intrinsics.language.values import (
    INTEGER,
    Expression,
    Kind,
    Scope,
    Value,
    kind_of,
    list_of,
    variable,
)
from intrinsics.loader.machine import type_names
from intrinsics.model.family import Geometry, dimensions

MAX_ITEMS = 200
SHAPE = re.compile(r"([a-z][1-9][0-9]{0,4})+")


def _value(word: Text) -> Value:
    if word.lower() in LITERALS:
        return LITERALS[word.lower()]
    return int(word) if word.isdigit() and len(word) < 10 else str(word)


def axis(name: Text, words: Items) -> tuple[tuple[Value, ...], Kind]:
    if not words:
        raise Problem(name.at, f"axis '{name}' has no values")
    kind = kind_of(_value(words[0]))
    for word in words:
        union = kind.union(kind_of(_value(word)))
        if not union:
            raise Problem(word.at, f"expected {kind}, like the other values of '{name}'")
        kind = union
    values = tuple(dict.fromkeys(map(_value, words)))
    return values, replace(kind, noun=f"value of {name}") if kind.words else kind


class Variables:
    """Reads a family record, and fills `scope` with the names that it defines."""

    def __init__(self, record: Record, types: Scope, shapes: Kind, problems: Problems) -> None:
        for key in ("types", "axes", "let", "rules", "requirements", "spellings", "operands"):
            if len(record.get(key, ())) > MAX_ITEMS:
                raise Problem(
                    record[key].at, f"a family may have at most {MAX_ITEMS} items in '{key}'"
                )
        self.problems = problems
        self.scope = Scope(types.types, types.sets)
        self.scope.names["family"] = variable("family", kind_of(str(record["family"])))
        self.axes: dict[str, tuple[Value, ...]] = {}
        self.typed = list(dict.fromkeys(map(str, record.get("types", ()))))
        geometries = record.get("geometries") or [Record(record.at)]
        self.letters = list(dimensions(next(iter(shapes_in([record])), "")))
        self.has_shape = any("shape" in geometry for geometry in geometries)
        if self.has_shape:
            self.scope.names["shape"] = variable("shape", shapes)
        for letter in self.letters:
            self.scope.names[letter] = variable(letter, INTEGER)
        for name in {str(name): name for name in record.get("types", ())}.values():
            self.define(name, variable(str(name), types.element))
        for name, words in record.get("axes", {}).items():
            with problems:
                self.axes[str(name)], kind = axis(name, words)
                self.define(name, variable(str(name), kind))
            if name not in self.axes:
                problems.excuse(name)
        self.geometries = []
        for geometry in geometries:
            with problems:
                self.geometries.append(self.geometry(geometry))
        self.lets = self.read_lets(record.get("let", {}))

    def define(self, name: Text, expression: Expression) -> None:
        if name in self.scope.names or name in LITERALS:
            self.problems.add(Problem(name.at, f"the name '{name}' is taken"))
        else:
            self.scope.names[str(name)] = expression

    def read_lets(self, texts: dict[Text, Text]) -> dict[str, Expression]:
        """A `let` may use one written later, since a family's parts come before it."""
        waiting = dict(texts)
        lets = {}
        while waiting:
            ready = [
                name
                for name, text in waiting.items()
                if not waiting.keys() & set(re.findall(r"(?<![\w.'])[A-Za-z_]\w*", text))
            ]
            if not ready:
                first = next(iter(waiting))
                message = f"these names are defined in a circle: {', '.join(list(waiting)[:8])}"
                self.problems.add(Problem(first.at, message))
                self.problems.excuse(" ".join(waiting))
                break
            for name in ready:
                text = waiting.pop(name)
                with self.problems:
                    lets[str(name)] = compile_expression(text, self.scope)
                    self.define(name, lets[name])
                if name not in lets:
                    self.problems.excuse(name)
        return lets

    def geometry(self, record: Record) -> Geometry:
        required = ["shape", *self.typed] if self.has_shape else self.typed
        choices: dict[str, tuple[Value, ...]] = {**dict.fromkeys(required, ()), **self.axes}
        strangers = [key for key, _ in record.entries() if key not in choices]
        for key in strangers:
            self.problems.add(unknown("key", key, choices, key.at))
        for key, words in record.entries():
            if not words:
                raise Problem(key.at, f"'{key}' has no values")
            if key in self.typed:
                choices[key] = type_names(words, self.scope, self.problems)
            elif key in choices:
                values = []
                for word in words:
                    with self.problems:
                        values.append(self.shape(word) if key == "shape" else self.pick(key, word))
                choices[key] = tuple(dict.fromkeys(values))
        missing = [key for key in required if key not in record]
        if missing and not strangers:
            raise Problem(record.at, f"missing key '{missing[0]}'", missing=missing[0])
        return Geometry(choices, record.at)

    def shape(self, word: Text) -> str:
        if not SHAPE.fullmatch(word) or re.findall("[a-z]", word) != self.letters:
            like = "".join(f"{letter}8" for letter in self.letters or "mnk")
            raise Problem(word.at, f"expected a shape like {like}, found '{word}'")
        return str(word)

    def pick(self, name: str, word: Text) -> Value:
        if _value(word) not in self.axes[name]:
            known = [str(value).lower() for value in self.axes[name]]
            raise unknown(f"value of {name}", word, known, word.at)
        return _value(word)


def shapes_in(records: Iterable[Record]) -> list[str]:
    return [
        str(word)
        for record in records
        for geometry in record.get("geometries", ())
        for word in geometry.get("shape", ())
        if SHAPE.fullmatch(word)
    ]


def with_sizes(record: Record) -> Record:
    """The record with each shape such as m64nNk16 written out for every N in `sizes`."""
    if len(record.get("sizes", ())) > 1:
        raise Problem(record["sizes"].at, "only one size of a shape may run through a range")
    for capital, text in record.get("sizes", {}).items():
        sizes = compile_expression(text, Scope({}, {}), list_of(INTEGER)).evaluate({})
        geometries = Items(record.at)
        for written in record.get("geometries", ()):
            geometries.append(Record(written.at))
            geometries[-1].update(written)
            if "shape" in written:
                geometries[-1]["shape"] = [
                    Text(word.replace(capital, str(size)), word.at)
                    for word in written["shape"]
                    for size in (sizes if capital in word else sizes[:1])
                ]
        record.update(geometries=geometries, ranged=capital.lower())
    return record
