# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_37
fingerprint: crc-85536623
lowering: quick
tight_rings: false
dense_rings: false
overwrite_rows: false
groups:
  - ["0.0"]
  - ["1.0"]
  - ["2.0"]
  - ["2.1"]
  - ["4.0"]
  - ["5.0"]
  - ["8.0"]
tasks:
  "0.0": # max-pool to 61x11x24
    block: {height: 12, width: 12, depth: 24}
  "1.0": # average-pool to 61x11x24
    block: {height: 12, width: 6, depth: 24}
  "2.0": # max-pool to 61x11x3
    block: {height: 4, width: 12, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 52352}
  "2.1": # max-pool to 61x11x3
    block: {height: 4, width: 12, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 54368}
  "4.0": # max-pool to 61x11x54
    block: {height: 12, width: 6, depth: 56}
  "5.0": # max-pool to 59x9x54
    block: {height: 12, width: 10, depth: 16}
  "8.0": # max-pool to 61x11x54
    block: {height: 12, width: 6, depth: 56}
buffers:
  t0: {memory: arena, layout: dense, offset: 36240}
  t5: {memory: arena, layout: dense, offset: 0}
  t4: {layout: dense}
  t3: {layout: dense}
  t7: {memory: arena, layout: dense, offset: 36240}
  t8: {memory: arena, layout: dense, offset: 72480}
  t11: {memory: arena, layout: dense}
