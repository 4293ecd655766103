# How fast the multiplies of an H100 are. `mmagen verify gpu --time` holds these figures against one.
version: 1
execution: nvidia
let:
  work: m * n * k * blocks
  long: stored_k * a.bits == 256  # a row of A has 32 bytes, and not 16
  # A warpgroup waits for the tensor cores, or for shared memory to deliver A and B.
  warpgroup_cycles: >-
    max(n / 2, 17 if sparse else 13) if a_from == registers else max(n / 2, 16 + n / (2 if sparse else 4))
  turned: (1 if alayout == col else 0) + (1 if blayout == row else 0)  # inputs that take more shuffles
  # To widen 4-bit integers costs little for a register of unsigned ones, and much for signed ones.
  a_words: m * stored_k * a.bits / 1024
  b_words: k * n * b.bits / 1024
  signed_words: (a_words if a.signed else 0) + (b_words if b.signed else 0)
  int4_tenths: 40 + 17 * (a_words + b_words) + 100 * signed_words + (m * 7 // 2 if satfinite else 0)
rates:
  - &h100
    id: warpgroup
    when: warpgroup
    chips: sm_90
    gpus: [H100, H200]
    per: SM
    multiply_adds: work // warpgroup_cycles
    latency: 43 + n * 17 // 32 + (10 if a_from == descriptor else 0) + (3 if sparse else 0)
    evidence: measured on an H100 SXM with ptxas 13.0
  - <<: *h100
    id: scalar
    when: volta_shape
    multiply_adds: (38 if c == f32 else 28) * 9 // (9 + 4 * turned)
    latency: (300 if c == f32 else 400 if d == f32 else 480) + 220 * turned
    within: 15
  - <<: *h100
    id: int4
    when: a in int4
    multiply_adds: work // int4_tenths * 10
    latency: (10 + a_words + b_words + 6 * signed_words + (4 if satfinite else 0)) * 10
    within: 30
  - {<<: *h100, id: xor, when: bitop == xor, multiply_adds: 1450 if m == 8 else 3600 if long else 2300, latency: 150 if long else 125}
  - {<<: *h100, id: sparse-fp8, when: a in fp8 and sparse, multiply_adds: 230, latency: 250}
  - <<: *h100
    id: fp8
    when: a in fp8
    multiply_adds: (440 if long else 330) + (70 if d == f16 else 0)
    latency: 84 if long else 63
  - {<<: *h100, id: f64, when: a == f64, multiply_adds: 8 * m, latency: 27 if m == 8 else 18 + 4 * k}
  - {<<: *h100, id: wmma-mixed, when: c != d, multiply_adds: 700 if d == f32 else 1000, latency: 50 if d == f32 else 40}
  - {<<: *h100, id: wmma-tf32, when: family == wmma.mma and a == tf32, multiply_adds: 510, latency: 32}
  - {<<: *h100, id: eight-rows, when: m * n == 64, multiply_adds: 8000 / a.bits, latency: 14}
  # The first number is the rate for 16-bit inputs.
  - {<<: *h100, id: sparse, when: sparse, multiply_adds: (1960 if long else 1320) * 16 / a.bits, latency: 24 if long else 17}
  - {<<: *h100, id: dense, when: warp, multiply_adds: (1350 if long else 980) * 16 / a.bits, latency: 24 if long else 17}
