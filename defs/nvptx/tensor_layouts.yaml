# Where the operands of tcgen05 lie, and which descriptors they take.
version: 1
part: tensor-address
descriptors:
  - {id: address, operands: p, format: tensor-address}
---
part: tensor-fragments  # PTX ISA 9.4, 9.7.18.2.3.1
layouts:
  - id: data
    operands: r
    when: pattern in ['32x32b', '16x64b', '16x128b', '16x256b'] and not spcompress
    matrix: {rows: tall, cols: 32 * count * split / tall, bits: 32 / split}
    evidence: &compared compared with CUTLASS 4.7 for tcgen05.ld and .st without .red, and not run on hardware
    legend: &legend a row is a lane of tensor memory and a column is its column, both counted from the address
    let:
      word: >-
        register if pattern == '32x32b'
        else lane // 2 % 2 + register * 2 if pattern == '16x64b'
        else lane % 4 + register // 2 * 4 if pattern == '16x128b'
        else lane % 4 * 2 + register % 2 + register // 4 * 8
      lower: lane % 2 if pattern == '16x64b' else register % 2 if pattern == '16x128b' else register // 2 % 2
    row: lane if pattern == '32x32b' else lane // 4 + lower * 8
    col: word * split + element % split
  - id: halves
    operands: r
    when: halves
    parameters: {offset: count * split}
    matrix: {rows: 16, cols: offset + count * split, bits: 32 / split}
    evidence: *compared
    legend: *legend
    row: lane % 16
    col: element + lane // 16 * offset
let:
  tall: 32 if pattern == '32x32b' else 16
  split: 2 if packed else 1  # packing takes the low 16 bits of two neighbouring columns
---
part: tensor-multiply-operands
descriptors:
  - {id: addresses, operands: [d, metadata], format: tensor-address}
  - {id: a-address, operands: a, when: a_from == tmem, format: tensor-address}
  - id: a
    operands: a
    when: a_from == descriptor
    format: tcgen05-matrix
    tile: {lines: m / cta_group, steps: k / (2 if sparse else 1), type: a, transposed: trans_a,
           padded: &padded byte_inputs and not doubled}
  - id: b
    operands: b
    format: tcgen05-matrix
    tile: {when: not lut, lines: n / cta_group, steps: k, type: b, transposed: trans_b, padded: *padded}
layouts:  # PTX ISA 9.4, 9.7.18.10.5, where they have the letters A to G
  - id: d
    operands: d
    parameters: {m: 128 * cta_group, n: 64}
    matrix: {rows: m, cols: n, bits: 32, lanes: 128 * cta_group, elements: n if may_idle else n * m / (128 * cta_group)}
    evidence: >-
      compared with CUTLASS 4.7, and not run on hardware; for a sparse M of 128 in two CTAs,
      CUTLASS differs and this follows the manual
    legend: a lane is one of tensor memory, from 128 on in the second CTA, and a register is its column
    let:
      height: m / cta_group
      own: lane % 128
      idles: may_idle and height == 64  # half of each warp's lanes are free for another matrix
    used: not idles or own % 32 < 16
    row: lane // 128 * height + (own // 32 * 16 + own % 16 if idles else own % height)
    col: element if idles else element + own // height * elements
