# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_3
fingerprint: crc-3a691873
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["1.0"]
  - ["1.1"]
  - ["2.0"]
  - ["2.1"]
tasks:
  "1.0": # max-pool to 35000x1x1
    block: {height: 28, width: 2, depth: 8}
  "1.1": # max-pool to 35001x1x1
    block: {height: 32, width: 2, depth: 8}
  "2.0": # convolution to 4375x1x16
    block: {height: 24, width: 2, depth: 16}
    loads:
      - {role: weights, mode: staged, start: {task: "1.0", step: 0}, offset: 70016}
  "2.1": # convolution to 1x1x1
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: weights, mode: staged, start: {task: "1.0", step: 0}, offset: 70208}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t4: {memory: cache, layout: dense, offset: 0}
  t6: {memory: arena, layout: dense, offset: 0}
