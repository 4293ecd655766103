# Between a dense vector and its structured sparse form, within one thread's registers.
version: 1
part: compression
isa: ptx
role: other
axes:
  element_bits: [8, 16]
  index_bits: [2, 4]
  repeat: [1, 2, 4, 8, 16, 32, 64]
requirements:
  - {id: compression, targets: sm_107a, ptx: ">=9.4"}
---
family: spcompress
manual: PTX ISA 9.4, 9.7.10.30
uses: [compression]
let:
  indexes: (repeat * index_bits + element_bits - 1) // element_bits  # registers of them
operands:
  - {name: mdata, register: b32, count: indexes, braces: always, result: true}
  - {name: cdata, register: b32, count: repeat, braces: always, result: true}
  - {name: data, role: other, register: b32, count: 2 * repeat, braces: always}
  - {name: spdesc, register: b32, constants: any}
overlaps:
  - id: undefined
    written: {mdata: 0, cdata: 0}
    read: {data: 1}
    because: "the manual leaves it undefined what happens if two of its vectors share a register"
opcode: "spcompress.b{element_bits}.b{index_bits}.sp::2:4.x{repeat}"
---
family: spdecompress
manual: PTX ISA 9.4, 9.7.10.31
uses: [compression]
axes:
  kept: [1, 2, 4]  # of each group of elements
  group: [2, 4, 8, 16]
let:
  dense_bits: group * element_bits * repeat
  dense: (dense_bits + 31) // 32  # these three count registers
  indexes: (kept * index_bits * repeat + 31) // 32
  compressed: (kept * element_bits * repeat + 31) // 32
rules:
  - {id: sparse, require: kept < group, because: "it cannot keep {kept} of {group} elements"}
  - id: group-in-one-register
    require: kept * element_bits <= 32
    because: "{kept} elements of {element_bits} bits do not fit in one register"
  - id: index-reaches
    require: group <= pow(2, index_bits)
    because: "an index of {index_bits} bits cannot reach {group} elements"
  - id: dense-size
    require: dense_bits >= 32 and dense_bits <= 4096
    because: "the result would have {dense_bits} bits, and must have 32 to 4096"
  # The manual's limit of 253 registers in all follows from these.
operands:
  - {name: data, role: other, register: b32, count: dense, braces: always, result: true}
  - {name: mdata, register: b32, count: indexes, braces: always}
  - {name: cdata, register: b32, count: compressed, braces: always}
overlaps:
  - id: undefined
    written: {data: 0}
    read: {mdata: 1, cdata: 1}
    because: "the manual leaves it undefined what happens if two of its vectors share a register"
opcode: "spdecompress.b{element_bits}.b{index_bits}.sp::{kept}:{group}.x{repeat}"
