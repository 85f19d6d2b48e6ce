# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_92
fingerprint: crc-d78a7a9a
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["0.1"]
  - ["1.0"]
  - ["2.0"]
  - ["3.0"]
  - ["4.0"]
  - ["5.0"]
  - ["6.0"]
  - ["7.0"]
  - ["8.0"]
  - ["9.0"]
tasks:
  "0.0": # max-pool to 11x1x64
    block: {height: 1, width: 1, depth: 64}
  "0.1": # max-pool to 2x1x64
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 16}
  "4.0": # average-pool to 1x1x64
    block: {height: 1, width: 1, depth: 16}
  "8.0": # add to 1x1x64
    block: {height: 1, width: 1, depth: 16}
  "9.0": # add to 1x1x64
    block: {height: 1, width: 1, depth: 64}
buffers:
  t0: {memory: arena, layout: dense, offset: 704}
  t3: {memory: arena, layout: dense, offset: 0}
  t5: {memory: arena, layout: dense, offset: 704}
  t6: {memory: arena, layout: dense, offset: 832}
  t8: {memory: arena, layout: dense, offset: 1344}
  t9: {memory: arena, layout: dense, offset: 832}
  t11: {memory: arena, layout: dense, offset: 1216}
  t12: {memory: arena, layout: dense, offset: 960}
  t14: {memory: arena, layout: dense, offset: 1216}
  t15: {memory: arena, layout: dense, offset: 1472}
  t16: {memory: arena, layout: dense, offset: 960}
  t18: {layout: dense}
  t18#12: {memory: arena, layout: dense}
