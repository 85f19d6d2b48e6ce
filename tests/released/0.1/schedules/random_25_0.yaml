# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_25
fingerprint: crc-7686f1ce
lowering: quick
tight_rings: false
dense_rings: false
overwrite_rows: false
groups:
  - ["0.0"]
tasks:
  "0.0": # max-pool to 3x4x12
    block: {height: 2, width: 2, depth: 16}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t4: {memory: arena, layout: dense, offset: 288}
