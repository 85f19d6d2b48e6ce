# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_14
fingerprint: crc-b07aaa54
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["0.1"]
  - ["0.2"]
  - ["1.0"]
  - ["1.1"]
  - ["1.2"]
  - ["1.3"]
  - ["2.0"]
  - ["3.0"]
tasks:
  "0.0": # max-pool to 3x2x27
    block: {height: 2, width: 2, depth: 16}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 256}
  "0.1": # max-pool to 1x3x3
    block: {height: 2, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 288}
  "0.2": # max-pool to 1x3x24
    block: {height: 2, width: 4, depth: 24}
  "1.0": # subtract to 1x3x81
    block: {height: 2, width: 2, depth: 88}
  "1.1": # max-pool to 3x1x17
    block: {height: 2, width: 2, depth: 24}
  "1.2": # max-pool to 3x1x1
    block: {height: 4, width: 2, depth: 8}
  "1.3": # subtract to 1x3x1
    block: {height: 2, width: 4, depth: 8}
  "2.0": # add to 1x1x3
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.1", step: 0}, offset: 320}
  "3.0": # maximum to 1x3x3
    block: {height: 2, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.2", step: 0}, offset: 336}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t3: {layout: dense}
  t3#2: {layout: dense}
  t5: {memory: cache, layout: dense, offset: 0}
  t5#4: {memory: cache, layout: dense}
  t5#5: {memory: cache, layout: dense, offset: 256}
  t5#6: {memory: cache, layout: dense, offset: 0}
  t5#7: {memory: cache, layout: dense, offset: 16}
  t6: {layout: dense}
  t7: {memory: cache, layout: dense}
  t9: {memory: arena, layout: dense, offset: 0}
  t9#11: {layout: dense}
