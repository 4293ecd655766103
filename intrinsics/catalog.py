"""The catalog: all forms, to filter and to look up."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from intrinsics.analysis.lowering import Lowering, is_tile_load, lowering
from intrinsics.base.errors import Caution, Problem, QueryError, Text, unknown_message
from intrinsics.base.nodes import Named
from intrinsics.language.compiler import compile_expression
from intrinsics.language.values import BOOLEAN, Scope, Values
from intrinsics.model.family import Family
from intrinsics.model.form import Form
from intrinsics.model.intrinsic import Binding
from intrinsics.model.isa import Availability, Isa
from intrinsics.model.release import Release


@contextmanager
def _as_query_error() -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        raise QueryError(f"in 'where': {problem.message}{problem.at.excerpt()}") from None


@dataclass(frozen=True, eq=False, repr=False)
class Catalog:
    """An immutable sequence of forms, in the order of the definitions."""

    forms: tuple[Form, ...]
    isa: Isa  # the one that a version alone speaks of, or the one that `only` chose
    isas: Mapping[str, Isa]
    families: Mapping[str, Family]
    releases: Mapping[int, Release]
    documents: Named  # as they were written, for lint and for drafting overlays
    scope: Scope  # of `where`: the variables of all families
    inputs: tuple[Path, ...]  # the files and folders that were read
    unfiltered: tuple[Form, ...]
    unavailable: tuple[Form, ...] = ()  # left out, as their requirements exclude every target
    warnings: tuple[Caution, ...] = ()  # about the overlays

    def __repr__(self) -> str:
        return f"<Catalog of {len(self)} forms>"

    def __len__(self) -> int:
        return len(self.forms)

    def __iter__(self) -> Iterator[Form]:
        return iter(self.forms)

    def __contains__(self, id: object) -> bool:
        return id in self._by_id

    def __getitem__(self, id: str) -> Form:
        return self._by_id[id]

    @cached_property
    def _by_id(self) -> dict[str, Form]:
        return {form.id: form for form in self.forms}

    @cached_property
    def by_intrinsic(self) -> Mapping[str, tuple[Form, ...]]:
        index: dict[str, list[Form]] = {}
        for form in self.forms:
            for binding in form.intrinsics:
                index.setdefault(binding.name, []).append(form)
        return {name: tuple(forms) for name, forms in index.items()}

    def twins(self, binding: Binding) -> list[Form]:
        """The forms that one call gives, each on its own targets."""
        forms = self.by_intrinsic[binding.name]
        return [form for form in forms if any(each.key == binding.key for each in form.intrinsics)]

    def find(self, name: str) -> tuple[Form, ...]:
        """The form with this id, or those of this intrinsic, builtin or opcode. Empty if none."""
        if name in self:
            return (self[name],)
        return self.by_intrinsic.get(name) or tuple(f for f in self.forms if name in f.aliases)

    def filter(
        self,
        *,
        target: str | None = None,
        ptx: str | None = None,
        cuda: str | None = None,
        where: str | None = None,
    ) -> Catalog:
        """The forms that match. A target alone means its newest version."""
        for name, given in {"target": target, "ptx": ptx, "cuda": cuda, "where": where}.items():
            if not isinstance(given, str | None):
                raise QueryError(f"{name} must be a string, not {given!r}")
        forms: Iterable[Form] = self.forms
        if (target, ptx, cuda) != (None, None, None):
            pairs = self.select(target, ptx, cuda).mask
            forms = [form for form in forms if form.availability.mask & pairs]
        if where is not None:
            test = self.predicate(where)
            forms = [form for form in forms if test(form.attributes)]
        return replace(self, forms=tuple(forms))

    @cached_property
    def _tile_loads(self) -> list[Form]:
        return list(filter(is_tile_load, self.unfiltered))

    def lowering(self, form: Form, operand: str) -> Lowering | None:
        """None for an operand with a layout that is no fragment, such as sparse metadata."""
        form.layout(operand)
        return lowering(form, operand, self._tile_loads)

    def predicate(self, where: str) -> Callable[[Values], bool]:
        with _as_query_error():
            test = compile_expression(Text.argument(where, "--where"), self.scope, BOOLEAN)

        def holds(values: Values) -> bool:
            with _as_query_error():
                return bool(test.evaluate(values))

        return holds

    def version(self, ptx: str | None, cuda: str | None) -> str | None:
        if ptx is not None and cuda is not None:
            raise QueryError("give a PTX version or a CUDA release, not both")
        if cuda is not None:
            return self.isa.version_of_toolkit(cuda)
        return None if ptx is None else self.isa.version(ptx)

    def select(self, target: str | None, ptx: str | None, cuda: str | None) -> Availability:
        return self.isa_of(target).select(target, self.version(ptx, cuda))

    def isa_of(self, target: str | None) -> Isa:
        if target is None or self.isa.predates(target):
            return self.isa
        for isa in self.isas.values():
            if isa.find_target(target):
                return isa
        raise QueryError(unknown_message("target", target, self.target_names))

    @property
    def target_names(self) -> list[str]:
        return [name for isa in self.isas.values() for name in (*isa.targets, *isa.gpus)]

    def only(self, isa: Isa) -> Catalog:
        forms = tuple(form for form in self.forms if form.isa is isa)
        families = {name: each for name, each in self.families.items() if each.isa is isa}
        return replace(self, forms=forms, isa=isa, families=families)

    def release(self, number: int) -> Release:
        if number not in self.releases:
            known = map(str, self.releases)
            raise QueryError(unknown_message("LLVM release", str(number), known))
        return self.releases[number]

    def as_shipped(self, release: Release) -> Catalog:
        """What an LLVM release has, with its own gates."""
        forms = self.forms if release.originals is None else release.originals.values()
        bound = {family.isa for family in self.families.values() if family.llvm}
        shipped = (release.as_shipped(f) for f in (*forms, *release.phantoms) if f.isa in bound)
        # A vendor that needs no intrinsics is the same in every release.
        free = (form for form in self.forms if form.isa not in bound)
        return replace(self, forms=(*filter(None, shipped), *free))
