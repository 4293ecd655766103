"""What all lanes must run together is convergent, except where --stock follows LLVM."""

import json
import re

from support import mmagen, run, written

import intrinsics

MULTIPLY = "mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32"


def convergent_names(folder):
    """Whether each intrinsic's record is convergent."""
    text = (folder / "nvptx/IntrinsicsNVVMMatrix.td").read_text()
    classes = dict(re.findall(r"^class (\w+)([^;]*);", text, re.M))
    records = re.findall(r"^def (\w+) :\s+(\w+)", text, re.M)
    return {name: "IntrConvergent" in classes[parent] for name, parent in records}


def test_every_record_is_convergent_by_default(generated):
    found = convergent_names(generated)
    assert len(found) == 865
    assert all(found.values())


def test_stock_records_keep_the_fault(stock):
    marked = [name for name, convergent in convergent_names(stock).items() if convergent]
    assert len(marked) == 27
    assert all("matrix_sync" in name for name in marked)
    assert not list(stock.rglob("convergent.ll"))


def test_every_aligned_instruction_has_convergent_intrinsics(everything):
    for form in everything:
        if ".aligned" in form.opcode or form.isa.name == "amdgpu":
            assert all("IntrConvergent" in each.properties for each in form.intrinsics), form


def test_an_overlay_that_restates_the_properties_stays_convergent(tmp_path):
    text = "family: mma\nreplace: {llvm: {properties: [IntrNoMem]}}\n"
    catalog = intrinsics.load(written(tmp_path / "overlay.yaml", text))
    assert catalog[MULTIPLY].intrinsics[0].properties == ("IntrNoMem", "IntrConvergent")


def test_stock_opt_moves_every_call_that_the_lit_test_leaves_unmarked(llvm, generated):
    test = generated / "tests/nvptx/rebuilt/convergent.ll"
    optimised = run(llvm.bin / "opt", "-O3", "-S", test).stdout
    functions = optimised.split("\ndefine ")[1:]
    in_place = [each for each in functions if re.search(r"@llvm\.nvvm.*\n +br i1 %.inside", each)]
    assert len(functions) == 838
    assert in_place == []
    # With the attribute that our tables give the intrinsics, the same test passes.
    marked = re.sub(r"(?m)^(  .*call .*\))$", r"\1 convergent", test.read_text())
    optimised = run(llvm.bin / "opt", "-O3", "-S", input=marked).stdout
    run(llvm.bin / "FileCheck", test, input=optimised)


def test_explain_gives_the_work_around_and_diff_lists_the_fault():
    assert "put the attribute 'convergent' on each call" in mmagen("explain", MULTIPLY).out
    assert "The intrinsic is now convergent" in mmagen("diff", "llvm22", "truth").out
    changed = json.loads(mmagen("diff", "truth", "llvm22", "--format=json").out)["changed"]
    assert {"id": MULTIPLY, "change": "not-convergent", "pairs": []} in changed


def test_spirv_functions_are_convergent(tmp_path):
    assert mmagen("generate", "-o", tmp_path, "--emit", "spirv,joint-matrix-intel").status == 0
    for path in tmp_path.glob("spirv/*.ll"):
        lines = re.findall(r"^(?:declare|define) .*", path.read_text(), re.M)
        assert lines
        assert all(" convergent" in line for line in lines)
