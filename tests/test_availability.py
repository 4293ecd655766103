"""The catalog against ptxas, in both directions."""

from dataclasses import replace

import pytest

import intrinsics
from intrinsics.ptx import sample_operands

ISA = intrinsics.load().isa


def disagreements(forms, pair, assembler):
    here = ISA.pairs([pair[0]], [pair[1]])
    refused = assembler.refusals([form.example_in(here) for form in forms], pair)
    return [
        (form.id, pair, refused.get(index, "accepted"))
        for index, form in enumerate(forms)
        if (index in refused) == (pair in form.availability)
    ]


def on_boundaries(forms, target, assembler):
    """Try each form on both sides of each edge of its availability, and on the target's ends."""
    versions = ISA.targets[target].versions
    sides = {
        each: {pair for edge in each.edges() for pair in edge}
        | {(target, versions[0]), (target, versions[-1])}
        for each in {form.availability for form in forms}
    }
    return [
        found
        for pair in ISA.pairs([target])
        for found in disagreements(
            [form for form in forms if pair in sides[form.availability]], pair, assembler
        )
    ]


@pytest.mark.parametrize("target", ISA.targets)
def test_boundaries_agree_with_ptxas(catalog, assembler_for, target):
    # Address spaces and strides share their limits, and the sweep covers them on every pair.
    forms = catalog.filter(where="not stride and space in [none, generic]").forms
    assert not on_boundaries(forms, target, assembler_for(target))


@pytest.mark.sweep
@pytest.mark.parametrize("target", ISA.targets)
def test_the_whole_grid_agrees_with_ptxas(catalog, assembler_for, target):
    for pair in ISA.pairs([target]):
        assert not disagreements(catalog.forms, pair, assembler_for(target))


@pytest.mark.parametrize("target", ["sm_75", "sm_120f"])
def test_llvms_gates_would_fail_that_check(catalog, assembler_for, target):
    shipped = catalog.as_shipped(catalog.release(22)).filter(where="not space")
    assert on_boundaries(shipped.forms, target, assembler_for(target))


def test_a_gate_that_is_too_strict_would_fail_it(catalog, assembler_for):
    form = catalog["movmatrix.sync.aligned.m8n8.trans.b16"]
    strict = replace(form, availability=form.availability - ISA.pairs(versions=["7.8"]))
    assert len(on_boundaries([strict], "sm_80", assembler_for("sm_80"))) == 1


def test_llvm_22_is_wrong_in_9095_cells_of_71_intrinsics(catalog):
    release = catalog.release(22)
    wrong = [
        len(release.selects(form) - form.availability)
        + len((form.availability & release.known) - release.selects(form))
        for form, *_ in catalog.by_intrinsic.values()
        if release.ships(form)
    ]
    assert (len(release.known), len(wrong)) == (194, 831)
    assert (sum(wrong), sum(map(bool, wrong))) == (9095, 71)


@pytest.mark.parametrize("target", ISA.targets)
def test_a_target_exists_in_the_versions_that_ptxas_says(assembler_for, target):
    known = [v for v in ISA.versions if assembler_for(target).knows((target, v))]
    assert tuple(known) == ISA.targets[target].versions


@pytest.mark.parametrize("pair", [("sm_120a", "9.5"), ("sm_75", "6.4")])
def test_examples_survive_code_generation(catalog, assembler_for, pair):
    lines = [form.example for form in catalog.filter(target=pair[0], ptx=pair[1])]
    assert len(lines) > 500
    assert not assembler_for(pair[0]).refusals(lines, pair, compile=True)


@pytest.mark.parametrize("pair", [("sm_120a", "9.5"), ("sm_107a", "9.5"), ("sm_75", "6.4")])
def test_ptxas_refuses_every_candidate_that_a_rule_rejects(catalog, assembler_for, pair):
    lines = [
        family.opcode.render(values) + sample_operands(family.operands(values))
        for family in catalog.families.values()
        for _, values in family.candidates()
        if family.broken_rules(values)
    ]
    assert len(lines) > 40_000
    respelt = {each.apply(form.opcode) for form in catalog for each in form.spellings}
    lines = [line for line in lines if line.split()[0] not in respelt]
    refused = assembler_for(pair[0]).refusals(lines, pair)
    assert [line for index, line in enumerate(lines) if index not in refused] == []


@pytest.mark.parametrize(
    "pair",
    [
        ("sm_70", "6.2"),
        ("sm_70", "6.3"),
        ("sm_75", "7.1"),
        ("sm_80", "7.0"),
        ("sm_80", "7.1"),
        ("sm_80", "7.7"),
        ("sm_80", "7.8"),
    ],
)
def test_spellings_have_the_limits_that_ptxas_gives_them(catalog, assembler_for, pair):
    cases = {}
    for form in catalog.filter(target=pair[0], ptx=pair[1], where="not stride"):
        operands = sample_operands(form.operands)
        usual = form.opcode_in(ISA.pairs([pair[0]], [pair[1]]))
        for spelling in form.spellings:
            applies = pair in spelling.requirement.availability
            cases[spelling.apply(usual) + operands] = applies
            if spelling.mandatory and applies:
                cases[form.opcode + operands] = False
    refused = assembler_for(pair[0]).refusals(list(cases), pair)
    assert [index not in refused for index in range(len(cases))] == list(cases.values())


def test_ptxas_takes_every_legal_selector_and_refuses_the_next(catalog, assembler_for):
    cases = {}
    for form in catalog.filter(where="family in [mma.sp, mma.sp.block_scale]"):
        legal = next(operand.values for operand in form.operands if operand.name == "selector")
        # ptxas lets 2 and 3 through on some of these, where the manual allows 0 and 1.
        lenient = form.attributes["a"] == "f16" and form.attributes["k"] == 32
        for value in range(len(legal) + (not lenient)):
            cases[form.example.replace(", 0", f", {value}")] = value in legal
    refused = assembler_for("sm_120a").refusals(list(cases), ("sm_120a", "9.5"))
    assert [index not in refused for index in range(len(cases))] == list(cases.values())
