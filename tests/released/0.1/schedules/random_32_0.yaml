# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_32
fingerprint: crc-14f28c50
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["9.0"]
  - ["1.0"]
  - ["2.0"]
  - ["8.0"]
  - ["4.0"]
  - ["5.0", "6.0"]
  - ["7.0"]
tasks:
  "1.0": # add to 2x2x6
    block: {height: 1, width: 1, depth: 8}
  "2.0": # add to 2x2x6
    block: {height: 2, width: 2, depth: 8}
  "4.0": # convolution to 2x12x16
    block: {height: 2, width: 12, depth: 16}
  "5.0": # depthwise to 2x12x16
    stripe_rows: 1
    block: {height: 1, width: 12, depth: 16}
  "6.0": # convolution to 2x12x1
    stripe_rows: 1
    block: {height: 1, width: 12, depth: 8}
  "7.0": # average-pool to 2x12x1
    block: {height: 1, width: 3, depth: 8}
  "8.0": # max-pool to 2x12x1
    block: {height: 1, width: 6, depth: 8}
  "9.0": # max-pool to 3x2x4
    block: {height: 2, width: 2, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t1: {memory: arena, layout: dense, offset: 96}
  t2: {memory: arena, layout: dense, offset: 480}
  t4: {layout: dense}
  t4#4: {memory: arena, layout: dense}
  t8: {memory: arena, layout: bricks, offset: 96}
  t11: {memory: arena, layout: bricks, offset: 480}
  t14: {memory: arena, layout: dense, offset: 80}
  t16: {memory: arena, layout: dense, offset: 0}
  t18: {memory: arena, layout: dense, offset: 48}
