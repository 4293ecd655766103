version: 1
family: mma.sp
manual: PTX ISA 9.1, 9.7.14.6.3
uses: [multiply, saturation, narrow-floats, emulated-fp8, sparse, fragments, metadata]
geometries:
  - {shape: [m16n8k16, m16n8k32], a: f16, b: f16, c: [f16, f32], d: [f16, f32]}
  - {shape: [m16n8k16, m16n8k32], a: bf16, b: bf16, c: f32, d: f32}
  - {shape: [m16n8k8, m16n8k16], a: tf32, b: tf32, c: f32, d: f32}
  - {shape: m16n8k64, a: f8f6f4, b: f8f6f4, c: [f16, f32], d: [f16, f32]}
  - {shape: [m16n8k32, m16n8k64], a: int8, b: int8, c: s32, d: s32}
  - {shape: [m16n8k64, m16n8k128], a: int4, b: int4, c: s32, d: s32}
axes:
  ordered: [false, true]
let:
  narrow_into_f16: a in f8f6f4 and c == f16
  undocumented: narrow_into_f16 and not kind
rules:
  - id: result-type
    require: d == c
    because: "D must have C's type, {c}, not {d}"
  - id: kind-needs-ordered
    require: ordered or not kind
    because: ".kind::f8f6f4 needs mma.sp::ordered_metadata"
  - id: f16-accumulator-needs-ordered
    require: ordered or not narrow_into_f16
    because: "{a} inputs with an f16 accumulator need mma.sp::ordered_metadata"
requirements:
  - {id: sparse, targets: sm_80+, ptx: ">=7.1"}
  - {id: ordered-metadata, when: ordered, ptx: ">=8.5"}
  - {id: f16-accumulator, when: narrow_into_f16, targets: sm_120f+, ptx: ">=8.7"}
opcode: "mma.sp{'::ordered_metadata' if ordered}.sync.aligned.{shape}.row.col[.kind::{kind}]\
  [.{satfinite}].{d}.{a}.{b}.{c}"
llvm:
  name: "llvm.nvvm.mma.sp{'.ordered.metadata' if ordered}.{shape}.row.col[.kind.{kind}]\
    [.{satfinite}].{signature}"
