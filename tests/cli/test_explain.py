"""`explain`: what it reads, and that its reasons name the cause."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import TOY_FAMILY, mmagen, written

from intrinsics.audit.auditor import Auditor, Language
from intrinsics.audit.judge import Judge
from intrinsics.audit.resolve.opcodes import Opcodes
from intrinsics.dialects.ptx import format_sample_operands

F16 = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
OPERANDS = "{%f0,%f1,%f2,%f3}, {%r0,%r1,%r2,%r3}, {%r4,%r5}, {%f0,%f1,%f2,%f3};"
LDMATRIX = "ldmatrix.sync.aligned.m8n8.x1.shared.b16"


def explained(*words):
    status, out, _ = mmagen("explain", "--format", "json", *words)
    (answer,) = json.loads(out)
    assert status == (0 if answer["ok"] else 1)
    return answer


@pytest.mark.parametrize(
    ("thing", "id"),
    [
        (F16, F16),
        ("llvm.nvvm.mma.m16n8k16.row.col.f32.f32", F16),
        ("int_nvvm_mma_m16n8k16_row_col_f32_f32", F16),
        ("@llvm.nvvm.ldmatrix.sync.aligned.m8n8.x1.b16.p3", LDMATRIX),
        ("declare i32 @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x1.b16.p3(ptr addrspace(3))", LDMATRIX),
        ("ldmatrix.sync.aligned.x1.m8n8.shared::cta.b16", LDMATRIX),
        (f"@!%p1 {F16}\n  {OPERANDS} // a comment", F16),
        (f'"{F16} "\n"{OPERANDS}\\n"', F16),
        (f'asm volatile("{LDMATRIX} {{%0}}, [%1];" : "=r"(x) : "r"(p));', LDMATRIX),
        (
            "wmma.load.a.sync.aligned.row.m8n8k4.f64 {%fd0}, [%rd0+8], 16",
            "wmma.load.a.sync.aligned.row.m8n8k4.f64+stride",
        ),
    ],
)
def test_ways_to_name_a_form(thing, id):
    answer = explained(thing)
    assert answer["ok"] is True
    assert answer["form"]["id"] == id


def test_a_valid_form_in_full():
    status, out, _ = mmagen("explain", "llvm.nvvm.mma.sp.m16n8k32.row.col.bf16", "--target", "A100")
    assert status == 0
    for text in (
        "yes: mma.sp.sync.aligned.m16n8k32.row.col.f32.bf16.bf16.f32 on sm_80",
        "4 .b32 registers, for 16 x 16 bf16",
        "selector  a constant: 0 or 1",
        "sm_80 or later, with PTX 7.1 (CUDA 11.1) or later",
        "i32 immarg range(i32 0, 2))",
        "{%f4, %f5, %f6, %f7}, %r8, 0;",
        "defs/nvptx/mma_sp.yaml:7: - {shape: [m16n8k16, m16n8k32], a: bf16",
    ):
        assert text in out


@pytest.mark.parametrize(
    ("thing", "flags", "reasons"),
    [
        (F16, ["--target", "T4"], ["the least that works is sm_80 with PTX 7.0 (CUDA 11.0)"]),
        (F16.replace("row.col", "col.row.satfinite"), [], [".satfinite clamps", "needs .row.col"]),
        (F16.replace("aligned", "alinged"), [], ["did you mean .aligned?"]),
        (F16.replace("f16.f16", "f16.f61"), [], ["unknown qualifier .f61"]),
        (F16.replace("m16n8k16", "M16N8K16"), [], ["did you mean .m16n8k16?"]),
        (F16.replace(".row.col", ""), [], ["needs .row or .col", "needs .col or .row"]),
        (
            F16.replace("k16", "k17"),
            [],
            ["takes shape = m8n8k4, m16n8k8 or m16n8k16, not m16n8k17"],
        ),
        (F16.replace("mma", "mmma"), [], ["did you mean mma?"]),
        (f"{F16} {OPERANDS.replace(',%r5', '')}", [], ["operand b needs 2 registers, not 1"]),
        ("llvm.nvvm.mma.m16n8k16.row.col.bf61", [], ["mean 'llvm.nvvm.mma.m16n8k16.row.col.bf16'"]),
        (
            "llvm.nvvm.mma.m16n8k16.row.col.f32.f16",
            [],
            ["only LLVM 21 has", "D must have C's type"],
        ),
        (LDMATRIX.replace("shared", "global"), [], ["ldmatrix takes no .global"]),
        ("ldmatrix.sync.aligned.m16n16.x4.b8", [], ["needs .trans", "do not fit in four"]),
        ("wmma.sync.load.a.aligned.row.m8n8k4.f64", [], ["must start with wmma.load.a"]),
        (
            LDMATRIX.replace("shared", "shared::cta"),
            ["--ptx", "7.0"],
            [".shared::cta needs PTX 7.8"],
        ),
        ("wmma.load.a.sync.row.m8n8k4.f64", ["--ptx", "7.0"], ["cannot be left out"]),
        (
            "wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32.satfinite",
            ["--target", "sm_75"],
            ["was removed after PTX 6.4"],
        ),
    ],
)
def test_reasons(thing, flags, reasons):
    answer = explained(thing, *flags)
    assert answer["ok"] is False
    assert len(answer["reasons"]) == len(reasons)
    for reason, given_reason in zip(reasons, answer["reasons"], strict=True):
        assert reason in given_reason


def test_the_nearest_forms_exist_on_the_target(catalog):
    nearest = explained(F16, "--target", "sm_75")["nearest"]
    assert nearest[0] == F16.replace("k16", "k8")
    assert all(id in catalog.filter(target="sm_75") for id in nearest)


def test_a_warning_where_llvm_is_wrong():
    assert "emits it on sm_75" in explained("llvm.nvvm.mma.m16n8k8.row.col.bf16")["warnings"][0]
    assert explained("llvm.nvvm.tcgen05.wait.ld")["warnings"] == []
    assert (
        "LLVM 21 lacks"
        in explained("stmatrix.sync.aligned.m8n8.x1.b16", "--llvm=21")["warnings"][0]
    )


def test_a_new_family_is_explained_by_its_own_rules(tmp_path):
    defs = written(tmp_path / "toy.yaml", TOY_FAMILY)
    answer = explained("toy.e4m3.fast.m8n8", "--defs", defs)
    assert answer["reasons"] == ["e4m3 has no .fast [fast-needs-f16]"]
    assert "toy.m8n8.e4m3" in answer["nearest"]


@pytest.fixture(scope="module")
def auditor(catalog):
    return Auditor(Judge(catalog, catalog.find_release(22)), catalog.select(None, None, None))


def shuffled(form, chance):
    """Any order that keeps the mnemonic first, and each ordered group in its order."""
    groups, words = form.definition.isa.syntax.ordered, form.opcode.split(".")
    count = form.definition.fixed_words.evaluate(form.attributes)
    fixed, free = words[:count], words[count:]
    queues = {group: [w for w in free if groups.get(w) == group] for group in groups.values()}
    chance.shuffle(free)
    return ".".join(fixed + [queues[groups[w]].pop(0) if w in groups else w for w in free])


def test_every_example_parses_back_in_any_order(catalog, auditor):
    chance = random.Random(0)
    for form in catalog:
        line = shuffled(form, chance) + format_sample_operands(form.operands)
        ((_, verdict, _),) = auditor.audit_ptx(line)
        assert verdict.form == form
        assert verdict.ok is True


def test_every_rejected_candidate_is_told_the_rules_it_breaks(catalog):
    opcodes = Opcodes(catalog)
    for family in catalog.families.values():
        for _, values in list(family.list_candidates())[::53]:
            opcode = family.opcode.render(values)
            if not opcodes.find_matches(opcode):
                cited = [
                    reason.rpartition("[")[2][:-1] for reason in opcodes.list_objections(opcode)
                ]
                # An opcode cannot tell of the axes that show in the operands alone.
                hidden = family.suffix.reads if family.suffix else frozenset()
                broken = [
                    r.id for r in family.find_broken_rules(values) if not r.require.reads & hidden
                ]
                assert cited == broken, opcode


PIECES = [
    *F16.replace(".", " .").split(),
    *[
        ".sp",
        ".m0n0k0",
        ".m8n8",
        ".b1",
        "wmma.load",
        "ldmatrix",
        ".reg",
        ".target",
        ".version",
        "sm_",
        "9.9",
        "0x",
        "09",
        "_",
        "%r1",
        "%0",
        "$0",
    ],
    *[
        "asm(",
        ")",
        ":",
        '"',
        "\\",
        'R"(',
        "{",
        "}",
        "[",
        "]",
        ",",
        ";",
        "/*",
        "//",
        "#if",
        "#endif",
        "<",
        ">",
        "@llvm.nvvm.",
        "define",
        "asm",
    ],
    *[" ", "\n", "\x01", F16, OPERANDS, "@llvm.nvvm.mma.m16n8k16.row.col.bf16("],
]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join))
def test_no_text_crashes_the_parser(auditor, text):
    wrapped = {"ptx": text, "ll": f'asm "{text}", "r"', "cuda": f'asm("{text}")'}
    for language, inner in wrapped.items():
        for each in (text, inner):
            for offset, verdict, _ in auditor.audit_file(each, Language(language)):
                assert 0 <= offset < len(each)
                assert verdict.form or not verdict.ok
                assert len(auditor.judge.find_nearest(verdict, 1)) <= 1
