# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_22
fingerprint: crc-96fab3f6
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
tasks:
  "0.0": # convolution to 24x9x8
    block: {height: 6, width: 10, depth: 8, order: 1}
  "1.0": # convolution to 11x2x8
    block: {height: 3, width: 2, depth: 8}
    loads:
      - {role: weights, mode: staged, start: {task: "0.0", step: 0}, offset: 6912}
  "2.0": # minimum to 11x2x8
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 7584}
  "3.0": # average-pool to 11x2x8
    block: {height: 3, width: 2, depth: 8}
  "4.0": # multiply to 11x2x8
    block: {height: 3, width: 2, depth: 8}
  "5.0": # max-pool to 5x1x8
    block: {height: 3, width: 2, depth: 8}
  "6.0": # max-pool to 3x5x8
    block: {height: 2, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 7936}
  "6.1": # max-pool to 3x5x8
    block: {height: 2, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 8176}
  "7.0": # subtract to 7x5x8
    block: {height: 7, width: 4, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t3: {memory: arena, layout: dense, offset: 3456}
  t6: {memory: arena, layout: dense, offset: 0}
  t7: {layout: dense}
  t8: {memory: arena, layout: dense}
  t9: {memory: arena, layout: dense, offset: 560}
  t10: {memory: arena, layout: dense}
  t14: {memory: arena, layout: dense, offset: 0}
  t12: {layout: dense}
  t13: {layout: dense}
  t15: {memory: arena, layout: dense, offset: 560}
