"""What an emitter is asked for."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from intrinsics import Availability, Catalog, Form
from intrinsics.family import Family
from intrinsics.release import Release

Files = dict[str, str]  # by path under the output folder


def plain(text: str) -> str:
    """A file name that means nothing to lit, C++, Markdown or a spreadsheet."""
    return re.sub(r"^-|[^\w./-]", "_", text, flags=re.ASCII)


def citation(form: Form) -> str:
    return f"{plain(form.at.source.label)}:{form.at.line}"


def identifier(form: Form) -> str:
    return re.sub(r"\W+", "_", form.id)


def by_family(forms: Iterable[Form]) -> dict[Family, list[Form]]:
    groups: dict[Family, list[Form]] = {}
    for form in forms:
        groups.setdefault(form.definition, []).append(form)
    return groups


@dataclass(frozen=True)
class Job:
    truth: Catalog  # every form, gated as the assembler gates it
    release: Release
    stock: bool = False
    target: str | None = None
    version: str | None = None
    where: str | None = None

    @cached_property
    def catalog(self) -> Catalog:
        """The forms to emit."""
        forms = self.truth.as_shipped(self.release) if self.stock else self.truth
        return forms.filter(target=self.target, ptx=self.version, where=self.where)

    @cached_property
    def pairs(self) -> Availability:
        return self.truth.isa.select(self.target, self.version)

    @property
    def phantoms(self) -> Catalog:
        """The release's intrinsics that are no instruction, unless `catalog` has them already."""
        forms = replace(self.truth, forms=() if self.stock else self.release.phantoms)
        return forms.filter(target=self.target, ptx=self.version, where=self.where)

    @property
    def scope(self) -> str:
        """The choice of forms in words, for the head of a file."""
        llvm = f"LLVM {self.release.number}"
        words = [f"As {llvm} ships them, faults included" if self.stock else f"For {llvm}"]
        words += [f"only {self.target}"] if self.target else []
        words += [f"only PTX {self.version}"] if self.version else []
        words += ["filtered with --where"] if self.where else []
        return "; ".join(words) + "."
