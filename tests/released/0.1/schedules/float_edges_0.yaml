# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: float_edges
fingerprint: crc-205f558e
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["1.0"]
  - ["3.0"]
  - ["4.0"]
  - ["5.0"]
  - ["6.0"]
  - ["7.0"]
  - ["8.0"]
tasks:
  "1.0": # convolution to 12x12x8
    block: {height: 12, width: 6, depth: 8, order: 1}
  "6.0": # convolution to 12x12x4
    block: {height: 3, width: 12, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t1: {memory: arena, layout: dense, offset: 2304}
  t5: {memory: arena, layout: dense, offset: 4608}
  t6: {memory: arena, layout: dense, offset: 0}
  t8: {memory: arena, layout: dense, offset: 4608}
  t9: {memory: arena, layout: dense, offset: 0}
  t12: {memory: arena, layout: dense, offset: 1152}
  t13: {memory: arena, layout: dense, offset: 2304}
  t14: {memory: arena, layout: dense, offset: 0}
