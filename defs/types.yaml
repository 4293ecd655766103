# Element types, and named sets of them. A set stands wherever a list of types can.
version: 1
types:
  f64: {bits: 64, encoding: float}
  f32: {bits: 32, encoding: float}
  tf32: {bits: 32, encoding: float}
  f16: {bits: 16, encoding: float}
  bf16: {bits: 16, encoding: float}
  e4m3: {bits: 8, encoding: float}
  e5m2: {bits: 8, encoding: float}
  e3m2: {bits: 6, encoding: float}
  e2m3: {bits: 6, encoding: float}
  e2m1: {bits: 4, encoding: float}
  ue8m0: {bits: 8, encoding: float}
  ue4m3: {bits: 8, encoding: float}
  s32: {bits: 32, encoding: signed}
  u32: {bits: 32, encoding: unsigned}
  s8: {bits: 8, encoding: signed}
  u8: {bits: 8, encoding: unsigned}
  s4: {bits: 4, encoding: signed}
  u4: {bits: 4, encoding: unsigned}
  b16: {bits: 16, encoding: raw}
  b8: {bits: 8, encoding: raw}
  b1: {bits: 1, encoding: raw}
  # Widened while loading: the format in registers, then the format in memory.
  b8x16.b6x16_p32: {bits: 8, encoding: raw}
  b8x16.b4x16_p64: {bits: 8, encoding: raw}
  s8.s4: {bits: 8, encoding: signed}
sets:
  int8: [s8, u8]
  int4: [s4, u4]
  fp8: [e4m3, e5m2]
  f8f6f4: [fp8, e3m2, e2m3, e2m1]
  unpacked: [b8x16.b6x16_p32, b8x16.b4x16_p64]
