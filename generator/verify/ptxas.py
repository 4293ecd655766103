"""The catalog against ptxas: each form where it exists and where not, and what the rules reject."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from generator.tools import ToolError
from generator.verify.assembler import CRASHED, Assembler, kernel
from generator.verify.findings import Disagreement, Outcome, gates_against, on_edges
from generator.verify.pool import Pool
from intrinsics import Availability, Catalog, Form
from intrinsics.errors import Problem
from intrinsics.family import Family
from intrinsics.isa import Pair
from intrinsics.language.values import Values
from intrinsics.model import spelt_in
from intrinsics.prose import counted
from intrinsics.ptx import sample_operands

CONFIRMED_PER_PAIR = 25  # once this many hold up alone, the batch is believed


class Case(NamedTuple):
    name: str
    line: str
    values: Values
    objection: str  # why we refuse it; empty if we accept it


def _form_cases(form: Form, here: Availability, pair: Pair) -> Iterator[Case]:
    opcode, operands = form.opcode_in(here), sample_operands(form.operands)
    objection = "" if pair in form.availability else f"requirement {gates_against(form, pair)}"
    yield Case(form.id, opcode + operands, form.attributes, objection)
    for spelling in form.spellings if not objection else ():
        applies = pair in spelling.requirement.availability
        other = form.opcode if spelling.mandatory and applies else spelling.apply(opcode)
        objection = (
            "" if applies and not spelling.mandatory else f"spelling {spelling.requirement.id}"
        )
        yield Case(form.id, other + operands, form.attributes, objection)


def rejected_candidates(
    catalog: Catalog, wanted: Callable[[Values], bool]
) -> list[tuple[Family, Case]]:
    # A rejected candidate may read just like a spelling of a form.
    spelt = {each.apply(form.opcode) for form in catalog for each in form.spellings}
    spelt |= {form.opcode for form in catalog}
    cases = {}
    for family in catalog.families.values():
        for _, values in family.candidates():
            with suppress(Problem):  # without whole registers there is nothing to assemble
                broken, values = family.broken_rules(values), family.completed(values)
                if (
                    broken
                    and wanted(values)
                    and (opcode := family.opcode.render(values)) not in spelt
                ):
                    line = opcode + sample_operands(family.operands(values))
                    cases[line] = family, Case(opcode, line, values, f"rule {broken[0].id}")
    return list(cases.values())


def _disagreements(
    assembler: Assembler, catalog: Catalog, pair: Pair, cases: list[Case]
) -> tuple[list[Disagreement], list[str]]:
    """Those that are new, and the ids of the recorded differences that explain the rest."""
    refused = assembler.refusals([case.line for case in cases], pair)
    toolkit = "{}.{}".format(*assembler.tool.version)
    recorded = [
        each for each in catalog.differences if toolkit in each.toolkits and pair in each.pairs
    ]
    found: list[Disagreement] = []
    known = []
    for index, case in enumerate(cases):
        said = refused.get(index, "")
        if bool(said) == bool(case.objection) and not said.startswith(CRASHED):
            continue
        if not said.startswith(CRASHED):
            ids = [
                d.id for d in recorded if d.accepts != bool(said) and d.when.evaluate(case.values)
            ]
            if ids:
                known += ids[:1]
                continue
        if len(found) < CONFIRMED_PER_PAIR:  # a batch can mislead
            said = assembler.refusals([case.line], pair, compile=True).get(0, "")
        if said.startswith(CRASHED):
            cause = said
        elif bool(said) == bool(case.objection):
            continue
        else:
            cause = f"refuses, saying: {said}" if said else f"accepts, against {case.objection}"
        command = f"{shlex.quote(str(assembler.tool.path))} -arch={pair[0]} case.ptx"
        cause = f"{case.values['family']}: ptxas {cause}"
        found.append(Disagreement(cause, case.name, pair, command, kernel([case.line], pair)))
    return found, known


def _target_disagreement(assembler: Assembler, pair: Pair) -> Disagreement:
    command = f"{shlex.quote(str(assembler.tool.path))} -arch={pair[0]} case.ptx"
    cause = "ptxas knows the target and the version, but refuses the two together"
    return Disagreement(cause, pair[0], pair, command, kernel([], pair))


def verify(
    assembler: Assembler,
    catalog: Catalog,
    pairs: Availability,
    wanted: Callable[[Values], bool],
    pool: Pool,
    *,
    quick: bool,
) -> Outcome:
    isa, name = catalog.isa, "ptxas {}.{}".format(*assembler.tool.version)
    outcome = Outcome(assembler.tool, "instruction", isa)
    asked = [pair for pair in pairs if pair[0] in assembler.targets]
    answers = pool.map(f"{name}, targets", assembler.knows, asked)
    known = [pair for pair, answer in zip(asked, answers, strict=True) if answer]
    if not known:
        raise ToolError(f"{assembler.tool} knows none of these targets and versions")
    targets, versions = ({pair[column] for pair in known} for column in (0, 1))
    for pair in asked:
        if pair not in known and pair[0] in targets and pair[1] in versions:
            outcome.disagreements.append(_target_disagreement(assembler, pair))

    forms = [form for form in catalog if wanted(form.attributes)]
    rejected = rejected_candidates(catalog, wanted)
    # What exists anywhere exists at a target's newest version, or just before something went.
    newest = set(dict(known).items())
    last = {
        inside
        for each in {form.availability for form in forms}
        for inside, outside in each.edges()
        if isa.bits[outside] > isa.bits[inside] and outside[0] == inside[0]
    }
    frontier = [pair for pair in known if pair in newest | last]
    frontier = [
        pair for pair in frontier if len(isa.heirs[pair[0]]) == 1 or pair in last or not quick
    ] or frontier
    edges = cache(on_edges)

    def check(pair: Pair) -> tuple[int, list[Disagreement], list[str]]:
        here = isa.pairs([pair[0]], [pair[1]])
        chosen = [form for form in forms if not quick or pair in edges(form.availability)]
        cases = [case for form in chosen for case in _form_cases(form, here, pair)]
        for family, case in rejected if pair in frontier else ():
            opcode = spelt_in(case.name, family.spellings, here)
            cases.append(case._replace(line=opcode + case.line[len(case.name) :]))
        return len(cases), *_disagreements(assembler, catalog, pair, cases)

    results = pool.map(f"{name}, instructions", check, known)
    outcome.disagreements += [each for _, found, _ in results for each in found]
    reasons = {each.id: each.because for each in catalog.differences}
    for id, count in Counter(id for *_, ids in results for id in ids).items():
        outcome.notes.append(
            f"as recorded, this ptxas {reasons[id]} [{id}, {counted(count, 'cell')}]"
        )
    outcome.tried = (
        f"{counted(len(forms), 'form')} on {counted(len(known), 'pair')} of target and version, "
        f"{counted(len(rejected), 'rejected candidate')} on {len(frontier)} of them; "
        f"{counted(sum(count for count, *_ in results), 'line')} in all"
    )
    return outcome
