# What each multiply computes, bit for bit. A form and a chip that no rule fits are not known.
# The models are MMA-Sim 2.1.1 (arXiv 2511.10909) and sf-tensor/tcgen05, and the recordings are Khattak and Mikaitis's.
version: 1
execution: nvidia
let:
  plain_floats: a.float and not (satfinite or lut or ashift)
  dense_floats: plain_floats and not sparse
  wide_sum: c == f32 or d == f32
sparse_chunk: none if not sparse else 2 if a == tf32 else 8 if a in int4 or packed_fp4 else 4
scale_block: none if not scale else stored_k / scales if scales else 16 if scaling in [block16, 'scale_vec::4X'] else 32
arithmetic:
  - id: hopper-integers
    when: d == s32
    chips: sm_90
    method: integer
    saturate: satfinite or saturate
    evidence: &run run on an H100, and equal in every bit
  - id: integers
    when: d == s32 and a != s1z4m11 and not ashift
    method: integer
    saturate: satfinite or saturate
    evidence: read in the PTX manual, and not run

  - &f64
    id: hopper-f64
    when: a == f64
    chips: sm_90
    method: exact
    block: 1
    rounding: rounding if rounding else rn
    passes_nans: true
    evidence: *run
  - <<: *f64
    id: f64-to-nearest
    when: a == f64 and m == 8 and rounding in [none, rn]
    chips: [sm_80, sm_86, sm_87, sm_89, sm_100, sm_120]
    evidence: &model agrees with a model, not run
  - <<: *f64
    id: f64
    chips: [sm_80, sm_86, sm_87, sm_88, sm_89, sm_100, sm_101, sm_103, sm_107, sm_110, sm_120, sm_121]
    evidence: read in the PTX manual and the machine code, and not run

  # From Ampere on, f16 m8n8k4 is scalar code in f32.
  - &scalar
    id: hopper-scalar
    when: volta_shape
    chips: sm_90
    method: tree
    block: 1 if d == f32 else 2
    accumulator: f32
    c_last: d == f32
    evidence: *run
  - <<: *scalar
    id: scalar
    chips: [sm_80, sm_86, sm_87, sm_88, sm_89, sm_100, sm_101, sm_103, sm_107, sm_110, sm_120, sm_121]
    evidence: read in the machine code, and not run

  - &volta
    id: volta
    when: dense_floats
    chips: [sm_70, sm_72]
    method: aligned
    block: 4
    bits: 23
    floor: -19 if not wide_sum
    accumulator: f32 if wide_sum else f16
    rounding: rz if wide_sum else rn
    evidence: &recorded agrees with a model and with published recordings of this generation, not run
  - {<<: *volta, id: turing-as-volta, when: volta_shape, chips: sm_75, evidence: *model}
  - &turing
    <<: *volta
    id: turing
    chips: sm_75
    block: min(k, 128 / a.bits)
    bits: 24
    floor: -132 if wide_sum else -20
    c_as: f32 if wide_sum
    evidence: *model
  - {<<: *turing, id: ada-fp8, when: dense_floats and a in fp8, chips: sm_89, bits: 13, kept: 13 if wide_sum, evidence: *recorded}
  - {<<: *turing, id: ampere, chips: [sm_80, sm_86, sm_87, sm_89], evidence: *recorded}

  - &hopper
    <<: *turing
    id: hopper
    when: plain_floats and a not in fp8
    chips: sm_90
    block: 4 if family == wmma.mma and a == tf32 else stored_k
    bits: 25
    floor: -133 if wide_sum else -21
    evidence: *run
  - {<<: *hopper, id: hopper-fp8, when: warpgroup and a in fp8, bits: 13, kept: 13 if wide_sum}
  - &emulated-fp8  # two multiplies of f16, which take turns along K, and then an addition
    <<: *hopper
    id: hopper-emulated-fp8
    when: warp and a in fp8
    inputs: f16
    block: stored_k / 2
    deal: 2
    c_last: true
  - <<: *emulated-fp8
    id: blackwell-emulated-fp8
    when: warp and a in fp8 and not sparse
    chips: sm_100
    evidence: read in the machine code, and agrees with published recordings of a B200; not run

  - &fp4
    <<: *hopper
    id: blackwell-fp4
    when: dense_floats and packed_fp4
    chips: [sm_100, sm_120]
    group: 16
    bits: 35
    floor: -139
    evidence: *model
  - {<<: *hopper, id: blackwell, when: dense_floats, chips: [sm_100, sm_120], evidence: *model}
  - <<: *fp4
    id: sparse-tensor-fp4
    when: plain_floats and tensor and packed_fp4
    chips: sm_100
    evidence: &described the dense rule on the stored half of A, as the description of a model has it; not run
  - {<<: *hopper, id: sparse-tensor, when: plain_floats and tensor, chips: sm_100, evidence: *described}
