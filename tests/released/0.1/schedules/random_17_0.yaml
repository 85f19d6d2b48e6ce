# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_17
fingerprint: crc-86f0abaa
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["1.0"]
  - ["2.0"]
  - ["3.0"]
  - ["5.0"]
  - ["6.0"]
  - ["7.0"]
tasks:
  "0.0": # max-pool to 21x2x1
    block: {height: 12, width: 2, depth: 8}
  "5.0": # depthwise to 2x6x2
    block: {height: 2, width: 6, depth: 8}
  "6.0": # convolution to 2x6x12
    block: {height: 2, width: 6, depth: 16, order: 1}
  "7.0": # average-pool to 1x1x12
    block: {height: 2, width: 2, depth: 16}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t2: {memory: arena, layout: dense, offset: 176}
  t3: {memory: arena, layout: dense, offset: 0}
  t5: {memory: arena, layout: dense, offset: 176}
  t6: {memory: arena, layout: dense, offset: 0}
  t11: {memory: cache, layout: dense, offset: 144}
  t14: {memory: cache, layout: dense, offset: 0}
  t16: {memory: arena, layout: dense, offset: 0}
