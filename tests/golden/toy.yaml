# An invented family with two forms. toy/ holds all that mmagen generates from it.
version: 1
family: toy
isa: ptx
types: [a]
geometries:
  - {shape: m8n8, a: [f16, e4m3]}
axes:
  fast: [false, true]
rules:
  - id: fast-needs-f16
    require: fast == (a == f16)
    because: "only f16 has .fast, and always does"
requirements:
  - {id: toy, targets: sm_80+, ptx: ">=7.1"}
  - {id: toy-fp8, when: a == e4m3, targets: sm_90a, ptx: ">=8.0"}
operands:
  - {name: d, fragment: {rows: m, cols: n, type: a, bits: 32}, result: true}
  - {name: x, register: b32}
  - {name: mode, immediate: range(2)}
opcode: "toy.sync.aligned.{shape}[.{fast}].{a}"
llvm:
  name: "llvm.nvvm.toy.{shape}[.{fast}].{a}"
  properties: [IntrNoMem, IntrConvergent]
