version: 1
part: block-scale  # D = (A * scale_A) * (B * scale_B) + C (PTX ISA 9.7.14.3)
types: [scale]
axes:
  kind: [mxf8f6f4, mxf4, mxf4nvf4]
  scale_vec: [none, 1, 2, 4]  # scale factors in a row of A
meanings: {scale_type: scale, type_class: kind}
let:
  width: 8 if kind == mxf8f6f4 else 4
  scales: scale_vec if scale_vec else 1 if kind == mxf8f6f4 else 2
  byte_ids: range(0, 4, scales)
rules:
  - id: mxf8f6f4-vector
    require: kind != mxf8f6f4 or scale_vec in [none, 1]
    because: ".kind::mxf8f6f4 takes .scale_vec::1X, not {scale_vec}X"
  - id: mxf4-vector
    require: kind != mxf4 or scale_vec in [none, 2]
    because: ".kind::mxf4 takes .scale_vec::2X, not {scale_vec}X"
  - id: mxf4nvf4-vector
    require: kind != mxf4nvf4 or scale_vec in [2, 4]
    because: ".kind::mxf4nvf4 needs .scale_vec::2X or .scale_vec::4X"
  - id: ue4m3-needs-4x
    require: scale != ue4m3 or (kind == mxf4nvf4 and scale_vec == 4)
    because: "ue4m3 scales need .kind::mxf4nvf4 with .scale_vec::4X"
requirements:
  - {id: block-scale, targets: sm_120f+, ptx: ">=8.7"}
  - {id: 4x-ue8m0, when: scale_vec == 4 and scale == ue8m0, ptx: ">=9.1"}
operands:
  - {name: scale_a, register: b32, braces: optional}
  # The byte and the thread that supply the scale.
  - {name: ids_a, register: b16, count: 2, constants: [byte_ids, range(2)]}
  - {name: scale_b, register: b32, braces: optional}
  - {name: ids_b, register: b16, count: 2, constants: [byte_ids, range(4)]}
llvm: {spacing: {ids_a: " ", ids_b: " "}}
---
family: mma.block_scale
manual: PTX ISA 9.1, 9.7.14.5.14
uses: [multiply, block-scale, fragments, scale-factors]
geometries:
  - {shape: m16n8k32, kind: mxf8f6f4, a: f8f6f4, b: f8f6f4, c: f32, d: f32, scale: ue8m0}
  - {shape: m16n8k64, kind: [mxf4, mxf4nvf4], a: e2m1, b: e2m1, c: f32, d: f32, scale: [ue8m0, ue4m3]}
opcode: "mma.sync.aligned.{shape}.row.col.kind::{kind}.block_scale[.scale_vec::{scale_vec}X]\
  .{d}.{a}.{b}.{c}.{scale}"
llvm:
  name: "llvm.nvvm.mma.block.scale.{shape}.row.col.{kind}[.scale.{scale_vec}x].{signature}.{scale}"
  spacing: {d: " \n\t\t"}
---
family: mma.sp.block_scale
manual: PTX ISA 9.1, 9.7.14.6.3
uses: [multiply, sparse, block-scale, fragments, metadata, scale-factors]
geometries:
  - {shape: m16n8k64, kind: mxf8f6f4, a: f8f6f4, b: f8f6f4, c: f32, d: f32, scale: ue8m0}
  - {shape: m16n8k128, kind: [mxf4, mxf4nvf4], a: e2m1, b: e2m1, c: f32, d: f32, scale: [ue8m0, ue4m3]}
axes:
  ordered: [false, true]
rules:
  - id: block-scale-needs-ordered
    require: ordered
    because: "block scaling needs mma.sp::ordered_metadata"
requirements:
  - {id: sparse-fp4, when: kind != mxf8f6f4, targets: [sm_120a, sm_121a]}
opcode: "mma.sp{'::ordered_metadata' if ordered}.sync.aligned.{shape}.row.col.kind::{kind}.block_scale\
  [.scale_vec::{scale_vec}X].{d}.{a}.{b}.{c}.{scale}"
llvm:
  name: "llvm.nvvm.mma.sp.ordered.metadata.block.scale.{shape}.row.col.{kind}[.scale.{scale_vec}x]\
    .{signature}.{scale}"
