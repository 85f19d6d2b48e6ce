# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_26
fingerprint: crc-f0c24ed8
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["0.1"]
  - ["0.2"]
  - ["1.0"]
  - ["2.0"]
  - ["3.0"]
  - ["5.0"]
  - ["6.0"]
  - ["7.0"]
  - ["8.0"]
  - ["9.0"]
  - ["10.0"]
  - ["11.0"]
tasks:
  "0.0": # max-pool to 4x4x12
    block: {height: 4, width: 4, depth: 16}
  "0.1": # max-pool to 4x4x12
    block: {height: 4, width: 4, depth: 16}
  "0.2": # max-pool to 4x4x12
    block: {height: 4, width: 4, depth: 16}
  "1.0": # add to 12x3x16
    block: {height: 6, width: 2, depth: 16}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 576}
  "2.0": # average-pool to 1x1x3
    block: {height: 2, width: 2, depth: 8}
  "3.0": # convolution to 1x1x3
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: weights, mode: staged, start: {task: "0.0", step: 0}, offset: 1152}
  "5.0": # multiply to 12x16x3
    block: {height: 2, width: 8, depth: 8}
  "6.0": # average-pool to 12x2x24
    block: {height: 2, width: 2, depth: 24}
  "10.0": # max-pool to 9x15x3
    block: {height: 4, width: 16, depth: 8}
  "11.0": # convolution to 9x15x3
    block: {height: 10, width: 4, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t2: {layout: dense}
  t1: {memory: cache, layout: dense, offset: 0}
  t3: {memory: cache, layout: dense}
  t5: {memory: cache, layout: dense, offset: 576}
  t9: {memory: cache, layout: dense, offset: 592}
  t10: {memory: cache, layout: dense}
  t11: {memory: arena, layout: dense, offset: 2304}
  t12: {memory: arena, layout: dense, offset: 0}
  t14: {memory: arena, layout: dense, offset: 2304}
  t15: {memory: arena, layout: dense, offset: 816}
  t18: {memory: arena, layout: dense, offset: 0}
