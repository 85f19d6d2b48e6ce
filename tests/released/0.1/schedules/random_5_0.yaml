# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_5
fingerprint: crc-caf194ee
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["1.0"]
  - ["2.0"]
  - ["3.0"]
  - ["4.0"]
  - ["5.0"]
tasks:
  "1.0": # max-pool to 35x2x6
    block: {height: 8, width: 2, depth: 8}
  "2.0": # convolution to 18x3x3
    block: {height: 18, width: 4, depth: 8, order: 1}
  "3.0": # convolution to 16x1x32
    block: {height: 16, width: 2, depth: 32, order: 1}
  "4.0": # add to 2x8x32
    block: {height: 2, width: 8, depth: 32}
  "5.0": # add to 2x8x32
    block: {height: 2, width: 4, depth: 32}
    loads:
      - {role: operand, mode: staged, start: {task: "1.0", step: 0}, offset: 864}
buffers:
  t0: {memory: arena, layout: dense, offset: 1024}
  t2: {memory: arena, layout: dense}
  t5: {memory: cache, layout: bricks, offset: 0}
  t8: {memory: arena, layout: dense, offset: 0}
  t9: {layout: dense}
  t10: {memory: cache, layout: bricks, offset: 0}
  t11: {layout: dense}
  t12: {memory: arena, layout: dense, offset: 512}
