# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_33
fingerprint: crc-96dd5a8d
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["3.0"]
  - ["1.0", "1.1", "1.2", "1.3", "2.0"]
tasks:
  "0.0": # average-pool to 59x2x22
    block: {height: 12, width: 2, depth: 24}
  "1.0": # max-pool to 2x16x4
    stripe_rows: 2
    block: {height: 2, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 4352}
  "1.1": # max-pool to 59x3x4
    stripe_rows: 31
    block: {height: 6, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 4224}
  "1.2": # max-pool to 59x2x4
    stripe_rows: 31
    block: {height: 6, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 4096}
  "1.3": # max-pool to 59x2x22
    stripe_rows: 31
    block: {height: 16, width: 2, depth: 24}
  "2.0": # average-pool to 122x32x4
    stripe_rows: 64
    block: {height: 2, width: 16, depth: 8}
  "3.0": # convolution to 59x11x3
    block: {height: 12, width: 12, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 13744}
  t1: {memory: arena, layout: dense, offset: 31232}
  t3: {memory: cache, layout: dense, offset: 0}
  t3#3: {layout: dense}
  t3#4: {layout: dense}
  t3#5: {layout: dense}
  t5: {memory: arena, layout: dense, offset: 0}
  t8: {memory: arena, layout: dense, offset: 36432}
