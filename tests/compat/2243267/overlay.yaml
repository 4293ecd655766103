# It uses each kind of document and of edit that definitions of version 1 had at this release.
version: 1
types:
  s2: {bits: 2, encoding: signed}
sets:
  tiny: [s2, int4]
---
isa: ptx
versions:
  "99.0": {cuda: "99.0"}
targets:
  sm_990: {since: "99.0", extends: sm_121}
gpus:
  sm_990: [Z1]
---
family: mma
geometries:
  - {shape: m16n8k128, a: s2, b: s2, c: s32, d: s32}
requirements:
  - {id: two-bit, when: a == s2, targets: sm_990+, ptx: ">=99.0"}
---
family: stmatrix
remove:
  requirements: byte-tiles
replace:
  requirements:
    - {id: stmatrix, targets: sm_990+}
---
part: acme-modes
axes:
  exact: [false, true]
rules:
  - {id: exact-needs-f32, require: not exact or d == f32, because: "{d} has no .exact"}
---
family: acme
uses: [multiply, fragments, acme-modes]
geometries:
  - {shape: m16n8k16, a: f16, b: f16, c: f32, d: [f16, f32]}
requirements:
  - {id: acme, targets: sm_990}
spellings:
  - {id: short, replace: .aligned, with: ""}
opcode: "acme.sync.aligned.{shape}[.{exact}].{d}"
llvm:
  name: "llvm.nvvm.acme.{shape}[.{exact}].{d}"
  convergent_instruction: true
---
release: 99
like: 22
lacks:
  - {id: acme, when: family == acme}
