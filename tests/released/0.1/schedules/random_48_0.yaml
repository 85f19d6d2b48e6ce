# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_48
fingerprint: crc-7373c7a3
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["0.1"]
  - ["0.2"]
  - ["1.0"]
  - ["1.1"]
  - ["3.0"]
  - ["4.0"]
  - ["5.0"]
  - ["6.0"]
tasks:
  "0.0": # max-pool to 21x20x24
    block: {height: 1, width: 10, depth: 24}
  "0.1": # max-pool to 21x20x24
    block: {height: 1, width: 10, depth: 24}
  "0.2": # max-pool to 3x7x24
    block: {height: 2, width: 4, depth: 24}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 20160}
  "1.0": # maximum to 3x861x24
    block: {height: 3, width: 34, depth: 24}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 90800}
  "1.1": # subtract to 21x41x24
    block: {height: 11, width: 10, depth: 24}
  "3.0": # convolution to 21x41x2
    block: {height: 21, width: 6, depth: 8, order: 1}
  "4.0": # subtract to 63x1x82
    block: {height: 2, width: 2, depth: 88}
  "5.0": # depthwise to 21x41x2
    block: {height: 3, width: 42, depth: 8}
    loads:
      - {role: weights, mode: staged, start: {task: "0.0", step: 0}, offset: 91696}
  "6.0": # convolution to 19x41x16
    block: {height: 10, width: 10, depth: 16, order: 1}
    loads:
      - {role: weights, mode: staged, start: {task: "0.0", step: 0}, offset: 91776}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t1: {memory: arena, layout: dense, offset: 10080}
  t4: {memory: arena, layout: dense, offset: 87840}
  t10: {memory: arena, layout: dense, offset: 82672}
  t3: {memory: arena, layout: dense, offset: 62000}
  t2: {layout: dense}
  t5: {memory: arena, layout: dense, offset: 0}
  t5#7: {layout: dense}
  t6: {memory: arena, layout: dense}
  t9: {memory: arena, layout: dense, offset: 62000}
  t11: {memory: arena, layout: dense}
  t14: {memory: arena, layout: dense, offset: 37392}
  t17: {memory: arena, layout: dense, offset: 0}
