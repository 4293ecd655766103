"""joint_matrix.hpp on both vendors, and its AMD index arithmetic on the host."""

import re

import pytest
from support import AMD_CHIPS, ROOT, amd_layouts, mmagen, planted, run, written

from mmagen.emitters.portable.sycl import find_portable_multiplies

GEMM = ROOT / "examples/gemm.cpp"
STRIDE = 37
MULTIPLY = """
extern "C" void f{index}({a}* a, {b}* b, {c}* c, {d}* d) {{
  joint_matrix<{ta}, use::a, {m}, {k}, layout::col_major> x;
  joint_matrix<{tb}, use::b, {k}, {n}, layout::row_major> y;
  joint_matrix<{c}, use::accumulator, {m}, {n}> z;
  joint_matrix<{d}, use::accumulator, {m}, {n}> w;
  joint_matrix_load(x, a, 64), joint_matrix_load(y, b, 64), joint_matrix_fill(z, 1);
  joint_matrix_mad(w, x, y, z);
  joint_matrix_store(w, d, 64, layout::col_major);
}}"""
HEAD = '#include "joint_matrix.hpp"\nusing namespace mmagen::joint;\n'


@pytest.fixture(scope="module")
def include(tmp_path_factory):
    folder = tmp_path_factory.mktemp("joint")
    assert mmagen("generate", "-o", folder, "--emit", "joint-matrix").status == 0
    return folder


def compiled(clang, include, source, target, check=True):
    chip, _, wave = target.partition("/w")
    flags = ["--target=nvptx64-nvidia-cuda", f"-march={chip}", "--cuda-feature=+ptx80"]
    if chip.startswith("gfx"):
        flags = ["--target=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-nogpulib"]
        flags += ["-mwavefrontsize64", "-DMMAGEN_WAVE=64"] * (wave == "64")
    common = ["-O2", "-S", "-Wall", "-Werror", "-ffreestanding", f"-I{include}", "-o", "-"]
    return run(clang, *common, *flags, source, check=check)


def test_one_gemm_compiles_for_both_vendors(clang, include, assembler_for):
    ptx = compiled(clang, include, GEMM, "sm_80").stdout
    assert "wmma.mma.sync.aligned.row.row.m16n16k16.f32.f32" in ptx
    assert assembler_for("sm_80").assemble(ptx, "sm_80")
    assembly = compiled(clang, include, GEMM, "gfx90a").stdout
    assert "v_mfma_f32_16x16x16f16" in assembly
    assert "v_mbcnt_hi" in assembly  # the lane counts within its own wave


@pytest.mark.parametrize(
    ("target", "instruction"),
    [("gfx950", "v_mfma_f32_16x16x32_f16"), ("gfx1250", "v_wmma_f32_16x16x32_f16")],
)
def test_a_deeper_gemm_compiles_for_the_newest_chips(clang, include, tmp_path, target, instruction):
    text = planted(GEMM.read_text(), "use::a, TILE, TILE", "use::a, TILE, 32")
    text = planted(text, "use::b, TILE, TILE", "use::b, 32, TILE")
    text = planted(text, "step += TILE", "step += 32")
    source = written(tmp_path / "gemm.cpp", text)
    assert instruction in compiled(clang, include, source, target).stdout


@pytest.mark.parametrize("side", ["--offload-device-only", "--offload-host-only"])
@pytest.mark.parametrize(("language", "target"), [("cuda", "sm_80"), ("hip", "gfx90a")])
def test_the_header_works_in_cuda_and_hip(clang, include, tmp_path, language, target, side):
    types = dict.fromkeys(("a", "b", "ta", "tb"), "half") | dict.fromkeys("cd", "float")
    text = MULTIPLY.format(index=0, m=16, n=16, k=16, **types)
    source = written(
        tmp_path / "k.cpp", HEAD + text.replace("void", "__attribute__((device)) void")
    )
    flags = ["-x", language, f"--offload-arch={target}", side, "-nogpuinc", "-nogpulib"]
    flags += ["-fgpu-rdc", "-emit-llvm"]  # or an unused device function would be dropped
    output = run(clang, *flags, "-O2", "-S", f"-I{include}", "-o", "-", source).stdout
    assert bool(re.search("wmma.mma|amdgcn.mfma", output)) == ("device" in side)


def cxx(everything, found):
    return [everything.scope.types[name].names["cxx"] for name in found.types]


def assert_every_combination_compiles(clang, include, everything, tmp_path, target):
    wanted, text = [], HEAD
    for index, (found, forms) in enumerate(
        find_portable_multiplies(everything.filter(target=target), "cxx").items()
    ):
        ta, tb, c, d = cxx(everything, found)
        a, b = (each.replace("precision::tf32", "float") for each in (ta, tb))
        m, n, k = found.sizes
        text += MULTIPLY.format(index=index, a=a, b=b, ta=ta, tb=tb, c=c, d=d, m=m, n=n, k=k)
        wanted += [
            f.opcode
            for f in forms
            if (f.attributes["alayout"], f.attributes["blayout"]) in (("col", "row"), (None, None))
        ][:1]
    output = compiled(clang, include, written(tmp_path / "all.cpp", text), target).stdout
    assert len(wanted) > 4
    assert re.findall(r"\t(wmma\.mma\S+|v_mfma\w+|v_wmma\w+)", output) == wanted


@pytest.mark.parametrize(
    "target",
    [
        "sm_80",
        *("gfx908", "gfx90a", "gfx942", "gfx950"),
        *("gfx1100", "gfx1100/w64", "gfx1200", "gfx1200/w64", "gfx1250"),
    ],
)
def test_every_combination_gives_its_instruction(clang, include, everything, tmp_path, target):
    assert_every_combination_compiles(clang, include, everything, tmp_path, target)


@pytest.mark.parametrize("target", ["gfx1251", "gfx12-5-generic"])
def test_clang_23_takes_the_same_header(clang_23, include, everything, tmp_path, target):
    assert_every_combination_compiles(clang_23, include, everything, tmp_path, target)


def test_the_builtins_keep_the_arguments_that_llvm_23_drops(include, tmp_path):
    flags = ["--emit=joint-matrix", "--target=gfx1250", "--llvm=23"]
    assert mmagen("generate", "-o", tmp_path, *flags).status == 0
    calls = re.findall(r"copy\(d, __builtin.*", (tmp_path / "joint_matrix.hpp").read_text())
    text = (include / "joint_matrix.hpp").read_text()
    assert len(calls) == 10
    assert [call for call in calls if call not in text] == []


def test_a_builtin_that_clang_lacks_fails_the_assertion(clang, include, tmp_path):
    types = dict.fromkeys(("a", "b", "c", "d", "ta", "tb"), "double")
    source = written(tmp_path / "k.cpp", HEAD + MULTIPLY.format(index=0, m=16, n=16, k=4, **types))
    done = compiled(clang, include, source, "gfx1251", check=False)
    assert "this target cannot multiply these types at this shape" in done.stderr


@pytest.mark.parametrize(
    ("target", "change", "message"),
    [
        (
            "sm_80",
            ("TILE = 16", "TILE = 24"),
            "this target has no matrix of this type, use and size",
        ),
        ("sm_75", ("half", "bfloat16"), "this target has no matrix of this type, use and size"),
        ("gfx90a", ("float", "int"), "this target cannot multiply these types at this shape"),
        ("gfx1030", ("", ""), "this target has no matrix of this type, use and size"),
    ],
)
def test_an_unsupported_combination_does_not_compile(
    clang, include, tmp_path, target, change, message
):
    source = written(tmp_path / "gemm.cpp", GEMM.read_text().replace(*change))
    done = compiled(clang, include, source, target, check=False)
    assert done.returncode == 1, done.stderr
    assert message in done.stderr, done.stderr


def wrong_moves(clang, include, everything, reference, folder, architecture, wave):
    chip = AMD_CHIPS[architecture]
    records = {
        each["mnemonic"]: each
        for each in amd_layouts(reference, architecture)
        if each["wave"] == wave
    }
    cases, places = {}, {}
    for found, (form, *_) in find_portable_multiplies(
        everything.filter(target=f"{chip}/w{wave}"), "cxx"
    ).items():
        a, b, _, d = cxx(everything, found)
        for key, use, element in (("A", "a", a), ("B", "b", b), ("D", "accumulator", d)):
            layout, name = records[form.opcode]["layouts"][key], f"{form.id}:{key}"
            cases[name] = f"{element}, use::{use}, {layout['rows']}, {layout['cols']}"
            places[name] = [(lane, row, col) for lane, _, _, _, row, col in layout["entries"]]
    return compare_moves(clang, include, folder, chip, wave, cases, places)


def compare_moves(clang, include, folder, chip, wave, cases, places):
    """Return the moves that differ from `places`, which has (lane, row, col) for each case."""
    wanted = {}
    for name, text in cases.items():
        for lane, row, col in places[name]:
            for order, at in enumerate((row * STRIDE + col, col * STRIDE + row)):
                wanted.setdefault((name, order, lane), []).append(
                    f"{at}={at}" if "use::accumulator" in text else str(at)
                )
    written(
        folder / "cases.inc", "".join(f'SHOW("{n}", {wave}, {text})\n' for n, text in cases.items())
    )
    flags = [f"-D__{chip}__", f"-DMMAGEN_WAVE={wave}", f"-I{include}", f"-I{folder}"]
    run(clang, "-O1", *flags, ROOT / "tests/data/moves.cpp", "-o", folder / "moves")
    lines = map(str.split, run(folder / "moves").stdout.splitlines())
    ours = {(name, int(order), int(lane)): offsets for name, order, lane, *offsets in lines}
    assert ours.keys() == wanted.keys()
    return [key for key in wanted if ours[key] != wanted[key]]


@pytest.mark.parametrize(
    ("architecture", "wave"),
    [
        ("cdna1", 64),
        ("cdna2", 64),
        ("cdna3", 64),
        ("rdna3", 32),
        ("rdna3", 64),
        ("rdna4", 32),
        ("rdna4", 64),
    ],
)
def test_amd_loads_and_stores_equal_the_reference(
    clang, include, everything, reference, tmp_path, architecture, wave
):
    assert not wrong_moves(clang, include, everything, reference, tmp_path, architecture, wave)


@pytest.mark.parametrize(("chip", "wave"), [("gfx950", 64), ("gfx1251", 32)])
def test_the_newest_loads_and_stores_equal_the_layouts(
    clang, include, everything, tmp_path, chip, wave
):
    """gfx1251 has all of gfx1250's. test_amd_emulator.py checks the layouts themselves."""
    cases, places = {}, {}
    uses = {"a": "a", "b": "b", "c": "accumulator", "d": "accumulator"}
    multiplies = find_portable_multiplies(everything.filter(target=chip), "cxx")
    for found, (form, *_) in multiplies.items():
        for (operand, use), element in zip(uses.items(), cxx(everything, found), strict=True):
            layout, name = form.layout(operand), f"{form.id}:{operand}"
            cases[name] = f"{element}, use::{use}, {layout.rows}, {layout.cols}"
            places[name] = [(place.lane, place.row, place.col) for place in layout.places]
    assert len(cases) > 40
    assert not compare_moves(clang, include, tmp_path, chip, wave, cases, places)


@pytest.mark.parametrize(
    "fault",
    [
        ("row * stride + col", "row * 32 + col"),
        ("Layout == layout::row_major ?", "Layout != layout::row_major ?"),
    ],
    ids=["ignores-the-stride", "swaps-the-layouts"],
)
def test_faults_like_sycls_are_found(clang, include, everything, reference, tmp_path, fault):
    written(
        tmp_path / "joint_matrix.hpp", planted((include / "joint_matrix.hpp").read_text(), *fault)
    )
    assert wrong_moves(clang, tmp_path, everything, reference, tmp_path, "cdna2", 64)


@pytest.mark.parametrize("target", ["PVC", "gfx1170"])
def test_a_header_with_no_multiply_is_refused(tmp_path, target):
    status, _, err = mmagen("generate", "-o", tmp_path, "--emit=joint-matrix", "--target", target)
    assert status == 2
    assert "would have no multiply" in err


def test_the_header_lists_the_multiplies_that_it_has(include):
    text = (include / "joint_matrix.hpp").read_text()
    specialised = re.findall(r"struct multiply<(.*\d), [lL]ayout", text)
    assert set(re.findall(r"^//     (.*)", text, re.MULTILINE)) == set(specialised) != set()
