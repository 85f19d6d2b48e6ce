# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_23
fingerprint: crc-b198f48b
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["1.0"]
  - ["2.0"]
  - ["3.0"]
  - ["4.0"]
  - ["5.0"]
  - ["6.0"]
tasks:
  "0.0": # max-pool to 1x7x32
    block: {height: 1, width: 2, depth: 16}
  "1.0": # subtract to 1x7x32
    block: {height: 1, width: 2, depth: 32}
  "2.0": # average-pool to 1x7x32
    block: {height: 1, width: 2, depth: 16}
  "3.0": # minimum to 1x7x32
    block: {height: 1, width: 2, depth: 32}
  "4.0": # average-pool to 1x7x32
    block: {height: 1, width: 2, depth: 16}
  "5.0": # multiply to 1x7x32
    block: {height: 1, width: 2, depth: 32}
  "6.0": # add to 1x7x32
    block: {height: 1, width: 2, depth: 32}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t2: {memory: arena, layout: bricks, offset: 224}
  t3: {layout: dense}
  t4: {memory: arena, layout: bricks, offset: 0}
  t5: {memory: arena, layout: bricks}
  t6: {memory: arena, layout: bricks}
  t7: {memory: arena, layout: bricks}
  t8: {memory: arena, layout: dense, offset: 448}
  t9: {memory: arena, layout: dense}
