# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_88
fingerprint: crc-ebe52baf
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["1.0"]
  - ["2.0"]
  - ["3.0"]
  - ["3.1"]
  - ["3.2"]
  - ["3.3"]
  - ["4.0"]
  - ["5.0"]
  - ["7.0"]
  - ["7.1"]
  - ["7.2"]
tasks:
  "3.0": # multiply to 1x1x32
    block: {height: 2, width: 2, depth: 32}
  "3.1": # multiply to 1x1x32
    block: {height: 2, width: 2, depth: 32}
  "3.2": # subtract to 1x1x32
    block: {height: 2, width: 2, depth: 32}
  "3.3": # multiply to 1x1x32
    block: {height: 2, width: 2, depth: 32}
  "4.0": # multiply to 1x1x32
    block: {height: 2, width: 2, depth: 32}
  "5.0": # convolution to 1x1x16
    block: {height: 2, width: 2, depth: 16}
  "7.0": # max-pool to 1x1x3
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "3.0", step: 0}, offset: 128}
  "7.1": # max-pool to 1x1x3
    block: {height: 2, width: 2, depth: 8}
  "7.2": # max-pool to 1x1x3
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "3.0", step: 0}, offset: 144}
buffers:
  t0: {memory: arena, layout: dense, offset: 256}
  t13: {memory: arena, layout: dense, offset: 288}
  t1: {memory: arena, layout: dense, offset: 0}
  t3: {memory: arena, layout: dense, offset: 128}
  t4: {memory: arena, layout: dense, offset: 0}
  t5: {memory: cache, layout: dense, offset: 0}
  t5#6: {memory: cache, layout: dense}
  t5#7: {memory: cache, layout: dense, offset: 0}
  t5#8: {memory: cache, layout: dense, offset: 64}
  t6: {memory: arena, layout: dense, offset: 32}
  t15: {memory: arena, layout: dense, offset: 64}
  t12: {layout: dense}
  t14: {layout: dense}
