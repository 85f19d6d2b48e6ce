# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_124
fingerprint: crc-2617cac4
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["2.0"]
tasks:
  "0.0": # add to 5x6x8
    block: {height: 2, width: 6, depth: 8}
  "2.0": # multiply to 5x6x8
    block: {height: 2, width: 6, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t1: {memory: arena, layout: dense, offset: 240}
  t3: {memory: arena, layout: dense}
  t4: {memory: arena, layout: dense, offset: 240}
