# An invented vendor, with versions of its own and a 128-bit register.
version: 1
isa: acme
vendor: Acme
dialect: ptx
triple: acme-unknown-unknown
lanes: 8
versions: {"1.0": {}, "1.9": {}, "1.10": {}}
targets:
  rocket1: {since: "1.0"}
  rocket2: {since: "1.9", extends: rocket1}
gpus: {rocket2: [Anvil]}
registers:
  b128: {bits: 128, llvm: v4i32, prefix: q}
---
family: boom
isa: acme
role: multiply
types: [inputs, sums]
geometries:
  - {shape: m8n8k16, inputs: [f16, s8], sums: [f32, s32]}
  - {shape: m16n16k16, inputs: f16, sums: f32}
rules:
  - {id: like-sums, require: inputs.float == sums.float, because: "{inputs} does not add up in {sums}"}
requirements:
  - {id: large, when: m == 16, targets: rocket2+, ptx: ">=1.10"}
operands:
  - {name: total, role: d, fragment: {rows: m, cols: n, type: sums}, updated: true}
  - {name: left, role: a, fragment: {rows: m, cols: k, type: inputs}}
  - {name: right, role: b, fragment: {rows: k, cols: n, type: inputs}}
layouts:
  - {id: rows, operands: [total, left], let: {run: elements * 8 / m}, row: lane + element // run * 8, col: element % run}
  - {id: columns, operands: right, row: element % k, col: lane + element // k * 8}
opcode: "boom.{shape}.{sums}.{inputs}"
