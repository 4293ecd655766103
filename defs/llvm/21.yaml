# LLVM 21 is LLVM 22 less these forms, and with these faults besides. Measured on 21.1.
version: 1
release: 21
like: 22
ptx: "<=8.8"
lacks:
  - {id: sparse-and-block-scale, when: "family in [mma.sp, mma.block_scale, mma.sp.block_scale]"}
  - {id: narrow-floats, when: family == mma and a in f8f6f4}
  - {id: large-f64, when: family == mma and a == f64 and m == 16}
  - {id: stmatrix, when: family == stmatrix}
  - {id: tensor-multiply, when: "family in [tcgen05.mma, tcgen05.mma.block_scale, tcgen05.mma.ws]"}
  - {id: gfx1250, when: "family in [wmma.gfx1250, wmma.gfx1250.narrow, swmmac.gfx1250]"}
  - {id: gfx1251, targets: gfx1251/w32}
faults:
  - id: byte-tiles-refused-on-families
    when: family == ldmatrix and type != b16
    targets: [sm_100a, sm_101a, sm_103a, sm_120a, sm_121a]
    because: "refuses it on the f targets, which have it"
  - id: ldmatrix-not-convergent
    when: family == ldmatrix
    drops: IntrConvergent
    because: >-
      does not mark it convergent, so opt may move it into a divergent branch, where it gives wrong
      numbers; to prevent that, put the attribute 'convergent' on each call
  - id: mixed-accumulators
    when: family == mma and shape == m16n8k16 and a == f16 and c != d
    admits: result-type
    because: "has an intrinsic for it, which ptxas refuses"
  - id: tensor-memory-refused-on-families
    when: (cta_group and not kind) or family in [tcgen05.fence, tcgen05.wait]
    targets: [sm_100a, sm_101a]
    because: "refuses it on every target but sm_100a and sm_101a"
  - id: tensor-transfer-ungated
    when: family in [tcgen05.ld, tcgen05.st]
    ignores: tcgen05
    because: "emits it on any target and in any version"
attributes: {ArgInfo: ""}  # it has no such class
