"""Overlays that could be misread get a warning, or an error that points at them."""

import json

import pytest
from support import TOY_FAMILY, mmagen, written

import intrinsics


def load(tmp_path, text):
    return intrinsics.load(written(tmp_path / "overlay.yaml", text))


def error_in(tmp_path, text):
    with pytest.raises(intrinsics.DefinitionError) as caught:
        load(tmp_path, text)
    return str(caught.value)


def test_a_cuda_release_or_a_gpu_keeps_its_first_meaning(tmp_path):
    catalog = load(
        tmp_path,
        'isa: ptx\nversions: {"9.6": {cuda: "12.8"}}\ngpus: {sm_80: [h-100], sm_121a: [A100]}\n'
        "---\nisa: amdgpu\ngpus: {gfx942/w64: [T4]}\n",
    )
    assert catalog.select(None, None, "12.8").version == "8.7"
    for gpu, target in {"H100": "sm_90a", "A100": "sm_80", "T4": "sm_75"}.items():
        assert catalog.select(gpu, None, None).target == target
    assert sorted(each.at.line for each in catalog.warnings) == [2, 3, 3, 6]
    assert all("is already under" in each.message for each in catalog.warnings)


@pytest.mark.parametrize(
    "words",
    [
        ["list", "--where", "family == movmatrix"],
        ["explain", "movmatrix.sync.aligned.m8n8.trans.b16"],
        ["diff", "sm_80", "sm_80"],
        ["generate", "--emit", "intrinsics", "--print-outputs"],
    ],
)
def test_commands_suggest_the_part_that_was_meant(tmp_path, words):
    path = written(tmp_path / "overlay.yaml", "part: multiplyy\nrequirements: [{id: x}]\n")
    status, _, err = mmagen(*words, "--defs", path)
    assert status == 0
    assert err.count(f"{path}:1:7: warning: part 'multiplyy' is never used") == 1
    assert "did you mean 'multiply'?" in err


def test_a_misspelt_set_or_group_gets_a_warning_and_a_new_one_none(tmp_path):
    text = "sets: {f8f6f44: [f16], fp4: [e2m1]}\n---\nisa: ptx\ngroups: {tensor_memry: [sm_90]}\n"
    messages = [each.message for each in load(tmp_path, text).warnings]
    assert [each.split()[-1] for each in messages] == ["'f8f6f4'?", "'tensor_memory'?"]


def test_a_minor_version_of_two_digits_is_ordered_or_refused(tmp_path):
    path = written(
        tmp_path / "overlay.yaml",
        'isa: ptx\nversions:\n  "10.0": {}\n  "9.10": {}\n  "9.6": {}\n'
        '---\nfamily: movmatrix\nrequirements: [{id: x, ptx: ">=9.10"}]\n',
    )
    (form,) = intrinsics.load(path).filter(where="family == movmatrix")
    assert [v for target, v in form.availability if target == "sm_80"] == ["9.10", "10.0"]
    status, _, err = mmagen("generate", "-o", tmp_path / "out", "--emit=cuda", "--defs", path)
    assert status == 2
    assert f"{path}:4:3: error: in predicates, 9.10 would be 910" in err


def test_a_merge_key_works(tmp_path):
    catalog = load(
        tmp_path,
        "family: mma\ngeometries:\n"
        "  - &first {shape: m16n8k64, a: s8, b: s8, c: s32, d: s32}\n"
        "  - {shape: m16n8k128, <<: [{b: u8}, *first]}\n",
    )
    assert "mma.sync.aligned.m16n8k128.row.col.s32.s8.u8.s32" in catalog
    assert "'<<' takes a mapping" in error_in(tmp_path, "family: mma\n<<: word\n")


@pytest.mark.parametrize(
    "text",
    [
        "types:\n  s2: {bits: 2, encoding: signed}\nfamily: mma\n",
        "family: mma\n\nsets: {mine: [f16]}\n",
        'isa: ptx\nversions: {"9.6": {}}\nfamily: mma\n',
        "part: mine\n\nfamily: mma\n",
        "family: mma\n\nfamily: mma.sp\n",
    ],
)
def test_a_missing_separator_is_named(tmp_path, text):
    error = error_in(tmp_path, text)
    assert "overlay.yaml:3:1: error:" in error
    assert "'---' is missing" in error
    assert error.count("error:") == 1


def test_forms_that_exist_nowhere_are_left_out_with_a_warning(tmp_path):
    path = written(
        tmp_path / "overlay.yaml",
        "family: stmatrix\nrequirements: [{id: mine, when: type == b8, targets: sm_90}]\n",
    )
    flags = ["--defs", path, "--where", "family == stmatrix", "--format=json"]
    _, out, err = mmagen("list", *flags)
    assert len(json.loads(out)) == 12
    assert f"{path}:2:21: warning:" in err
    assert "left out, with 5 other forms" in err
    out = mmagen("explain", "stmatrix.sync.aligned.m16n8.x1.trans.b8", "--defs", path).out
    assert "exists on no target [byte-tiles, stmatrix, mine]" in out


def test_an_error_in_a_shipped_file_cites_the_document_that_causes_it(tmp_path):
    harmless = "isa: ptx\ngpus: {sm_80: [X1]}\n---\n"
    culprit = "version: 1\nsets: {fp8: [b1]}\n"
    error = error_in(tmp_path, f"{harmless}{culprit}---\n{TOY_FAMILY}")
    assert error.startswith("defs/")
    assert f"{tmp_path}/overlay.yaml:5:1: note: this overlay causes that error" in error


def test_a_linked_folder_is_read_once(tmp_path):
    written(tmp_path / "elsewhere/toy.yaml", TOY_FAMILY)
    written(tmp_path / "elsewhere/bad.ptx", "mma.sync.aligned.m1n1k1;")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/circle").symlink_to(tmp_path / "mine")
    assert "toy" in intrinsics.load(tmp_path / "mine").families
    assert "in 2 files: 0 fine, 1 wrong" in mmagen("check", tmp_path / "mine").out


def test_the_shipped_rules_on_operands_bear_new_shapes_and_removed_operands(tmp_path):
    catalog = load(
        tmp_path,
        "family: wmma.mma\ngeometries: [{shape: m8n32k32, a: s8, b: s8, c: s32, d: s32}]\n"
        "---\nfamily: mfma\nremove: {operands: abid}\n",
    )
    assert ("d0", "c7") in catalog["wmma.mma.sync.aligned.row.col.m8n32k32.s32.s8.s8.s32"].clashes


def test_a_formula_that_fails_only_on_use_is_a_located_error(tmp_path):
    rule = "{id: x, operands: columns, require: columns / 64 < 9, because: x}"
    path = written(tmp_path / "overlay.yaml", f"part: allocation\nconstant_rules: [{rule}]\n")
    line = "tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r1, 32;"
    status, _, err = mmagen("check", "--defs", path, "-", stdin=line)
    assert status == 2
    assert f"{path}:2:54: error: 32 / 64 is not a whole number" in err
