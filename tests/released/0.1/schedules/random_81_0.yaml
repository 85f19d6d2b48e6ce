# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_81
fingerprint: crc-c05750cc
lowering: quick
tight_rings: false
dense_rings: false
overwrite_rows: false
groups:
  - ["0.0"]
  - ["1.0"]
  - ["1.1"]
  - ["1.2"]
  - ["2.0"]
  - ["4.0"]
  - ["5.0"]
  - ["6.0"]
  - ["7.0"]
  - ["8.0"]
tasks:
  "0.0": # max-pool to 1x1x32
    block: {height: 2, width: 2, depth: 32}
  "1.0": # multiply to 1x1x32
    block: {height: 2, width: 2, depth: 32}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 2336}
  "1.1": # average-pool to 1x1x32
    block: {height: 2, width: 2, depth: 32}
  "1.2": # maximum to 1x1x32
    block: {height: 2, width: 2, depth: 32}
  "2.0": # multiply to 1x1x32
    block: {height: 2, width: 2, depth: 32}
  "4.0": # add to 1x1x32
    block: {height: 2, width: 2, depth: 32}
  "5.0": # add to 1x1x32
    block: {height: 2, width: 2, depth: 32}
  "6.0": # subtract to 1x1x32
    block: {height: 2, width: 2, depth: 16}
  "7.0": # max-pool to 4x8x1
    block: {height: 2, width: 4, depth: 8}
  "8.0": # max-pool to 1x1x32
    block: {height: 2, width: 2, depth: 32}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t18: {memory: arena, layout: dense, offset: 2176}
  t2: {memory: arena, layout: bricks, offset: 2304}
  t4: {memory: arena, layout: dense}
  t4#4: {memory: arena, layout: dense, offset: 0}
  t3: {layout: dense}
  t4#6: {memory: arena, layout: dense, offset: 128}
  t5: {memory: arena, layout: dense}
  t16: {memory: arena, layout: dense, offset: 160}
  t17: {memory: arena, layout: dense, offset: 0}
  t19: {memory: arena, layout: dense}
  t20: {memory: arena, layout: dense, offset: 160}
  t22: {memory: arena, layout: dense, offset: 0}
