# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_11
fingerprint: crc-0239e116
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["1.0"]
  - ["3.0"]
  - ["4.0"]
  - ["4.1"]
  - ["5.0"]
  - ["6.0"]
  - ["8.0"]
  - ["8.1"]
  - ["8.2"]
tasks:
  "0.0": # max-pool to 7x1x1
    block: {height: 2, width: 1, depth: 8}
  "1.0": # convolution to 7x1x1
    block: {height: 7, width: 1, depth: 8, order: 1}
  "3.0": # average-pool to 7x1x1
    block: {height: 2, width: 1, depth: 8}
  "4.0": # max-pool to 1x1x7
    block: {height: 1, width: 1, depth: 8}
  "4.1": # max-pool to 1x1x7
    block: {height: 1, width: 1, depth: 8}
  "5.0": # maximum to 3x1x7
    block: {height: 2, width: 1, depth: 8}
  "6.0": # convolution to 21x1x4
    block: {height: 21, width: 1, depth: 8}
  "8.0": # max-pool to 7x1x4
    block: {height: 2, width: 1, depth: 8}
  "8.1": # max-pool to 7x1x4
    block: {height: 2, width: 1, depth: 8}
  "8.2": # max-pool to 7x1x4
    block: {height: 2, width: 1, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t1: {memory: arena, layout: dense, offset: 368}
  t7: {memory: arena, layout: dense, offset: 384}
  t9: {memory: arena, layout: dense, offset: 0}
  t10: {layout: dense}
  t11: {memory: arena, layout: dense, offset: 176}
  t16: {memory: arena, layout: dense, offset: 0}
  t18: {memory: arena, layout: dense, offset: 176}
  t19: {memory: arena, layout: dense, offset: 240}
  t20: {memory: arena, layout: dense, offset: 304}
