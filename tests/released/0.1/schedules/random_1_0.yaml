# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_1
fingerprint: crc-4f3096a1
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0", "1.0"]
  - ["2.0"]
tasks:
  "0.0": # average-pool to 9x1x5
    stripe_rows: 6
    block: {height: 2, width: 1, depth: 8}
  "1.0": # multiply to 9x1x5
    stripe_rows: 6
    block: {height: 2, width: 1, depth: 8}
  "2.0": # convolution to 9x1x3
    block: {height: 9, width: 1, depth: 8, order: 1}
buffers:
  t0: {memory: arena, layout: dense, offset: 64}
  t1: {memory: arena, layout: dense, offset: 0}
  t2: {memory: arena, layout: dense}
  t5: {memory: arena, layout: dense, offset: 96}
