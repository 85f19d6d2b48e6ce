# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_59
fingerprint: crc-3cf4975e
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["1.0"]
  - ["3.0"]
  - ["4.0"]
  - ["5.0"]
  - ["7.0"]
  - ["8.0"]
  - ["9.0"]
  - ["9.1"]
  - ["9.2"]
  - ["10.0"]
  - ["10.1"]
tasks:
  "0.0": # average-pool to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "1.0": # convolution to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "3.0": # multiply to 27x10x8
    block: {height: 6, width: 10, depth: 8}
  "4.0": # add to 27x10x8
    block: {height: 6, width: 10, depth: 8}
  "5.0": # multiply to 27x10x8
    block: {height: 6, width: 10, depth: 8}
  "7.0": # convolution to 27x5x8
    block: {height: 2, width: 5, depth: 8}
    loads:
      - {role: weights, mode: staged, start: {task: "1.0", step: 0}, offset: 4336}
  "8.0": # add to 27x5x8
    block: {height: 2, width: 5, depth: 8}
  "9.0": # depthwise to 27x5x8
    block: {height: 2, width: 5, depth: 8}
    loads:
      - {role: weights, mode: staged, start: {task: "3.0", step: 0}, offset: 4512}
  "9.1": # average-pool to 27x5x8
    block: {height: 1, width: 5, depth: 8}
  "9.2": # maximum to 27x5x8
    block: {height: 6, width: 3, depth: 8}
  "10.0": # average-pool to 54x10x8
    block: {height: 2, width: 5, depth: 8}
  "10.1": # average-pool to 108x20x8
    stripe_rows: 8
    block: {height: 8, width: 5, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t2: {memory: arena, layout: dense, offset: 2160}
  t6: {memory: arena, layout: dense, offset: 4320}
  t7: {memory: arena, layout: dense, offset: 2160}
  t8: {memory: arena, layout: dense}
  t11: {memory: arena, layout: dense}
  t14: {memory: arena, layout: dense, offset: 2160}
  t15: {layout: dense}
  t16: {memory: arena, layout: dense}
  t18: {memory: arena, layout: dense}
  t18#10: {memory: arena, layout: dense, offset: 0}
  t18#11: {memory: arena, layout: dense}
  t20: {memory: arena, layout: dense, offset: 0}
  t20#13: {memory: arena, layout: dense, offset: 13120}
