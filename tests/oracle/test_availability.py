"""Targets, examples and selectors against ptxas. test_verify.py has the grid."""

import pytest

import intrinsics

ISA = intrinsics.load().isa


@pytest.mark.parametrize("target", ISA.targets)
def test_a_target_exists_in_the_versions_that_ptxas_says(assembler_for, target):
    known = [v for v in ISA.versions if assembler_for(target).knows((target, v))]
    assert tuple(known) == ISA.targets[target].versions


@pytest.mark.parametrize("pair", [("sm_120a", "9.5"), ("sm_75", "6.4")])
def test_examples_survive_code_generation(catalog, assembler_for, pair):
    lines = [form.example for form in catalog.filter(target=pair[0], ptx=pair[1])]
    assert len(lines) > 500
    assert not assembler_for(pair[0]).find_refusals(lines, pair, compile=True)


def test_ptxas_takes_every_legal_selector_and_refuses_the_next(catalog, assembler_for):
    cases = {}
    for form in catalog.filter(where="family in [mma.sp, mma.sp.block_scale]"):
        legal = next(operand.values for operand in form.operands if operand.name == "selector")
        # ptxas lets 2 and 3 through on some of these, where the manual allows 0 and 1.
        lenient = form.attributes["a"] == "f16" and form.attributes["k"] == 32
        for value in range(len(legal) + (not lenient)):
            cases[form.example.replace(", 0", f", {value}")] = value in legal
    refused = assembler_for("sm_120a").find_refusals(list(cases), ("sm_120a", "9.5"))
    assert [index not in refused for index in range(len(cases))] == list(cases.values())
