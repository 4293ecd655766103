"""From an opcode, with its qualifiers in any order, to its forms or the reasons against it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from intrinsics.audit.resolve.decoder import Decoder, Reading, Subject
from intrinsics.base.errors import closest
from intrinsics.catalog import Catalog
from intrinsics.model.family import Family, dimensions
from intrinsics.model.form import Form
from intrinsics.model.isa import Availability
from intrinsics.model.requirement import Spelling

MAX_WORDS = 40
Key = tuple[str, ...]


class Match(NamedTuple):
    form: Form
    spellings: tuple[Spelling, ...]  # those that the text uses

    @property
    def opcode(self) -> str:
        opcode = self.form.opcode
        for spelling in self.spellings:
            opcode = spelling.apply(opcode)
        return opcode


class Opcodes:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.syntax = catalog.isa.syntax
        self.heads: dict[str, list[Form]] = {}
        for form in catalog:
            self.heads.setdefault(form.opcode.partition(".")[0], []).append(form)
        self._indexes: dict[str, dict[Key, list[Match]]] = {}
        self._decoders: dict[str, list[Decoder]] = {}

    def words(self, opcode: str) -> list[str]:
        words = opcode.split(".")
        repeatable = self.syntax.repeatable
        return [w for i, w in enumerate(words) if w not in repeatable or w not in words[:i]]

    def _key(self, words: list[str]) -> Key:
        """The same for every order that the assembler takes as the same."""
        ordered = self.syntax.ordered
        return tuple(sorted(words, key=lambda word: (word in ordered, ordered.get(word, word))))

    def _index(self, head: str) -> dict[Key, list[Match]]:
        if head not in self._indexes:
            index = self._indexes[head] = {}
            for form in self.heads.get(head, ()):
                for count in range(len(form.spellings) + 1):
                    for spellings in combinations(form.spellings, count):
                        if len({each.qualifier for each in spellings}) == count:
                            match = Match(form, spellings)
                            index.setdefault(self._key(match.opcode.split(".")), []).append(match)
        return self._indexes[head]

    def _permutations(self, words: list[str]) -> list[Match]:
        return self._index(words[0]).get(self._key(words), [])

    def matches(self, opcode: str) -> list[Match]:
        """Several forms share an opcode where only their operands differ."""
        words = self.words(opcode)
        return [
            match
            for match in self._permutations(words)
            if _start(match.form) == words[: len(_start(match.form))]
        ]

    def decoders(self, head: str) -> list[Decoder]:
        if head not in self._decoders:
            families = dict.fromkeys(form.definition for form in self.heads[head])
            self._decoders[head] = list(map(Decoder, families))
        return self._decoders[head]

    @cached_property
    def _starts(self) -> dict[Key, set[Family]]:
        found: dict[Key, set[Family]] = {}
        for form in self.catalog:
            if len(start := _start(form)) > 1:
                found.setdefault(tuple(start[:2]), set()).add(form.definition)
        return found

    def objections(self, opcode: str) -> list[str]:
        """Why an opcode with no match is no instruction."""
        words = self.words(opcode[:1000])[:MAX_WORDS]
        if words[0] not in self.heads:
            return [_describe_unknown("instruction", words[0], self.heads)]
        for match in self._permutations(words):
            return [f"the opcode must start with {'.'.join(_start(match.form))}"]
        for form in self.catalog.unavailable:
            if self._key(form.opcode.split(".")) == self._key(words):
                return [f"exists on no target [{', '.join(each.id for each in form.requirements)}]"]
        decoders = self.decoders(words[0])
        # Fixed words name the instruction, however much of the rest is missing.
        meant = self._starts.get(tuple(words[:2]))
        readings = [
            (each, each.read(way))
            for each in decoders
            if not meant or each.family in meant
            for way in _usual(words, each)
        ]
        least = min(len(each.missing) + len(each.extra) for _, each in readings)
        reasons = [
            self._reasons(decoder, reading, decoders)
            for decoder, reading in readings
            if len(reading.missing) + len(reading.extra) == least
        ]
        return min(reasons, key=len) or ["these qualifiers do not go together"]

    def _reasons(self, decoder: Decoder, reading: Reading, others: list[Decoder]) -> list[str]:
        known = {word for each in others for word in each.words}
        known |= self.catalog.isa.spaces.keys()
        name = decoder.family.name
        if typos := [
            word for word in reading.extra if word not in known and not decoder.is_shape(word)
        ]:
            # What a typo leaves missing or shifted is no fault of its own.
            return [_describe_unknown("qualifier", word, known, ".") for word in typos]
        reasons = [
            f"{name} has no place for .{word} here"
            if word in decoder.words or decoder.is_shape(word)
            else f"{name} takes no .{word}"
            for word in dict.fromkeys(reading.extra)
        ]
        reasons += dict.fromkeys(f"{name} needs {each.description}" for each in reading.missing)
        # With a type left out, the others may stand in the wrong places.
        shifted = any(each.subject is Subject.TYPE for each in reading.missing)
        return reasons if shifted else reasons + decoder.objections(reading.values)

    def _features(self, opcode: str) -> tuple[frozenset[tuple[str, int]], dict[str, int]]:
        features, sizes, seen = set(), {}, dict[str, int]()
        for word in opcode.split(".")[:MAX_WORDS]:
            if group := self.syntax.ordered.get(word):
                seen[group] = seen.get(group, 0) + 1
            elif word[:1] in self._shape_starts and len(word) < 30 and len(dimensions(word)) > 1:
                sizes = dimensions(word)
                continue
            features.add((word, seen.get(group or "", 0)))
        return frozenset(features), sizes

    @cached_property
    def _shape_starts(self) -> set[str]:
        return {
            str(form.attributes["shape"])[0] for form in self.catalog if form.attributes["shape"]
        }

    @cached_property
    def _described(self) -> dict[Form, tuple[frozenset[tuple[str, int]], dict[str, int]]]:
        return {form: self._features(form.opcode) for form in self.catalog}

    def nearest(self, opcode: str, pairs: Availability, count: int) -> list[Form]:
        """Available forms that differ least. Another shape is closer than another type."""
        features, sizes = self._features(opcode)
        head = opcode.partition(".")[0]

        def distance(form: Form) -> float:
            others, other_sizes = self._described[form]
            steps = sum(abs(math.log2((sizes.get(k) or v) / v)) for k, v in other_sizes.items())
            return len(features ^ others) + steps / 2

        forms = self.heads.get(closest(head, self.heads) or "", [])
        meant = self._starts.get(tuple(opcode.split(".")[:2]), ())
        distinct: dict[str, Form] = {}
        for form in forms:
            if form.availability.mask & pairs.mask:
                distinct.setdefault(form.opcode, form)
        ranked = sorted(distinct.values(), key=lambda f: (f.definition not in meant, distance(f)))
        return ranked[:count]


def _start(form: Form) -> list[str]:
    return form.opcode.split(".")[: form.definition.fixed_words.evaluate(form.attributes)]


def _describe_unknown(noun: str, word: str, known: Iterable[str], dot: str = "") -> str:
    message = f"unknown {noun} {dot}{word[:60]}"
    if suggestion := closest(word, known):
        message += f"; did you mean {dot}{suggestion}?"
    return message


def _usual(words: Sequence[str], decoder: Decoder) -> list[list[str]]:
    """The words with each spelling undone, without and with those that may be left out."""
    text, omitted = ".".join([*words, ""]), []
    for spelling in decoder.family.spellings:
        # An addition of several words may be a real qualifier of other forms.
        if spelling.alternative and (spelling.qualifier or spelling.alternative.count(".") == 1):
            text = text.replace(f"{spelling.alternative}.", f"{spelling.qualifier}.")
        elif not spelling.alternative and f"{spelling.qualifier}." not in text:
            omitted.append(spelling.qualifier[1:])
    plain = text.split(".")[:-1]
    return [plain, plain + omitted] if omitted else [plain]
