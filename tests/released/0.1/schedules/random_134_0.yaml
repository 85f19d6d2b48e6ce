# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_134
fingerprint: crc-469bbbe0
lowering: quick
tight_rings: false
dense_rings: false
overwrite_rows: false
groups:
  - ["0.0"]
  - ["1.0"]
  - ["2.0"]
  - ["3.0"]
  - ["7.0"]
  - ["9.0"]
tasks:
  "0.0": # depthwise to 9x1x8
    block: {height: 10, width: 2, depth: 8}
  "1.0": # convolution to 9x1x16
    block: {height: 10, width: 2, depth: 16}
  "2.0": # convolution to 9x1x3
    block: {height: 10, width: 2, depth: 8}
  "3.0": # add to 9x1x3
    block: {height: 6, width: 2, depth: 8}
  "7.0": # max-pool to 1x1x27
    block: {height: 2, width: 2, depth: 32}
  "9.0": # multiply to 9x3x1
    block: {height: 6, width: 4, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t10: {memory: arena, layout: dense, offset: 352}
  t21: {memory: arena, layout: dense, offset: 384}
  t3: {memory: arena, layout: dense, offset: 272}
  t6: {memory: arena, layout: bricks, offset: 0}
  t9: {memory: arena, layout: dense, offset: 144}
  t15: {memory: arena, layout: dense}
  t17: {memory: arena, layout: dense, offset: 0}
  t22: {memory: arena, layout: dense, offset: 32}
