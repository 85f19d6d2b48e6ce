# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_7
fingerprint: crc-fb630233
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["1.0"]
  - ["2.0"]
  - ["3.0"]
  - ["4.0"]
  - ["6.0"]
tasks:
  "1.0": # add to 15x2x5
    block: {height: 8, width: 2, depth: 8}
  "2.0": # average-pool to 15x2x5
    block: {height: 3, width: 2, depth: 8}
  "4.0": # average-pool to 15x2x16
    block: {height: 3, width: 2, depth: 16}
  "6.0": # average-pool to 15x2x16
    block: {height: 2, width: 2, depth: 16}
buffers:
  t0: {memory: arena, layout: dense, offset: 5760}
  t10: {memory: arena, layout: dense, offset: 0}
  t5': {layout: dense}
  t8: {memory: arena, layout: dense}
  t9: {memory: arena, layout: dense, offset: 6064}
  t11: {memory: arena, layout: dense, offset: 4800}
  t12: {memory: arena, layout: bricks, offset: 0}
  t14: {memory: arena, layout: dense, offset: 960}
