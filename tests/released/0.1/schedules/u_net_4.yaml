# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: u_net
fingerprint: crc-668b1370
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
  - ["5.0"]
  - ["7.0"]
  - ["7.1"]
  - ["8.0"]
tasks:
  "0.0": # convolution to 1x72x24
    block: {height: 2, width: 36, depth: 16, order: 1}
  "1.0": # convolution to 24x24x8
    block: {height: 6, width: 6, depth: 8, order: 1}
  "2.0": # average-pool to 12x12x8
    block: {height: 2, width: 12, depth: 8}
  "3.0": # convolution to 12x12x16
    block: {height: 6, width: 6, depth: 16, order: 1}
    loads:
      - {role: weights, mode: staged, start: {task: "0.0", step: 0}, offset: 1728}
  "4.0": # depthwise to 12x12x16
    block: {height: 6, width: 6, depth: 16}
    loads:
      - {role: weights, mode: staged, start: {task: "0.0", step: 0}, offset: 11520}
  "4.1": # depthwise to 12x12x16
    block: {height: 6, width: 6, depth: 16}
    loads:
      - {role: weights, mode: staged, start: {task: "0.0", step: 0}, offset: 11712}
  "4.2": # depthwise to 12x12x16
    block: {height: 12, width: 6, depth: 16}
  "4.3": # depthwise to 12x12x16
    block: {height: 6, width: 12, depth: 16}
  "5.0": # average-pool to 24x24x16
    block: {height: 2, width: 12, depth: 16}
  "7.0": # convolution to 24x24x8
    block: {height: 6, width: 24, depth: 8}
    loads:
      - {role: weights, mode: staged, start: {task: "1.0", step: 0}, offset: 11904}
  "7.1": # convolution to 24x24x8
    block: {height: 6, width: 24, depth: 8}
    loads:
      - {role: weights, mode: staged, start: {task: "3.0", step: 0}, offset: 12800}
  "8.0": # convolution to 4x48x48
    block: {height: 2, width: 24, depth: 48}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t2: {memory: cache, layout: dense, offset: 0}
  t6: {memory: cache, layout: dense, offset: 0}
  t9: {memory: cache, layout: bricks, offset: 9216}
  t11: {memory: cache, layout: dense, offset: 0}
  t13: {memory: arena, layout: dense, offset: 0}
  t17: {memory: cache, layout: dense, offset: 0}
  t19: {memory: arena, layout: dense, offset: 0}
