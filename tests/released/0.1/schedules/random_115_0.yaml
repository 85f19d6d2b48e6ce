# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_115
fingerprint: crc-9b5f4e47
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["1.0"]
  - ["1.1"]
tasks:
  "0.0": # max-pool to 10x6x6
    block: {height: 3, width: 6, depth: 8}
  "1.0": # maximum to 3x180x2
    block: {height: 3, width: 20, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 2176}
  "1.1": # add to 10x18x2
    block: {height: 3, width: 18, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 1088}
  t2: {memory: arena, layout: dense, offset: 1808}
  t4: {layout: dense}
  t5: {memory: arena, layout: dense, offset: 0}
  t5#4: {layout: dense}
  t6: {memory: arena, layout: dense}
