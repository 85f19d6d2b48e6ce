# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_24
fingerprint: crc-29be91b0
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["2.0"]
tasks:
  "0.0": # convolution to 10x9x2
    block: {height: 10, width: 10, depth: 8}
  "2.0": # convolution to 10x9x100
    block: {height: 6, width: 6, depth: 104}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t5: {memory: cache, layout: dense, offset: 0}
  t7: {memory: arena, layout: dense, offset: 0}
