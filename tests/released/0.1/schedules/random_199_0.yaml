# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_199
fingerprint: crc-2a4156b2
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["2.0"]
  - ["3.0"]
  - ["3.1"]
  - ["8.0"]
tasks:
  "0.0": # average-pool to 6x8x2
    block: {height: 6, width: 8, depth: 8}
  "2.0": # convolution to 2x8x3
    block: {height: 2, width: 8, depth: 8, order: 1}
    loads:
      - {role: weights, mode: staged, start: {task: "0.0", step: 0}, offset: 96}
  "3.0": # maximum to 3x16x3
    block: {height: 4, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 672}
  "3.1": # maximum to 3x16x3
    block: {height: 4, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 704}
  "8.0": # max-pool to 12x6x8
    block: {height: 2, width: 6, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t1: {memory: cache, layout: dense, offset: 0}
  t8: {memory: cache, layout: dense, offset: 576}
  t10: {memory: cache, layout: dense, offset: 0}
  t15: {layout: dense}
  t15#5: {layout: dense}
  t15#6: {memory: arena, layout: dense, offset: 0}
