# What several families have in common. A family takes a part in with `uses`.
version: 1
part: multiply  # D = A * B + C
isa: ptx
role: multiply
types: [a, b, c, d]
let:
  width: a.bits  # of an element of A or B in its register
  stored_k: k
  a_copies: 1
  b_copies: 1
  products: 1
  # The types that end an intrinsic's name.
  signature: >-
    [d, c] if a == f16 else [d, a, b, c] if a in f8f6f4 else [a] if a == b else [a, b]
operands:
  - name: d
    fragment: {rows: m, cols: n, type: d, matrices: products}
    result: true
  - name: a
    fragment: {rows: m, cols: stored_k, type: a, bits: width, matrices: products, copies: a_copies}
  - name: b
    fragment: {rows: k, cols: n, type: b, bits: width, matrices: products, copies: b_copies}
  - name: c
    fragment: {rows: m, cols: n, type: c, matrices: products}
llvm:
  properties: [IntrNoMem, IntrNoCallback]
  convergent_instruction: true  # and so is the intrinsic
  spacing: {each: "\n\t\t"}
---
part: saturation
axes:
  satfinite: [false, true]
rules:
  - id: satfinite-needs-integers
    require: not satfinite or a.integer
    because: ".satfinite clamps integer results, and {a} is not an integer type"
---
part: modes  # of the dense multiplies
axes:
  alayout: [row, col]
  blayout: [col, row]
  rounding: [none, rn, rz, rm, rp]
  bitop: [none, xor, and]
meanings: {a_order: alayout, b_order: blayout, bit_operation: bitop}
rules:
  - id: rounding-needs-f64
    require: not rounding or a == f64
    because: "only f64 takes a rounding mode such as .{rounding}"
  - id: b1-needs-bitop
    require: bitop or a != b1
    because: "b1 inputs need .xor.popc or .and.popc"
  - id: bitop-needs-b1
    require: not bitop or a == b1
    because: ".{bitop}.popc works on b1 inputs, not on {a}"
requirements:
  - {id: and-popc, when: bitop == 'and', targets: sm_80+, ptx: ">=7.1"}
typed_registers: {f16: f16x2, bf16: [], tf32: [], f32: f32, s32: [s32, u32]}
---
part: narrow-floats  # FP8, FP6 and FP4 without block scaling
axes:
  kind: [none, f8f6f4]
meanings: {type_class: kind}
let:
  width: 8 if a in f8f6f4 else a.bits  # FP6 and FP4 are padded to a byte
  below_fp8: a in f8f6f4 and (a not in fp8 or b not in fp8)
rules:
  - id: kind-needs-narrow-floats
    require: not kind or a in f8f6f4
    because: ".kind::f8f6f4 takes FP8, FP6 and FP4 inputs, not {a}"
  - id: fp6-fp4-need-kind
    require: kind or not below_fp8
    because: "FP6 and FP4 inputs need .kind::f8f6f4"
requirements:
  - {id: fp8, when: a in f8f6f4, targets: sm_89+, ptx: ">=8.4"}
  - {id: kind, when: kind, targets: blackwell_specific, ptx: ">=8.6"}
  - {id: fp6-fp4, when: below_fp8, targets: sm_120f+, ptx: ">=8.7"}
---
part: emulated-fp8  # run on an H100 with ptxas 12.4 to 13.5; elsewhere, read in the machine code
overlaps:
  - id: emulated-fp8
    when: a in fp8
    targets: [sm_90, sm_90a, sm_100, sm_101, sm_103, sm_107, sm_110, tensor_memory]
    written: {d: register}
    read: {c: register}
    because: "ptxas multiplies FP8 as f16 and then adds C one register at a time"
  - id: emulated-fp8-in-place
    when: a in fp8 and c == f32
    targets: [sm_90, sm_90a]
    ptx: "==8.4"
    cuda: "12.4"
    written: {d: 0}
    read: {c: 1}
    because: "it writes all of D before it adds C, so even accumulating in place is wrong"
---
part: sparse  # half of A is stored, and metadata says which half (PTX ISA 9.7.14.6.1)
let:
  stored_k: k / 2
operands:
  - {name: metadata, register: b32, braces: optional}
  - {name: selector, immediate: range(4 / sharers)}  # picks the lanes whose metadata counts
---
part: memory
isa: ptx
types: [type]
llvm: {convergent_instruction: true}
spellings:
  - {id: shared-cta, replace: .shared, with: ".shared::cta", ptx: ">=7.8"}
