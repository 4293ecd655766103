"""A wrapper costs no more machine code than the same instruction written by hand."""

import re

import pytest
from support import ROOT, clang_cuda, missing, mmagen, nvcc, planted, run, written

from mmagen.emitters.common.job import make_identifier

FP8 = "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32"
WMMA = "wmma.mma.sync.aligned.row.col.m16n16k16.f32.bf16.bf16.f32"
WHERE = """family in [ldmatrix, stmatrix] and shape == m8n8 and tiles == 4
    or family == mma and shape in [m16n8k32, m16n8k16] and d == f32 and a == b and not kind
    or family == wmma.mma and shape == m16n16k16 and a == bf16
    or family == wmma.load and shape == m16n16k16 and type == bf16"""

KERNEL = """\
#include "nvptx/mmagen.cuh"
using namespace mmagen::ptx;
#ifdef __clang__
#define SHARED(p) unsigned((unsigned long long)(__attribute__((address_space(3))) void*)(p))
#else
#define SHARED(p) unsigned(__cvta_generic_to_shared(p))
#endif
extern "C" __attribute__((global)) void k(unsigned* in, float* out, int turns) {{
  __attribute__((shared, aligned(16))) unsigned tile[8192];
  unsigned lane, a[4], b[2], r[4];
  asm("mov.u32 %0, %%tid.x;" : "=r"(lane));
  tile[lane] = in[lane];
  float d[8];
  for (int i = 0; i < 8; i++) d[i] = out[32 * i + lane];
  for (int i = 0; i < 4; i++) a[i] = r[i] = in[32 * i + lane];
  b[0] = in[256 + lane], b[1] = in[288 + lane];
  float (&d4)[4] = reinterpret_cast<float (&)[4]>(d);
  asm volatile("bar.sync 0;" : : : "memory");
  int i = 0;
  {loop[0]} {{
    {call}
    for (int j = 0; j < 4; j++) a[j] ^= r[j];
  }} {loop[1]}
  for (int i = 0; i < 8; i++) out[32 * i + lane] = d[i];
  for (int i = 0; i < 4; i++) in[32 * i + lane] = a[i];
}}
"""


def bound(mark, name, count):
    return ", ".join(f'"{mark}"({name}[{index}])' for index in range(count))


def in_place(opcode, name, count):
    """The wrapper's call, and asm that keeps C and D in the same registers."""
    b, b_count = ("b", 2) if count == 4 else ("r", 4)
    numbers = [f"%{index}" for index in range(count + 4 + b_count)]
    d, a, rest = (
        ", ".join(each) for each in (numbers[:count], numbers[count:][:4], numbers[-b_count:])
    )
    return (
        f"{re.sub(r'[.]', '_', opcode)}({name}, a, {b}, {name});",
        f'asm volatile("{opcode} {{{d}}}, {{{a}}}, {{{rest}}}, {{{d}}};"'
        f" : {bound('+f', name, count)} : {bound('r', 'a', 4)}, {bound('r', b, b_count)});",
    )


ROW = "tile + 4 * lane + 128 * i"
CALLS = {
    "ldmatrix": (
        f"ldmatrix_sync_aligned_m8n8_x4_shared_b16(r, {ROW});",
        'asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"'
        f' : {bound("=r", "r", 4)} : "r"(SHARED({ROW})));',
    ),
    "stmatrix": (
        f"stmatrix_sync_aligned_m8n8_x4_shared_b16({ROW}, a);",
        'asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"'
        f' : : "r"(SHARED({ROW})), {bound("r", "a", 4)} : "memory");',
    ),
    "global load": (
        "wmma_load_a_sync_aligned_row_m16n16k16_global_bf16(r, in + 128 * i);",
        'asm volatile("wmma.load.a.sync.aligned.row.m16n16k16.global.bf16 {%0, %1, %2, %3}, [%4];"'
        f' : {bound("=r", "r", 4)} : "l"(in + 128 * i));',
    ),
    "bf16": in_place("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32", "d4", 4),
    "fp8": in_place(FP8, "d4", 4),
    "wmma": in_place(WMMA, "d", 8),
}
LOOPS = {
    "unrolled": ("#pragma unroll\n  for (; i < 16; i++)", ""),
    "rolled": ("#pragma unroll 1\n  for (; i < turns; i++)", ""),
    "left to ptxas": ("do", "while (++i < turns);"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("cost")
    assert mmagen("generate", "-o", made, "--emit=cuda,wrappers", "--where", WHERE).status == 0
    return made


@pytest.fixture(scope="module")
def count_instructions(assembler_for, tmp_path_factory):
    """Gives the number of machine instructions in each kernel of some PTX, padding aside."""
    found = sorted(ROOT.glob(".tools/nvdisasm/nvidia/*/bin/nvdisasm"))
    if not found:
        missing("nvdisasm is not installed; run 'make tools'")
    cubin = tmp_path_factory.mktemp("cubin") / "k.cubin"

    def count(ptx):
        cubin.write_bytes(assembler_for("sm_90a").assemble(ptx, "sm_90a"))
        pieces = re.split(r"^\.text\.(\w+):", run(found[0], "-c", cubin).stdout, flags=re.M)
        return {
            name: len(re.findall(r"/\*[0-9a-f]{4}\*/\s+(?!NOP)\S", text))
            for name, text in zip(pieces[1::2], pieces[2::2], strict=True)
        }

    return count


def compile_pairs(compiler, clang, folder):
    """Return PTX with the kernels `ours0`, `theirs0` and so on, and what each number stands for."""
    cases = [(call, loop) for call in CALLS for loop in LOOPS]
    texts = [
        KERNEL.format(call=text, loop=LOOPS[loop]).replace("void k(", f"void {side}{number}(")
        for number, (call, loop) in enumerate(cases)
        for side, text in zip(("ours", "theirs"), CALLS[call], strict=True)
    ]
    source = written(folder / f"{compiler}.cu", "".join(texts))
    if compiler == "nvcc":
        return nvcc(source, "-arch=sm_90a", relocatable=False).stdout, cases
    return clang_cuda(clang, source, "sm_90a", "-O3", "--cuda-feature=+ptx88").stdout, cases


def find_dearer(counts, cases):
    pairs = {case: (counts[f"ours{n}"], counts[f"theirs{n}"]) for n, case in enumerate(cases)}
    assert min(theirs for _, theirs in pairs.values()) > 20
    return {case: (ours, theirs) for case, (ours, theirs) in pairs.items() if ours > theirs}


@pytest.mark.parametrize("compiler", ["nvcc", "clang"])
def test_the_header_costs_nothing(clang, count_instructions, folder, compiler):
    ptx, cases = compile_pairs(compiler, clang, folder)
    assert find_dearer(count_instructions(ptx), cases) == {}


def test_an_opaque_conversion_of_pointers_is_noticed(clang, count_instructions, folder, tmp_path):
    opaque = """unsigned long long address;
        asm("cvta.to.shared.u64 %0, %1;" : "=l"(address) : "l"(pointer));
        return address;"""
    header = (folder / "nvptx/mmagen.cuh").read_text()
    header = planted(header, "return __cvta_generic_to_shared(pointer);", opaque)
    written(tmp_path / "nvptx/mmagen.cuh", header)
    ptx, cases = compile_pairs("nvcc", clang, tmp_path)
    assert ("ldmatrix", "unrolled") in find_dearer(count_instructions(ptx), cases)


def accumulation(form, callee):
    """IR for a loop that loads A and B, and accumulates in place."""
    count = form.operand("c").count
    floats = f"{{ {', '.join(['float'] * count)} }}"
    words = [*form.operand("a").slots, *form.operand("b").slots]
    body = [f"%{name} = load volatile i32, ptr addrspace(1) %in" for name in words]
    body += [f"%c{index} = extractvalue {floats} %c, {index}" for index in range(count)]
    arguments = [f"i32 %{name}" for name in words] + [f"float %c{n}" for n in range(count)]
    body.append(f"%d = call {floats} {callee}({', '.join(arguments)}) convergent memory(none)")
    newline = "\n"
    return f"""
define ptx_kernel void @k(ptr addrspace(1) %in, i32 %turns) {{
entry:
  %first = load volatile {floats}, ptr addrspace(1) %in
  br label %loop
loop:
  %turn = phi i32 [0, %entry], [%next, %loop]
  %c = phi {floats} [%first, %entry], [%d, %loop]
  {newline.join(body)}
  %next = add i32 %turn, 1
  %more = icmp slt i32 %next, %turns
  br i1 %more, label %loop, label %done
done:
  store volatile {floats} %d, ptr addrspace(1) %in
  ret void
}}
"""


@pytest.mark.parametrize("id", [FP8, WMMA])
def test_the_ir_wrappers_cost_nothing(llvm, catalog, count_instructions, folder, id):
    form, library = catalog[id], (folder / "nvptx/wrappers.ll").read_text()
    numbers = iter(range(100))
    d, a, b = ([f"${next(numbers)}" for _ in form.operand(name).slots] for name in "dab")
    operands = ", ".join(f"{{{', '.join(each)}}}" for each in (d, a, b, d))
    constraints = ["=f"] * len(d) + ["r"] * len(a + b) + [each[1:] for each in d]
    counts = []
    for callee in (
        f"@mmagen_{make_identifier(form)}",
        f'asm "{id} {operands};", "{",".join(constraints)}"',
    ):
        text = library + accumulation(form, callee)
        optimised = run(llvm.bin / "opt", "-O3", "-S", input=text).stdout
        counts.append(count_instructions(llvm.llc(optimised, ("sm_90a", "8.8")))["k"])
    assert counts[0] <= counts[1]
