# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: signal
fingerprint: crc-76dcb64d
lowering: lean
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0", "1.0", "2.0"]
tasks:
  "0.0": # convolution to 98x1x24
    stripe_rows: 2
    block: {height: 2, width: 2, depth: 16, order: 1}
  "1.0": # max-pool to 49x1x24
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 24}
  "2.0": # convolution to 49x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t3: {memory: arena, layout: dense, offset: 1120}
  t4: {memory: arena, layout: dense, offset: 992}
  t7: {memory: arena, layout: dense, offset: 0}
