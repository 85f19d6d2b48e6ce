# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_191
fingerprint: crc-822d50d8
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["0.1"]
  - ["1.0"]
  - ["2.0"]
  - ["3.0"]
  - ["4.0"]
  - ["5.0"]
  - ["5.1"]
tasks:
  "0.0": # max-pool to 12x3x33
    block: {height: 3, width: 3, depth: 40}
  "0.1": # max-pool to 12x3x33
    block: {height: 3, width: 3, depth: 40}
  "5.0": # convolution to 12x3x99
    block: {height: 3, width: 3, depth: 104}
    loads:
      - {role: weights, mode: staged, start: {task: "5.0", step: 0}, offset: 8064}
  "5.1": # depthwise to 12x3x99
    slice_depth: 64
    block: {height: 12, width: 3, depth: 16}
    loads:
      - {role: weights, mode: staged, start: {task: "5.0", step: 0}, offset: 15200}
      - {role: weights, slice: 1, mode: staged, start: {task: "5.1", step: 0}, offset: 16096}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t1: {memory: arena, layout: dense, offset: 2384}
  t2: {memory: arena, layout: dense, offset: 9504}
  t3: {memory: arena, layout: dense, offset: 0}
  t5: {memory: arena, layout: dense, offset: 9504}
  t6: {memory: arena, layout: dense, offset: 0}
  t7: {memory: arena, layout: dense, offset: 9504}
  t10: {memory: arena, layout: dense, offset: 8064}
  t10#8: {memory: arena, layout: bricks, offset: 0}
