# What LLVM 22 ships, as differences from the catalog. Measured on 22.1.8.
version: 1
release: 22
isa: ptx
ptx: "<=9.0"
lacks:
  - {id: f64-rounding, when: family == mma and rounding}
  - {id: k16-kind, when: family == mma and kind and k == 16}
  - {id: sparse-fp8-f16, when: family == mma.sp and narrow_into_f16 and not kind}
  - {id: 4x-ue8m0, when: scale_vec == 4 and scale == ue8m0}
  - {id: movmatrix, when: family == movmatrix}
  - {id: widen-s4, when: type == s8.s4}
faults:
  - id: float-satfinite-kept
    when: family == wmma.mma and satfinite and a == f16
    ignores: float-satfinite
    because: "emits floating-point .satfinite after PTX 6.5 removed it"
  - id: bf16-tf32-on-turing
    when: family == mma and shape == m16n8k8 and a in [bf16, tf32]
    ignores: ampere-shapes
    because: "emits it on sm_75, but it needs sm_80"
  - id: fp8-f16-too-early
    when: family == mma and k == 32 and a in fp8 and c == f16 and not kind
    ignores: fp8-k16-or-f16
    because: "emits it from PTX 8.4, but it needs 8.7"
  - id: sparse-fp4-on-family
    when: family == mma.sp.block_scale and kind != mxf8f6f4
    ignores: sparse-fp4
    because: "emits it on sm_120f and sm_121f, but it needs sm_120a or sm_121a"
  - id: xor-popc-refused-on-turing
    when: family == mma and shape == m8n8k128 and bitop == xor
    targets: sm_80+
    because: "refuses it on sm_75, which has it from PTX 7.0"
  - id: kind-refused-before-sm120
    when: family in [mma, mma.sp] and kind and not below_fp8 and not narrow_into_f16
    targets: sm_120f+
    ptx: ">=8.7"
    because: "refuses it on the a and f targets of sm_100 to sm_110, which have it"
  - id: sparse-block-size-too-early
    when: family == tcgen05.mma.block_scale and sparse and kind != mxf8f6f4 and scaling
    ignores: block-size
    because: "emits .block16 and .block32 on sparse FP4 before PTX 8.8"
  - id: not-convergent
    when: family in [mma, mma.sp, mma.block_scale, mma.sp.block_scale, wmma.mma, wmma.load, wmma.store]
    drops: IntrConvergent
    because: >-
      does not mark it convergent, so opt may move it into a divergent branch, where it gives wrong
      numbers; to prevent that, put the attribute 'convergent' on each call
  - id: instruction-not-convergent
    when: family in [wmma.load, wmma.store, ldmatrix, stmatrix]
    drops: isConvergent
    because: "does not mark the machine instruction convergent, so llc is free to move or copy it"
  - id: results-overlap-inputs
    drops: earlyclobber
    because: >-
      may give a result the register of an input, which ptxas turns into wrong numbers; call the
      function in wrappers.ll instead, or run 'mmagen check' on the PTX
# C++ conditions on the subtarget. `sm` is 90 for sm_90a, whose `full` is 903.
predicates:
  sm_at_least: "Subtarget->getSmVersion() >= {sm}"
  sm_is: "Subtarget->getFullSmVersion() == {full}"
  ptx_at_least: "Subtarget->getPTXVersion() >= {ptx}"
  ptx_at_most: "Subtarget->getPTXVersion() <= {ptx}"
# What LLVM's own matrix tables define. `splice` refuses to remove anything else. The first list is
# from IntrinsicsNVVM.td. The second is from the NVPTXIntrinsics.td of 21.1 and of a tree after 22.
hand_written: [
  WMMA_REGS, WMMA_NAME, WMMA_NAME_LDST, MMA_SIGNATURE, MMA_NAME, MMA_BLOCK_SCALE_NAME, MMA_SP_NAME,
  MMA_SP_BLOCK_SCALE_NAME, LDMATRIX_NAME, STMATRIX_NAME, MMA_OPS, MMA_LDST_OPS, LDMATRIX_OPS,
  STMATRIX_OPS, NVVM_MMA_OPS, NVVM_MMA_B1OPS, NVVM_WMMA_LDST_SUPPORTED, NVVM_WMMA_SUPPORTED,
  NVVM_MMA_SUPPORTED, NVVM_MMA_BLOCK_SCALE_SUPPORTED, NVVM_MMA_SP_SUPPORTED,
  NVVM_MMA_SP_BLOCK_SCALE_SUPPORTED, NVVM_LDMATRIX_SUPPORTED, NVVM_STMATRIX_SUPPORTED, NVVM_WMMA_LD,
  NVVM_WMMA_ST, NVVM_MMA, NVVM_MMA_BLOCK_SCALE, NVVM_MMA_SP, NVVM_MMA_SP_BLOCK_SCALE, NVVM_LDMATRIX,
  NVVM_STMATRIX,

  WMMA_REGINFO, WMMA_INSTR, WMMA_LOAD, WMMA_STORE_D, MMA_LDSTs, MMA_OP_PREDICATES, WMMA_MMA, WMMAs,
  MMA, MMAs, MMA_BLOCK_SCALE, MMA_BLOCK_SCALEs, MMA_SP, MMA_SPs, MMA_SP_BLOCK_SCALE,
  MMA_SP_BLOCK_SCALEs, LDMATRIX, LDMATRIXs, STMATRIX, STMATRIXs, MMA_PAT]
