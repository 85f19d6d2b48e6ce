# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_151
fingerprint: crc-94552390
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["0.1"]
  - ["1.0"]
  - ["3.0"]
tasks:
  "0.0": # add to 17x1x17
    block: {height: 10, width: 2, depth: 24}
  "0.1": # add to 17x1x17
    block: {height: 18, width: 2, depth: 24}
  "1.0": # add to 17x1x17
    block: {height: 10, width: 2, depth: 24}
  "3.0": # add to 17x1x17
    block: {height: 4, width: 2, depth: 24}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 1168}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t2: {memory: arena, layout: dense, offset: 1168}
  t1: {layout: dense}
  t3: {memory: cache, layout: dense}
  t3#4: {memory: cache, layout: dense, offset: 0}
  t4: {memory: arena, layout: dense}
  t6: {layout: dense}
  t7: {memory: arena, layout: dense, offset: 1168}
