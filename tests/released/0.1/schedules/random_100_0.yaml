# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_100
fingerprint: crc-ceaf5098
lowering: quick
tight_rings: false
dense_rings: false
overwrite_rows: false
groups:
  - ["0.0"]
  - ["1.0"]
  - ["2.0"]
tasks:
  "0.0": # average-pool to 12x4x4
    block: {height: 6, width: 2, depth: 8}
  "1.0": # depthwise to 10x2x4
    block: {height: 10, width: 2, depth: 8}
  "2.0": # add to 10x2x4
    block: {height: 4, width: 2, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t1: {memory: arena, layout: dense}
  t4: {memory: arena, layout: dense, offset: 192}
  t5: {memory: arena, layout: dense}
