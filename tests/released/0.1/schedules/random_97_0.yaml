# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_97
fingerprint: crc-857ca46b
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
  - ["6.1"]
  - ["7.0"]
  - ["7.1"]
tasks:
  "0.0": # convolution to 2x12x24
    block: {height: 2, width: 12, depth: 16, order: 1}
  "1.0": # average-pool to 2x12x24
    block: {height: 2, width: 2, depth: 24}
  "2.0": # average-pool to 2x12x24
    block: {height: 2, width: 2, depth: 24}
  "3.0": # minimum to 2x12x24
    block: {height: 2, width: 6, depth: 16}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 1152}
  "4.0": # convolution to 2x12x8
    block: {height: 2, width: 12, depth: 8}
  "5.0": # maximum to 2x12x8
    block: {height: 2, width: 6, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 1536}
  "6.0": # depthwise to 2x12x8
    block: {height: 2, width: 6, depth: 8}
    loads:
      - {role: weights, mode: staged, start: {task: "0.0", step: 0}, offset: 1552}
  "6.1": # add to 2x12x8
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 1648}
  "7.0": # subtract to 2x12x8
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.0", step: 0}, offset: 1664}
  "7.1": # multiply to 2x12x8
    block: {height: 2, width: 6, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.0", step: 0}, offset: 1680}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t3: {memory: cache, layout: dense, offset: 0}
  t4: {memory: cache, layout: dense}
  t5: {memory: cache, layout: dense}
  t6: {layout: dense}
  t7: {memory: cache, layout: dense}
  t9: {memory: cache, layout: dense, offset: 1152}
  t10: {layout: dense}
  t11: {memory: cache, layout: dense}
  t12: {memory: cache, layout: dense}
  t12#10: {memory: cache, layout: dense, offset: 0}
  t12#11: {layout: dense}
  t13: {memory: arena, layout: dense, offset: 0}
  t13#13: {memory: cache, layout: dense}
  t13#14: {layout: dense}
  t13#15: {layout: dense}
