version: 1
part: tiles
axes:
  tiles: [1, 2, 4]
  trans: [false, true]
  space: [generic, shared]
rules:
  - id: tall-tiles-are-transposed
    require: trans or m == 8
    because: "{shape} needs .trans"
requirements:
  - {id: byte-tiles, when: type.bits == 8 and not type.integer, targets: blackwell_specific, ptx: ">=8.6"}
let: {lines: n if trans else m}  # of a tile in memory, which is how the layouts index it
layouts:
  - id: tile
    when: not trans
    operands: r
    row: lane // 4
    col: element % per_register + lane % 4 * per_register
    block: register
  - id: transposed-tile
    when: trans
    operands: r
    matrix: {rows: lines, cols: m}
    let: {run: lines / 4, size: elements / tiles}
    row: element % run + lane % 4 * run
    col: lane // 4 + element % size // run * 8
    block: element // size
  - id: row-addresses
    operands: p
    matrix: {rows: lines, cols: 1, matrices: tiles}
    used: lane < lines * tiles
    row: lane % lines
    col: 0
    block: lane // lines
---
family: ldmatrix
role: load
manual: PTX ISA 9.1, 9.7.14.5.15; .s8.s4 in the release notes of 9.4
uses: [memory, tiles]
geometries:
  - {shape: m8n8, type: b16}
  - {shape: m16n16, type: [b8, unpacked]}
  - {shape: m8n16, type: [unpacked, s8.s4]}
rules:
  - {id: wide-tiles-are-not-transposed, require: not trans or shape != m8n16,
     because: "{shape} has no .trans"}
  - id: four-registers-at-most
    require: tiles * m * n * type.bits <= 4 * 1024
    because: "{tiles} tiles of {shape} do not fit in four registers"
requirements:
  - {id: ldmatrix, targets: sm_75+, ptx: ">=6.5"}
  - {id: widen-s4, when: type == s8.s4, targets: [sm_90a, blackwell_specific], ptx: ">=9.4"}
operands:
  - {name: r, role: data, fragment: {rows: m, cols: n, type: type, matrices: tiles}, result: true}
  - {name: p, role: address, address: space}
opcode: "ldmatrix.sync.aligned.{shape}.x{tiles}[.{trans}][.{space if space != generic}].{type}"
llvm:
  name: "llvm.nvvm.ldmatrix.sync.aligned.{shape}.x{tiles}[.{trans}].{type}"
  properties: [IntrReadMem, IntrArgMemOnly, IntrNoCallback, IntrConvergent]
---
family: stmatrix
role: store
manual: PTX ISA 9.1, 9.7.14.5.16
uses: [memory, tiles]
geometries:
  - {shape: m8n8, type: b16}
  - {shape: m16n8, type: b8}
requirements: [{id: stmatrix, targets: sm_90+, ptx: ">=7.8"}]
operands:
  - {name: p, role: address, address: space}
  - {name: r, role: data, fragment: {rows: m, cols: n, type: type, matrices: tiles}}
opcode: "stmatrix.sync.aligned.{shape}.x{tiles}[.{trans}][.{space if space != generic}].{type}"
llvm:
  name: "llvm.nvvm.stmatrix.sync.aligned.{shape}.x{tiles}[.{trans}].{type}"
  properties: [IntrWriteMem, IntrArgMemOnly, IntrNoCallback, IntrConvergent]
---
family: movmatrix
role: transpose
manual: PTX ISA 9.1, 9.7.14.5.17
isa: ptx
types: [type]
geometries:
  - {shape: m8n8, type: b16}
meanings: {element_type: type}
requirements:
  - {id: movmatrix, targets: sm_75+, ptx: ">=7.8"}
operands:
  - {name: d, register: b32, result: true}
  - {name: a, register: b32}
layouts:  # both index the matrix that a holds
  - {id: a, operands: a, matrix: &tile {rows: m, cols: n, bits: 16}, row: lane // 4, col: element + lane % 4 * 2}
  - {id: d, operands: d, matrix: *tile, row: element + lane % 4 * 2, col: lane // 4}
opcode: "movmatrix.sync.aligned.{shape}.trans.{type}"
llvm:
  name: "llvm.nvvm.movmatrix.sync.aligned.{shape}.trans.{type}"
  properties: [IntrNoMem, IntrNoCallback, IntrConvergent]
  convergent_instruction: true
  spacing: {d: " \t"}
