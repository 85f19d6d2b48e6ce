# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: u_net
fingerprint: crc-42ad777b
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
  - ["4.1"]
  - ["4.2"]
  - ["4.3"]
  - ["7.0", "7.1"]
  - ["8.0"]
tasks:
  "0.0": # convolution to 1x72x24
    block: {height: 1, width: 12, depth: 24, order: 1}
    loads:
      - {role: weights, mode: staged, start: {task: "0.0", step: 0}, offset: 3456}
  "1.0": # convolution to 24x24x8
    block: {height: 8, width: 12, depth: 8, order: 1}
    loads:
      - {role: weights, mode: staged, start: {task: "0.0", step: 0}, offset: 16896}
  "2.0": # average-pool to 12x12x8
    block: {height: 2, width: 12, depth: 8}
  "3.0": # convolution to 12x12x16
    stripe_rows: 6
    block: {height: 3, width: 6, depth: 16, order: 1}
    loads:
      - {role: weights, mode: staged, start: {task: "1.0", step: 0}, offset: 17264}
  "4.0": # depthwise to 12x12x16
    block: {height: 3, width: 3, depth: 16}
    loads:
      - {role: weights, mode: staged, start: {task: "3.0", step: 0}, offset: 16896}
  "4.1": # depthwise to 12x12x16
    block: {height: 3, width: 3, depth: 16}
    loads:
      - {role: weights, mode: staged, start: {task: "4.0", step: 0}, offset: 2304}
  "4.2": # depthwise to 12x12x16
    block: {height: 3, width: 3, depth: 16}
    loads:
      - {role: weights, mode: staged, start: {task: "4.1", step: 0}, offset: 2496}
  "4.3": # depthwise to 12x12x16
    block: {height: 3, width: 3, depth: 16}
    loads:
      - {role: weights, mode: staged, start: {task: "4.2", step: 0}, offset: 2688}
  "7.0": # convolution to 24x24x8
    stripe_rows: 8
    block: {height: 4, width: 12, depth: 8, order: 1}
    loads:
      - {role: weights, mode: staged, start: {task: "7.1", step: 0}, offset: 17312}
  "7.1": # convolution to 24x24x8
    stripe_rows: 8
    block: {height: 1, width: 24, depth: 8}
    loads:
      - {role: weights, mode: staged, start: {task: "4.3", step: 0}, offset: 16896}
  "8.0": # convolution to 4x48x48
    block: {height: 4, width: 16, depth: 16}
buffers:
  t0: {memory: arena, layout: dense, offset: 1728}
  t2: {memory: arena, layout: dense, offset: 0}
  t6: {memory: arena, layout: dense, offset: 1824}
  t9: {memory: arena, layout: bricks, offset: 0}
  t13: {memory: arena, layout: dense, offset: 3072}
  t17: {memory: arena, layout: dense, offset: 0}
  t19: {memory: arena, layout: dense, offset: 9216}
