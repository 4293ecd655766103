"""Digests of every shipped output and of many command runs, which a refactoring must not change."""

import hashlib
import shlex
from pathlib import Path

import pytest
from support import assert_golden, contents, mmagen, written

HERE = Path(__file__).parent
OPTIONAL = "wrappers,cuda,mlir,amdgpu,spirv,joint-matrix-intel,sycl,joint-matrix,async"
F16 = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
SPARSE = "mma.sp.sync.aligned.m16n8k32.row.col.f32.bf16.bf16.f32"
FP4 = "mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e3m2.f32"
MFMA = "v_mfma_f32_4x4x4_16b_f16"

INPUTS = {
    "k.ptx": f""".version 8.4
.target sm_89
.entry k() {{ .reg .f32 %f<9>; .reg .b32 %r<9>; .reg .b16 %h<9>; .reg .v4 .b32 %v;
{F16} {{%f0, %f1, %f2, %f3}}, {{%r0, %r1, %r2, %r3}}, {{%r4, %r5}}, {{%f0, %f1, %f2, %f3}};
{F16} {{%f0, %f1, %f2, _}}, %v, {{%h4, %h5}}, {{0, 0, 0, 0}};
{F16} {{%f0, %f1}}, [%r0], {{1, 2}}, {{_, %f1, %f2, %f3}};
{SPARSE} {{%f0, %f1, %f2, %f3}}, %v, %v, {{%f0, %f1, %f2, %f3}}, %r0, 2;
{SPARSE} {{%f0, %f1, %f2, %f3}}, %v, %v, {{%f0, %f1, %f2, %f3}}, 7, %r1;
{SPARSE} {{%f0, %f1, %f2, %f3}}, %v, %v, {{%f0, %f1, %f2, %f3}}, {{%r0}}, 1+1;
ldmatrix.sync.aligned.x2.m8n8.shared.b16 {{%r0, %r1}}, [%f0+4];
ldmatrix.sync.aligned.x3.m8n8.shraed.b16 {{%r0}}, %r1;
wgmma.fence.sync.aligned; wmma.load.a.sync.row.m16n16k16.f16 {{%r0}}, [%r1];
}}""",
    "k.ll": """define void @k(ptr addrspace(1) %p) "target-cpu"="sm_75" {
  call i32 @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x1.b16.p1(ptr addrspace(1) %p)
  call i32 @llvm.nvvm.movmatrix.sync.aligned.m8n8.trans.b16(i32 1)
  call i32 @llvm.nvvm.mma.m16n8k8.row.col.bf17(i32 1)
  call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float 0, float 0, <4 x float> %c, i32 9, \
i32 0, i32 0)
  call void asm sideeffect "tcgen05.wait::ld.sync.aligned;", ""()
}""",
    "k.cu": f"""asm("{F16} {{%0,%1,%2,%3}}, {{%4,%5,%6,%7}}, {{%8,%9}}, {{%0,%1,%2,%3}};"
  : "+f"(a), "+f"(b), "+f"(c), "+f"(d) : "r"(e), "r"(f), "r"(g), "r"(h), "l"(i), "r"(j));
#if NEW
asm("wgmma.commit_group.sync.aligned;"); asm("mma.sync." SHAPE ".row.col %0;" : "=r"(x));
#endif
const char* text = "{F16} {{a}};"; __builtin_amdgcn_mfma_f32_4x4x1f32(a, b, c, 0, 0, 0);""",
}

RUNS = {
    "generate": [
        "generate -o out",
        "generate -o out --stock",
        "generate -o out --stock --llvm 21",
        "generate -o out --stock --llvm 23 --emit intrinsics,instructions,async,declarations",
        "generate -o out --emit intrinsics,instructions,declarations --llvm 21",
    ],
    "generate-optional": [
        f"generate -o out --emit {OPTIONAL}",
        "generate -o out --target H100 --cuda 12.4 --emit ptx,catalog,cuda,sycl,joint-matrix",
        "generate -o out --target MI300X",
        "generate -o out --target PVC",
        "report -o out/report.html",
    ],
    "list": [
        *(f"list --format {each}" for each in ("table", "json", "csv", "markdown")),
        *(f"list --summary --target {each}" for each in ("H100", "B200", "gfx950", "PVC")),
        "list --target A100 --target MI250 --target PVC",
        "list --expand --cuda 12.0 --where 'a in fp8'",
        "list --target sm_60",
        "list --where 'a == e4m4'",
    ],
    "explain": [
        *(f"explain {F16} {flags}" for flags in ("", "--target T4", "--ptx 6.5", "--format json")),
        f"explain {F16} --target MI300X",
        "explain mma.sync.aligned.m16n8k8.row.col.s32.s8.s8.s32 --target L4",
        "explain mma.sync.aligned.m16n8k16.row.f32.f16 --format json",
        "explain wmma.mma.sync.row.col.m16n16k16.f32.f32.satfinite --ptx 7.0",
        "explain wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 --target B200",
        "explain llvm.nvvm.tcgen05.mma.shared",
        "explain llvm.nvvm.mma.m16n8k16.row.col.f32.f16",
        "explain int_nvvm_mma_m16n8k8_row_col_bf16 --llvm 21",
        "explain tcgen05.alloc.exclusive.cta_group::1.sync.aligned.b32",
        *(f"explain {MFMA} --target {each}" for each in ("gfx90a", "gfx950", "H100")),
        "explain v_mfma_f32_16x16x16f16 --target gfx942",
        "explain __builtin_amdgcn_wmma_f32_16x16x16_f16_w32",
        "explain v_mfma_f32_16x16x17f16",
        "explain xmx16.m4n16k16.f32.f16.f16.f32",
        "explain nonsense",
    ],
    "layout": [
        *(f"layout {SPARSE} --format {each}" for each in ("text", "json", "csv", "svg")),
        f"layout {SPARSE} --selector 1 --lane 5",
        f"layout {F16} --element A[3][7] --format svg",
        f"layout {F16} --element 99,0",
        f"layout {F16} --operand e",
        f"layout {FP4}",
        f"layout {MFMA} --all",
        "layout wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 --operand a",
        "layout wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16",
        "layout wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32",
    ],
    "check": [
        *(f"check . {flags}" for flags in ("", "--target T4", "--strict --format json")),
        "check k.ll --target gfx942 --llvm 21",
    ],
    "diff": [
        *(f"diff llvm22 truth --format {each}" for each in ("text", "json", "markdown")),
        "diff llvm21 llvm22",
        "diff llvm22 llvm23",
        "diff A100 H100",
        "diff gfx90a gfx942",
        "diff cuda12.4 cuda12.8 --target sm_90a",
        "diff H100 ptx8.0",
        "lint",
        "schema",
    ],
}


def digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


@pytest.mark.sweep
@pytest.mark.parametrize("group", RUNS)
def test_the_runs_give_what_they_gave(tmp_path, monkeypatch, group):
    lines = []
    for number, command in enumerate(RUNS[group]):
        folder = tmp_path / str(number)
        for name, text in INPUTS.items():
            written(folder / name, text)
        monkeypatch.chdir(folder)
        status, out, err = mmagen(*shlex.split(command))
        lines.append(f"{digest(f'{out}{err}'.encode())} {status} mmagen {command}")
        # A folder of lit tests is one line, so that this file stays short.
        parts = {}
        for name, data in contents(folder / "out").items():
            key = "/".join(name.split("/")[:2])
            parts[key] = parts.get(key, b"") + name.encode() + data
        lines += [f"{digest(data)}     {name}" for name, data in parts.items()]
    assert_golden(HERE / f"digests/{group}.txt", "\n".join([*lines, ""]))
