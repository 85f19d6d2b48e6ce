# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_91
fingerprint: crc-188ead38
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
tasks:
  "0.0": # max-pool to 1x17x48
    block: {height: 1, width: 4, depth: 48}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t3: {memory: arena, layout: dense}
