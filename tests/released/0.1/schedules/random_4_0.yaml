# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_4
fingerprint: crc-4c71061c
lowering: quick
tight_rings: false
dense_rings: false
overwrite_rows: false
groups:
  - ["0.0"]
  - ["2.0"]
  - ["6.0"]
  - ["7.0"]
  - ["8.0"]
  - ["9.0"]
  - ["10.0"]
  - ["12.0"]
tasks:
  "0.0": # convolution to 19x16x8
    block: {height: 20, width: 8, depth: 8, order: 1}
  "2.0": # max-pool to 19x16x8
    block: {height: 10, width: 8, depth: 8}
  "6.0": # max-pool to 19x16x8
    block: {height: 6, width: 16, depth: 8}
  "7.0": # max-pool to 19x16x8
    block: {height: 6, width: 16, depth: 8}
  "8.0": # convolution to 3x4x2
    block: {height: 4, width: 4, depth: 8, order: 1}
  "9.0": # subtract to 3x4x2
    block: {height: 2, width: 4, depth: 8}
  "10.0": # max-pool to 19x16x4
    block: {height: 10, width: 4, depth: 8}
  "12.0": # depthwise to 19x16x4
    block: {height: 10, width: 8, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t3: {memory: arena, layout: dense, offset: 4864}
  t6: {memory: arena, layout: dense, offset: 0}
  t10: {memory: arena, layout: dense, offset: 2432}
  t12: {memory: arena, layout: dense, offset: 4864}
  t15: {memory: arena, layout: dense, offset: 7296}
  t16: {layout: dense}
  t17: {memory: arena, layout: dense}
  t19: {memory: arena, layout: dense, offset: 0}
  t25: {memory: arena, layout: dense, offset: 1216}
