# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_80
fingerprint: crc-b25ff28d
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["0.1"]
  - ["0.2"]
  - ["3.0"]
  - ["4.0"]
tasks:
  "0.0": # add to 9x3x8
    block: {height: 10, width: 4, depth: 8}
  "0.1": # add to 9x3x8
    block: {height: 4, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 864}
  "0.2": # add to 9x3x8
    block: {height: 4, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 1728}
  "3.0": # add to 1x8x27
    block: {height: 2, width: 4, depth: 16}
    loads:
      - {role: operand, mode: staged, start: {task: "0.1", step: 0}, offset: 2592}
  "4.0": # add to 9x3x8
    block: {height: 6, width: 4, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t1: {memory: arena, layout: dense, offset: 864}
  t11: {memory: arena, layout: dense, offset: 1728}
  t2: {layout: dense}
  t3: {layout: dense}
  t4: {memory: cache, layout: dense, offset: 0}
  t4#6: {memory: cache, layout: dense}
  t8: {memory: cache, layout: dense, offset: 864}
  t9: {layout: dense}
  t10: {memory: arena, layout: dense, offset: 0}
  t12: {memory: arena, layout: dense, offset: 864}
