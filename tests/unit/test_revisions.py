"""What a new PTX revision or LLVM release needs is a few lines of YAML."""

import pytest
from support import TOY_FAMILY, mmagen, written

import intrinsics

SLOW = "family: toy\naxes: {slow: [false, true]}\n"


def load_toy(folder, overlay):
    return intrinsics.load(written(folder / "toy.yaml", f"{TOY_FAMILY}---\n{overlay}"))


@pytest.mark.parametrize(
    ("qualifier", "opcode", "name"),
    [
        ("{id: slow}", "toy.m8n8.fast.f16.slow", "toy.m8n8.fast.f16.slow"),
        ("{id: slow, after: shape}", "toy.m8n8.slow.fast.f16", "toy.m8n8.slow.fast.f16"),
        (
            """{id: slow, after: fast, text: "{'.pace::slow' if slow}"}""",
            "toy.m8n8.fast.pace::slow.f16",
            "toy.m8n8.fast.pace.slow.f16",
        ),
    ],
)
def test_a_qualifier_reaches_the_opcode_and_the_name(tmp_path, qualifier, opcode, name):
    catalog = load_toy(tmp_path, f"{SLOW}qualifiers: [{qualifier}]")
    assert catalog[opcode].intrinsics[0].name == f"llvm.nvvm.{name}"
    assert catalog["toy.m8n8.fast.f16"].intrinsics[0].name == "llvm.nvvm.toy.m8n8.fast.f16"


@pytest.mark.parametrize(
    ("overlay", "advice"),
    [
        (SLOW, "add 'qualifiers: [{id: slow}]'"),
        (
            f"{SLOW}qualifiers: [{{id: slow, after: sync}}]",
            "put the qualifier after shape, fast or a",
        ),
        ("{release: 24, like: 23, fixes: [not-convergnt]}", "did you mean 'not-convergent'"),
    ],
)
def test_an_error_says_how_to_fix_it(tmp_path, overlay, advice):
    path = written(tmp_path / "toy.yaml", f"{TOY_FAMILY}---\n{overlay}")
    status, _, err = mmagen("lint", "--defs", path)
    assert status == 2
    assert advice in err


def test_a_new_fp8_type_of_nvidias_leaves_the_other_vendors_alone(everything, tmp_path):
    text = "types: {e3m4: {bits: 8, encoding: float}}\nsets: {fp8: [e3m4]}\n"
    catalog = intrinsics.load(written(tmp_path / "e3m4.yaml", text))
    known = {form.id for form in everything}
    added = [form for form in catalog if form.id not in known]
    assert "mma.sync.aligned.m16n8k32.row.col.f32.e3m4.e4m3.f32" in {form.id for form in added}
    assert {form.isa.name for form in added} == {"ptx"}


def test_a_release_fixes_changes_and_respells_without_code(tmp_path):
    text = """\
release: 24
like: 23
fixes: [not-convergent]
changes: [{id: quiet, families: [stmatrix], llvm: {properties: [IntrNoSync]}}]
helpers: {sm_at_least: "SmFrom<{sm}>"}
attributes: {IntrNoCallback: IntrNeverCallsBack}
case_ending: Done(Info); break;
"""
    flags = ["--defs", written(tmp_path / "24.yaml", text), "--llvm", "24", "--stock"]
    flags += ["--emit", "intrinsics,instructions", "--where", "shape in [m8n8, m16n8k4]"]
    assert mmagen("generate", "-o", tmp_path / "out", *flags).status == 0
    files = {path.name: path.read_text() for path in (tmp_path / "out/nvptx").iterdir()}
    assert "[IntrNoMem, IntrNeverCallsBack, IntrConvergent]" in files["IntrinsicsNVVMMatrix.td"]
    assert "IntrNoSync" in files["IntrinsicsNVVMMatrix.td"]
    assert "[SmFrom<80>, hasPTX<70>]" in files["NVPTXMatrixInstrs.td"]
    assert "  Done(Info);\n  break;\n" in files["NVPTXMatrixMemIntrinsics.inc"]


def test_the_warp_level_tables_are_short_enough_to_review(generated):
    lines = [
        line for path in generated.glob("nvptx/*Matrix*") for line in path.read_text().splitlines()
    ]
    assert 3000 < len(lines) < 7000
    assert max(map(len, lines)) <= 160
