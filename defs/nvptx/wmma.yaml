version: 1
part: wmma
requirements:
  - {id: rectangular, when: m != n, ptx: ">=6.1"}
  - {id: integer, when: type.integer, targets: sm_72+, ptx: ">=6.3"}
  - {id: sub-byte, when: k >= 32, targets: sm_75+, ptx: ">=6.3"}
  - {id: bf16-tf32-f64, when: "type in [bf16, f64] or shape == m16n16k8",
     targets: sm_80+, ptx: ">=7.0"}
typed_registers: {f16: f16x2, bf16: [], tf32: [], f32: f32, s32: [s32, u32], int8: [s32, u32]}
let:  # how clang's builtins start
  builtin_start: >-
    'dmma' if type == f64 else 'bmma' if k == 128 else 'imma' if type.integer
    else 'mma_bf16' if type == bf16 else 'mma_tf32' if k == 8 else 'hmma'
no_layout: the PTX ISA leaves the layout of wmma fragments unspecified
spellings:
  - {id: unaligned, replace: .aligned, with: "", ptx: "<6.3", mandatory: true, llvm_modifier: aligned}
---
part: wmma-memory
axes:
  layout: [row, col]
  space: [generic, global, shared]
  stride: [false, true]
meanings: {moves: matrix, order: layout}
let:
  # No multiply has such an accumulator, so these forms get no intrinsic.
  undocumented: k >= 32 and type == f32
suffix: "[+{stride}]"
---
family: wmma.load
role: load
manual: PTX ISA 9.1, 9.7.14.4.3
uses: [memory, wmma, wmma-memory]
geometries:
  - {shape: [m16n16k16, m8n32k16, m32n8k16], matrix: [a, b], type: [f16, bf16, int8]}
  - {shape: [m16n16k16, m8n32k16, m32n8k16], matrix: c, type: [f16, f32, s32]}
  - {shape: m16n16k8, matrix: [a, b], type: tf32}
  - {shape: m16n16k8, matrix: c, type: f32}
  - {shape: m8n8k4, type: f64}
  - {shape: m8n8k32, matrix: [a, b], type: int4}
  - {shape: m8n8k128, matrix: [a, b], type: b1}
  - {shape: [m8n8k32, m8n8k128], matrix: c, type: [s32, f32]}
axes: {matrix: [a, b, c]}
let:
  rows: k if matrix == b else m
  cols: k if matrix == a else n
  # An f16 input fills eight registers whatever its size, so its elements repeat.
  copies: 512 / (rows * cols) if type == f16 and matrix != c else 1
rules:
  - id: sub-byte-layout
    require: type.bits >= 8 or layout == (row if matrix == a else col)
    because: "{type} is loaded along K: A as .row and B as .col"
operands:
  - {name: r, role: data, fragment: {rows: rows, cols: cols, type: type, copies: copies}, result: true}
  - {name: p, role: address, address: space}
  - {name: stride, register: b32, constants: any, when: stride}
fixed_words: 3
opcode: "wmma.load.{matrix}.sync.aligned.{layout}.{shape}[.{space if space != generic}].{type}"
llvm:
  when: not undocumented
  name: "llvm.nvvm.wmma.{shape}.load.{matrix}.{layout}[.{stride}].{type}"
  record: "int_nvvm_wmma_{shape}_load_{matrix}_{type}_{layout}[_{stride}]"
  properties: [IntrWillReturn, IntrReadMem, IntrArgMemOnly, IntrNoCallback]
  spacing: {r: " \t"}
builtin:
  when: stride and space == generic and not undocumented
  name: "__{builtin_start}_{shape}_ld_{matrix}[_{type if (k == 16 and type.float if matrix == c else not type.float)}]"
  arguments: [dst, src, ldm]
  constants: {column_major: "index(layout, [row, col])"}
---
family: wmma.store
role: store
manual: PTX ISA 9.1, 9.7.14.4.4
uses: [memory, wmma, wmma-memory]
geometries:
  - {shape: [m16n16k16, m8n32k16, m32n8k16], type: [f16, f32, s32]}
  - {shape: m16n16k8, type: f32}
  - {shape: m8n8k4, type: f64}
  - {shape: [m8n8k32, m8n8k128], type: [s32, f32]}
axes:
  matrix: [d]
operands:
  - {name: p, role: address, address: space}
  - {name: r, role: data, fragment: {rows: m, cols: n, type: type}}
  - {name: stride, register: b32, constants: any, when: stride}
fixed_words: 3
opcode: "wmma.store.{matrix}.sync.aligned.{layout}.{shape}[.{space if space != generic}].{type}"
llvm:
  when: not undocumented
  name: "llvm.nvvm.wmma.{shape}.store.d.{layout}[.{stride}].{type}"
  record: "int_nvvm_wmma_{shape}_store_d_{type}_{layout}[_{stride}]"
  properties: [IntrWriteMem, IntrArgMemOnly, IntrNoCallback]
  spacing: {p: " \t", r: ""}
builtin:
  when: stride and space == generic and not undocumented
  name: "__{'mma' if k == 8 else builtin_start}_{shape}_st_c_{'i32' if type == s32 else type}"
  arguments: [dst, src, ldm]
  constants: {column_major: "index(layout, [row, col])"}
---
family: wmma.mma
manual: PTX ISA 9.1, 9.7.14.4.5
uses: [multiply, modes, wmma]
geometries:
  - {shape: [m16n16k16, m8n32k16, m32n8k16], a: f16, b: f16, c: [f16, f32], d: [f16, f32]}
  - {shape: [m16n16k16, m8n32k16, m32n8k16], a: bf16, b: bf16, c: f32, d: f32}
  - {shape: [m16n16k16, m8n32k16, m32n8k16], a: int8, b: int8, c: s32, d: s32}
  - {shape: m16n16k8, a: tf32, b: tf32, c: f32, d: f32}
  - {shape: m8n8k4, a: f64, b: f64, c: f64, d: f64}
  - {shape: m8n8k32, a: int4, b: int4, c: s32, d: s32}
  - {shape: m8n8k128, a: b1, b: b1, c: s32, d: s32}
axes:
  satfinite: [false, true]
let:
  type: a
  portable: not satfinite and not rounding
  a_copies: 512 / (m * k) if a == f16 else 1  # as wmma.load fills them
  b_copies: 512 / (k * n) if a == f16 else 1
rules:
  - id: same-inputs
    require: a == b
    because: "wmma needs one type for A and B, not {a} and {b}"
  - id: sub-byte-layout
    require: a.bits >= 8 or (alayout == row and blayout == col)
    because: "{a} inputs need .row.col"
  - id: satfinite-needs-integers-or-f16
    require: not satfinite or a.integer or a == f16
    because: ".satfinite does not apply to {a} inputs"
loopholes:
  - id: large-f64
    when: a == f64 and b == a and c == a and d == a and m == 16 and n == 16
    because: "ptxas lets f64 {shape} through, but generates no multiply for it"
requirements:
  - {id: float-satfinite, when: satfinite and a == f16, ptx: "<6.5"}
# ptxas splits a 256-element D into tiles, and writes each straight into its registers. An f32 C
# with an f16 D is safe, as the conversion comes last. Run on an H100; elsewhere, read in the
# machine code. `a_used` and `b_used` leave out the copies in an f16 fragment, which nothing reads.
overlaps:
  - id: halves
    when: m * n == 256 and d.bits >= c.bits
    targets: sm_75+
    let: &used {a_used: "max(1, m * k * a.bits // 1024)", b_used: "max(1, k * n * a.bits // 1024)"}
    written: {d: 2 * register // registers}
    read:
      a: (2 * register // a_used if m > n else 1) if register < a_used
      b: (1 if m > n else 2 * register // b_used) if register < b_used
      c: 2 * register // registers if c == d
    because: "ptxas writes the first half of D before it reads the inputs of the second"
  - &second-half-of-k
    id: tf32-steps
    when: a == tf32
    let: *used
    written: {d: 0}
    read:
      a: register * (4 if m > n else 2) // a_used % 2 if register < a_used
      b: register * (2 if m > n else 4) // b_used % 2 if register < b_used
    because: "ptxas writes D before it reads the second half of K"
  - <<: *second-half-of-k
    id: turing-f16-steps
    when: a == f16 and d.bits >= c.bits
    targets: sm_75
  - id: turing-quarters
    when: m * n == 256 and a in int8
    targets: [sm_72, sm_75]
    let: *used
    written: {d: register // 2}
    read: {a: register + 4 - a_used, b: (register + 1) * 4 // b_used - 1, c: register // 2}
    because: "ptxas writes each quarter of D before it reads the inputs of the next"
fixed_words: 2
opcode: "wmma.mma[.{bitop}.popc].sync.aligned.{alayout}.{blayout}.{shape}[.{rounding}]\
  .{d}[.{a if a != f16}][.{b if a != f16}].{c}[.{satfinite}]"
llvm:
  name: "llvm.nvvm.wmma.{shape}.mma[.{bitop}.popc].{alayout}.{blayout}[.{rounding}].{signature}[.{satfinite}]"
builtin:
  when: not rounding
  name: "__{builtin_start}_{shape}_mma[_{bitop}_popc]_{d if a.float else a}{c if a == f16}"
  arguments: [d, a, b, c]
  constants:
    layout: 2 * index(alayout, [row, col]) + index(blayout, [row, col])
    satf: none if a == b1 else 1 if satfinite else 0
