# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_28
fingerprint: crc-ccfc12ba
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
tasks:
  "0.0": # convolution to 1x1x3
    block: {height: 1, width: 2, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t4: {memory: arena, layout: dense, offset: 16}
