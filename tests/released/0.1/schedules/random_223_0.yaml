# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_223
fingerprint: crc-431b0d33
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["4.0"]
  - ["6.0"]
  - ["7.0"]
tasks:
  "4.0": # max-pool to 2x2x34
    block: {height: 2, width: 2, depth: 40}
  "6.0": # subtract to 17x2x4
    block: {height: 18, width: 2, depth: 8}
  "7.0": # average-pool to 2x2x34
    block: {height: 2, width: 2, depth: 32}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t6: {memory: cache, layout: dense, offset: 0}
  t9: {layout: dense}
  t10: {memory: cache, layout: dense}
  t11: {memory: arena, layout: dense, offset: 0}
