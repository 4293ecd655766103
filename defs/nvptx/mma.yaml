version: 1
family: mma
manual: PTX ISA 9.1, 9.7.14.5.14
uses: [multiply, modes, saturation, narrow-floats, emulated-fp8, fragments, volta-fragments]
geometries:
  - {shape: [m8n8k4, m16n8k8, m16n8k16], a: f16, b: f16, c: [f16, f32], d: [f16, f32]}
  - {shape: [m16n8k8, m16n8k16], a: bf16, b: bf16, c: f32, d: f32}
  - {shape: [m16n8k4, m16n8k8], a: tf32, b: tf32, c: f32, d: f32}
  - {shape: [m8n8k4, m16n8k4, m16n8k8, m16n8k16], a: f64, b: f64, c: f64, d: f64}
  - {shape: m16n8k16, a: fp8, b: fp8, c: [f16, f32], d: [f16, f32]}
  - {shape: m16n8k32, a: f8f6f4, b: f8f6f4, c: [f16, f32], d: [f16, f32]}
  - {shape: [m8n8k16, m16n8k16, m16n8k32], a: int8, b: int8, c: s32, d: s32}
  - {shape: [m8n8k32, m16n8k32, m16n8k64], a: int4, b: int4, c: s32, d: s32}
  - {shape: [m8n8k128, m16n8k128, m16n8k256], a: b1, b: b1, c: s32, d: s32}
let:
  volta: shape == m8n8k4 and a == f16
  products: 4 if volta else 1
  undocumented: kind and k == 16
rules:
  - id: row-col
    require: volta or (alayout == row and blayout == col)
    because: "only f16 m8n8k4 has a choice of layouts; {a} {shape} needs .row.col"
  - id: result-type
    require: d == c or (volta and d == f32)
    because: "D must have C's type, {c}{', or f32' if volta and c != f32}, not {d}"
loopholes:
  - id: volta-shape
    when: shape == m8n8k4 and a in [bf16, tf32] and d == f32
    because: "ptxas may let {a} m8n8k4 through, but generates no multiply for it"
requirements:
  - {id: mma, ptx: ">=6.4"}
  - {id: turing-shapes, when: shape != m8n8k4, targets: sm_75+, ptx: ">=6.5"}
  - id: ampere-shapes
    when: a == f64 or (m == 16 and not (k == 8 and a == f16))
    targets: sm_80+
    ptx: ">=7.0"
  - {id: single-bit, when: a == b1, ptx: ">=7.0"}
  - {id: large-f64, when: a == f64 and m == 16, targets: sm_90+, ptx: ">=7.8"}
  - {id: fp8-k16-or-f16, when: a in f8f6f4 and (k == 16 or c == f16), ptx: ">=8.7"}
spellings:  # ptxas takes these on 4-bit integers, and ignores them
  - {id: idle-xor, when: a in int4 and not satfinite, with: .xor.popc}
  - {id: idle-and, when: a in int4 and not satfinite, with: .and.popc}
opcode: "mma.sync.aligned.{shape}.{alayout}.{blayout}[.kind::{kind}][.{rounding}][.{satfinite}]\
  .{d}.{a}.{b}.{c}[.{bitop}.popc]"
llvm:
  name: "llvm.nvvm.mma[.{bitop}.popc].{shape}.{alayout}.{blayout}[.kind.{kind}][.{rounding}]\
    [.{satfinite}].{signature}"
